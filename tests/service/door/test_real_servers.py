"""The door between a real RTSP server, a real broker and a real Home Assistant."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import pytest
from cameras import View, publishing
from servers import PASSWORD, USER, Subscriber, eventually, free_port, mediamtx, mosquitto

from polarface import Recognizer

pytestmark = pytest.mark.servers

ANN, BOB, STRANGER = 1, 2, 7
ODD = "Zoë/+# {{ 1 }}"
PAGE = Path(__file__).parents[3] / "docs/door.md"


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH")


def block_of_the_page(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def broker(tmp_path, stack):
    needs("mosquitto")
    return stack.enter_context(mosquitto(tmp_path))


@pytest.fixture
def recognizer(staff):
    with Recognizer(staff, method="elastic") as recognizer:
        yield recognizer


def told(house):
    return [(each["type"], each["camera"], each["name"], each["id"]) for each in house.visits]


def hears(house, topic, payload):
    eventually(lambda: house.last.get(f"polarface/{topic}") == payload)


def retained(broker):
    """The broker sends what it retains before the next message, which is the test's own."""
    with Subscriber(broker) as house:
        house.client.publish("the end", b"!")
        eventually(lambda: "the end" in house.last)
        return house.last


def test_two_cameras_through_a_restart_of_each_server_and_a_kill(
    serve_door, broker, stack, scene, recognizer, tmp_path
):
    needs("mediamtx")
    relay, front, back = stack.enter_context(mediamtx(tmp_path)), View(scene()), View(scene())
    stack.enter_context(publishing(f"{relay.url}/front", front.shots))
    config = (
        f'[cameras]\nfront = "{relay.url}/front"\nback = "{relay.url}/back"\n'
        f'[mqtt]\nurl = "{broker.url}"'
    )
    house, server = stack.enter_context(Subscriber(broker)), serve_door(config)
    expected = []

    def expect(*events):
        expected.extend(events)
        eventually(lambda: len(house.visits) >= len(expected))
        assert told(house) == expected

    # One camera is down from the start.
    hears(house, "cameras/back/state", b"down")
    front.picture = scene((ANN, 100))
    expect(("arrived", "front", "ann", 1))
    stack.enter_context(publishing(f"{relay.url}/back", back.shots))
    back.picture = scene((STRANGER, 100))
    expect(("arrived", "back", None, 2))
    front.picture = scene()
    expect(("left", "front", "ann", 1))

    relay.kill()
    expect(("left", "back", None, 2))
    hears(house, "cameras/front/state", b"down")
    back.picture = scene((BOB, 100))
    relay.start()
    expect(("arrived", "back", "bob", 3))
    hears(house, "cameras/front/state", b"up")
    back.picture = scene()
    expect(("left", "back", "bob", 3))

    # A visit without the broker is kept, and not told later. The server is held until the test
    # listens again, so that nothing can slip by.
    broker.kill()
    front.picture = scene((BOB, 100))
    eventually(lambda: len(recognizer.find()) == 4)
    front.picture = scene()
    eventually(lambda: server.archive("visits")["items"][0]["last"]["ended"])
    eventually(lambda: "broker" in str(server.archive("cameras")["problems"]))
    server.process.send_signal(signal.SIGSTOP)
    broker.start()
    house, expected = stack.enter_context(Subscriber(broker)), []
    server.process.send_signal(signal.SIGCONT)
    hears(house, "available", b"online")
    assert json.loads(house.last["polarface/people/bob"])["id"] == 4
    assert sum(topic.endswith("/config") for topic in house.last) == 2 * 3 + 2 * 2
    back.picture = scene((ANN, 100))
    expect(("arrived", "back", "ann", 5))

    server.process.kill()
    hears(house, "available", b"offline")
    back.picture, front.picture = scene(), scene((STRANGER, 100))
    again = serve_door(config)
    expect(("arrived", "front", None, 6))
    assert not again.archive("visits?name=ann")["items"][0]["last"]["is_open"]
    assert again.stop() == 0
    expect(("left", "front", None, 6))
    hears(house, "available", b"offline")

    assert [(each.camera, each.name) for each in recognizer.find()] == [
        *(("front", "ann"), ("back", None), ("back", "bob")),
        *(("front", "bob"), ("back", "ann"), ("front", None)),
    ]
    recognizer.check()
    server.stop()
    everything = server.said + again.said + str(house.heard)
    assert not re.search("s3cr|Traceback", everything)
    assert not any(each.payload.startswith(b"\xff\xd8") for each in house.heard)


def test_a_removed_person_leaves_nothing_on_the_broker_even_while_the_server_is_off(
    serve_door, broker, stack, front, scene, recognizer
):
    recognizer.rename("ann", ODD)
    config = f'cameras.front = "{front.url}"\nmqtt = {{url = "{broker.url}", faces = true}}'
    house, server = stack.enter_context(Subscriber(broker)), serve_door(config)
    front.picture = scene((BOB, 100))
    eventually(lambda: house.visits)
    front.picture = scene((ANN, 100))
    eventually(lambda: house.visits[1:])
    front.picture = scene()
    eventually(lambda: house.visits[3:])
    before, face = retained(broker), "polarface/cameras/front/face"
    assert json.loads(before["polarface/people/Zo%C3%AB%2F%2B%23%20%7B%7B%201%20%7D%7D"]) == {
        **json.loads(before["polarface/cameras/front/last"]),
        "name": ODD,
    }
    assert not any(topic.endswith(("/visits", "/arrival")) for topic in before)

    recognizer.remove(ODD)
    eventually(lambda: not re.search(r"Zo[\\%]", str(retained(broker))))
    eventually(lambda: retained(broker)[face] != before[face])  # it is Bob's now

    server.stop()
    recognizer.remove("bob")
    serve_door(config)
    eventually(lambda: "bob" not in str(now := retained(broker)) and face not in now)


