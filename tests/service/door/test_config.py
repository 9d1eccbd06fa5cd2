"""The door's file, as users write and save it."""

import json
import traceback
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polarface import UsageError
from polarface.cli import main
from polarface.service.door.config import Camera, Config, Mqtt, Retention, Webhook, read_config

WHOLE = """\
[cameras]
front = "rtsp://door:hunter2@camera.invalid/stream"
"Tür" = { url = 0, area = [0.5, 0, 0.5, 1], min_face = 20 }
[history]
days = 7
[mqtt]
url = "mqtt://door:hunter2@broker.invalid"
faces = true
discovery = false
[webhook]
url = "https://hook.invalid/hunter2"
"""
FRONT = '[cameras.front]\nurl = "rtsp://door:hunter2@camera.invalid"\n'
MQTT = '[mqtt]\nurl = "mqtt://door:hunter2@broker.invalid"\n'


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(content):
        path = tmp_path_factory.getbasetemp() / "door.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_config(str(path))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(read, encoding, newline):
    config = read(WHOLE.replace("\n", newline).encode(encoding))

    assert config == Config(
        {
            "front": Camera("rtsp://door:hunter2@camera.invalid/stream"),
            "Tür": Camera(0, [0.5, 0, 0.5, 1], 20),
        },
        Retention(days=7, megabytes=1000),
        Mqtt("mqtt://door:hunter2@broker.invalid", discovery=None, faces=True),
        Webhook("https://hook.invalid/hunter2"),
    )
    assert "hunter2" not in repr(config)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("[cameras]\nfront = rtsp://door:hunter2@camera.invalid", "line 2, column 9"),
        ('[cameras]\nfront = "rtsp://door:hunter2\\q@camera.invalid"', "single quotes"),
        (WHOLE.encode("latin-1"), "line 3: this is not UTF-8"),
        (FRONT + FRONT, "line 3"),
        ("[camera]", "camera: there is no such key. Choose from: cameras, history"),
        ("[[cameras]]", "cameras: write [cameras]"),
        ("history = 30", "history: this is a table"),
        ('[cameras]\n"rtsp://door:hunter2@camera.invalid" = "front"', "no plain name"),
        ('[mqtt]\n"mqtt://door:hunter2@broker.invalid" = 1', "mqtt.(an address): there is no"),
        ('[cameras]\nfront = "door:hunter2@camera.invalid"', "cameras.front.url: start the"),
        ('[cameras]\nfront = "rtsp://door:hunter2#@camera.invalid"', "# as %23"),
        ('[cameras]\nfront = "rtsp://door:12/hunter2@camera.invalid"', "/ as %2F"),
        ("[cameras]\nfront = true", "cameras.front.url"),
        ("[cameras.front]\nmin_face = 20", "cameras.front: its address is missing"),
        (FRONT + 'password = "hunter2"', "cameras.front.password: there is no such key"),
        (FRONT + "area = [0, 0, 640, 480]", "cameras.front.area: `area` is x, y"),
        (FRONT + "min_face = 2", "cameras.front.min_face: `min_face` is in pixels"),
        (FRONT + 'min_face = "hunter2"', "cameras.front.min_face: this takes a number"),
        (FRONT + 'certificate = "absent.pem"', "absent.pem: No such file"),
        (FRONT + 'certificate = "door.toml"', "this is not a certificate"),
        ("[history]\ndays = 0", "history.days: this takes a number above 0"),
        ("[history]\nmegabytes = nan", "history.megabytes"),
        ('[mqtt]\nurl = "mqtt://door:hunter2@broker.invalid:99999"', "mqtt.url: its host or port"),
        (MQTT + 'topic = "a/#"', "mqtt.topic"),
        (MQTT + 'faces = "no"', "mqtt.faces: this takes true or false"),
        ('[webhook]\nurl = "ftp://hook.invalid/hunter2"', "webhook.url: start the address"),
    ],
)
def test_a_mistake_names_its_line_or_key_and_no_password(read, content, said):
    with pytest.raises(UsageError, match=r"door\.toml: ") as caught:
        read(content)

    assert said in str(caught.value)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@given(st.text("@#%/?:[]\\\"' 1aé", max_size=6), st.sampled_from(["cameras.a", "mqtt", "webhook"]))
def test_any_password_is_taken_as_written_or_the_message_says_how_to_write_it(read, more, table):
    scheme = {"mqtt": "mqtt"}.get(table, "http")
    url = f"{scheme}://door:hunter2{more}@host.invalid/path"
    try:
        config = read(f"[{table}]\nurl = {json.dumps(url)}")
    except UsageError as error:
        said = str(error)
    else:
        assert (config.mqtt or config.webhook or config.cameras["a"]).url == url
        return
    assert "In a password, write" in said
    assert "hunter2" not in said
    assert set(more) & set("#/?[]")


def test_a_certificate_lies_beside_the_file_and_needs_an_encrypted_address(certificate):
    path = certificate.file.with_name("door.toml")
    path.write_text('[mqtt]\nurl = "mqtts://broker.invalid"\ncertificate = "cert.pem"')
    assert read_config(str(path)).mqtt.certificate == certificate.file

    path.write_text(path.read_text().replace("mqtts", "mqtt"))
    with pytest.raises(UsageError, match=r"mqtt\.certificate: only an encrypted address"):
        read_config(str(path))


def test_a_mistake_stops_the_server_before_it_makes_a_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    Path("door.toml").write_text("[camera]")

    for config in "door.toml", "absent.toml":
        assert main(["serve", "new.gallery", "--port", "0", "--config", config]) == 2
        assert capsys.readouterr().err.startswith(f"polarface: {config}: ")
    assert [each.name for each in tmp_path.iterdir()] == ["door.toml"]
