"""The server with cameras and a webhook, all of them on loopback."""

import json
import sqlite3
import threading
from contextlib import closing
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from servers import eventually, free_port

from polarface import Recognizer
from polarface.service.door.discovery import Discovery
from polarface.service.door.topics import Topics

ANN, STRANGER = 1, 7


@pytest.fixture
def hook():
    """A webhook's `url`, what was `posted` to it, and the `status` that it answers with."""
    hook = SimpleNamespace(posted=[], status=204)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, body = hook.status, self.rfile.read(int(self.headers["Content-Length"]))
            hook.posted.append(json.loads(body))
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        hook.url = f"http://127.0.0.1:{server.server_port}/hunter2"
        yield hook
        server.shutdown()


def states(server):
    return {each["name"]: each["state"] for each in server.archive("cameras")["cameras"]}


def test_a_visit_is_posted_and_kept_while_another_camera_and_the_broker_are_down(
    serve_door, front, hook, scene, staff
):
    nowhere = f"door:hunter2@127.0.0.1:{free_port()}"
    server = serve_door(
        f'cameras = {{back = "rtsp://{nowhere}", front = "{front.url}"}}\n'
        f'mqtt.url = "mqtt://{nowhere}"\nwebhook.url = "{hook.url}"'
    )
    eventually(lambda: states(server) == {"back": "down", "front": "up"})

    front.picture, hook.status = scene((ANN, 100)), 500
    arrived = eventually(lambda: hook.posted)[0]
    with Recognizer(staff, method="elastic") as recognizer:
        (kept,) = recognizer.find("ann", camera="front")
    assert (kept.id, kept.time) == (arrived["id"], arrived["started"])
    assert arrived == {
        **{"type": "arrived", "id": 1, "camera": "front", "status": "match", "name": "ann"},
        **{"similarity": pytest.approx(0.95, abs=0.05), "started": kept.time, "ended": None},
    }
    eventually(lambda: len(server.archive("cameras")["problems"]) == 2)
    shown = str(server.archive("cameras"))
    assert server.archive("visits")["items"][0]["last"]["is_open"]

    hook.status = 204
    assert server.stop() == 0
    _, left = hook.posted
    assert (left["type"], left["id"], left["name"]) == ("left", 1, "ann")
    assert datetime.fromisoformat(left["started"]) < datetime.fromisoformat(left["ended"])
    for text in "back: cannot read a video", "cannot reach the broker", "it answers 500":
        assert server.said.count(text) == 1
    assert "hunter2" not in server.said + shown
    assert "Traceback" not in server.said


def test_a_stranger_who_is_named_while_he_waits_arrives_again_under_the_same_id(
    serve_door, front, hook, scene, tmp_path
):
    config = f'cameras.front = "{front.url}"\nwebhook.url = "{hook.url}"'
    server = serve_door(config, gallery=tmp_path / "empty.gallery")

    front.picture = scene((STRANGER, 100))
    eventually(lambda: hook.posted)
    person = {"name": "=Cat <b>", "new": True}
    server.archive("tag", {"ids": [1], "person": person})
    eventually(lambda: hook.posted[1:])
    front.picture = scene()
    eventually(lambda: hook.posted[2:])

    assert [(x["type"], x["id"], x["status"], x["name"]) for x in hook.posted] == [
        ("arrived", 1, "unknown", None),
        ("arrived", 1, "match", "=Cat <b>"),
        ("left", 1, "match", "=Cat <b>"),
    ]
    assert hook.posted[0]["similarity"] == 0


def test_an_arrival_that_cannot_be_stored_is_announced_all_the_same(
    serve_door, front, hook, scene, staff
):
    server = serve_door(f'cameras.front = "{front.url}"\nwebhook.url = "{hook.url}"')
    with closing(sqlite3.connect(f"{staff}.sightings", timeout=60)) as connection:
        connection.execute("PRAGMA user_version = 99")

    front.picture = scene((ANN, 100))

    arrived = eventually(lambda: hook.posted)[0]
    assert (arrived["id"], arrived["name"]) == (None, "ann")
    assert "Upgrade polarface" in server.archive("cameras")["problems"][0]


def test_the_server_erases_what_the_file_no_longer_keeps(serve_door, front, scene):
    front.picture = scene((ANN, 100))
    first = serve_door(f'cameras.front = "{front.url}"')
    eventually(lambda: first.archive("visits")["visits"])
    first.stop()

    second = serve_door("history.days = 1e-9")

    eventually(lambda: second.archive("visits")["visits"] == 0)


@given(st.lists(st.text(min_size=1) | st.text("a/+#%{} ", min_size=1), max_size=4, unique=True))
def test_each_name_has_topics_of_its_own_and_is_in_no_template(names):
    topics = Topics("polarface")
    discovery = Discovery("homeassistant", topics, faces=True)

    configs = discovery.configs(names, names)

    assert len(configs) == 6 * len(names)
    for name in names:
        _, _, level = topics.person(name).split("/")
        assert unquote(level) == name or len(name) > 16
        assert level.isprintable()
        assert not set(level) & set("+#")
    templates = {json.loads(each).get("value_template") for each in configs.values()}
    plain = discovery.configs(["a"], ["a"]).values()
    assert templates <= {json.loads(each).get("value_template") for each in plain}