def test_tls_needs_a_trusted_certificate_and_a_wrong_password_is_said(
    serve_door, stack, certificate, tmp_path
):
    needs("mosquitto")
    port = free_port()
    tls = f"listener {port} 127.0.0.1", "certfile cert.pem", "keyfile key.pem"
    broker = stack.enter_context(mosquitto(tmp_path, *tls))
    url = broker.url.replace("mqtt:", "mqtts:").replace(str(broker.port), str(port))
    trusting = '\nmqtt.certificate = "cert.pem"'

    for config, cause in [
        (f'mqtt.url = "{url}"', "self-signed certificate"),
        (f'mqtt.url = "{url.replace("s3cr", "wrong")}"' + trusting, "Not authorized"),
    ]:
        server = serve_door(config)
        (problem,) = eventually(lambda x=server: x.archive("cameras")["problems"])
        assert cause in problem
        assert (server.stop(), "polarface/available" in retained(broker)) == (0, False)
        assert not re.search("s3cr|wrong", server.said)

    serve_door(f'mqtt.url = "{url}"' + trusting)
    eventually(lambda: retained(broker).get("polarface/available") == b"online")


def test_home_assistant_shows_the_entities_and_runs_the_pages_automation(
    serve_door, broker, stack, front, scene, recognizer, tmp_path
):
    if not (python := os.environ.get("POLARFACE_HOME_ASSISTANT")):
        pytest.skip("set POLARFACE_HOME_ASSISTANT to a Python that has homeassistant")
    (home := tmp_path / "home").mkdir()
    (home / "automation.yaml").write_text(block_of_the_page("yaml"))
    script, log = Path(__file__).with_name("home_assistant.py"), home / "log"
    command = [python, "-I", script, home, str(broker.port), USER, PASSWORD]
    assistant = stack.enter_context(
        subprocess.Popen(command, stderr=stack.enter_context(log.open("w")))
    )
    stack.callback(assistant.kill)
    recognizer.rename("bob", ODD)
    config = f'cameras.front = "{front.url}"\nmqtt = {{url = "{broker.url}", faces = true}}'
    server = serve_door(config)

    def seen():
        assert assistant.poll() is None, log.read_text()
        return json.loads(file.read_text()) if (file := home / "seen.json").exists() else {}

    def shows(entity, state, field="state"):
        eventually(lambda: seen().get("states", {}).get(entity, {}).get(field) == state)

    def notifications(count):
        eventually(lambda: len(seen()["notified"]) >= count)
        return [each["message"] for each in seen()["notified"]]

    shows("binary_sensor.polarface_front_camera", "on")
    for entity in "event.polarface_front_arrival", "sensor.polarface_ann_last_seen":
        shows(entity, "unknown")

    front.picture = scene((ANN, 100))
    assert notifications(1) == ["ann is at the door."]
    shows("sensor.polarface_front_last_person", "ann")
    shows("sensor.polarface_ann_last_camera", "front")
    shows("image.polarface_front_last_face", "ffd8ff", "start")
    when = datetime.fromisoformat(seen()["states"]["sensor.polarface_ann_last_seen"]["state"])
    assert abs(when - datetime.fromisoformat(recognizer.find()[0].time)).total_seconds() < 1

    front.picture = scene((STRANGER, 100))
    assert notifications(2)[1:] == ["A stranger is at the door."]
    shows("sensor.polarface_front_last_person", "Stranger")

    # A restart tells of no old arrival.
    front.picture = scene()
    server.process.kill()
    shows("event.polarface_front_arrival", "unavailable")
    serve_door(config)
    shows("event.polarface_front_arrival", "stranger", "event_type")
    front.picture = scene((BOB, 100))
    assert notifications(3)[2:] == [f"{ODD} is at the door."]
    shows("sensor.polarface_front_last_person", ODD)

    recognizer.remove("ann")
    eventually(lambda: not any("_ann_" in entity for entity in seen()["states"]))
    assert not re.search(
        r"(ERROR|WARNING):homeassistant\.(components\.mqtt|helpers)", log.read_text()
    )


def test_systemd_accepts_the_pages_unit(tmp_path):
    needs("systemd-analyze")
    unit = block_of_the_page("ini").replace("/opt/polarface/bin", str(Path(sys.executable).parent))

    def verify(text):
        (tmp_path / "polarface.service").write_text(text)
        command = ["systemd-analyze", "verify", tmp_path / "polarface.service"]
        run = subprocess.run(command, capture_output=True, text=True)
        return run.returncode, "polarface.service" in run.stdout + run.stderr

    assert verify(unit) == (0, False)
    assert verify(unit.replace("Restart=", "Restrat=")) != (0, False)
