import signal
import socket
import ssl
import stat
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest
from made_up_hub import Hub

from polarface import Recognizer, models
from polarface.cli import main

pytestmark = pytest.mark.xdist_group("service")


@pytest.fixture
def gallery(tmp_path):
    return tmp_path / "people.gallery"


@pytest.fixture
def refused(gallery, capsys, monkeypatch):
    """Run the command, which must stop, and return its last line."""
    monkeypatch.delenv("POLARFACE_API_KEY", raising=False)
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: pytest.fail("it began to serve"))
    handler = signal.getsignal(signal.SIGTERM)

    def run(*options):
        assert main(["serve", str(gallery), "--port", "0", *map(str, options)]) == 2
        return capsys.readouterr().err.splitlines()[-1]

    yield run
    signal.signal(signal.SIGTERM, handler)


def test_a_first_start_without_the_models_then_a_kill(serve, gallery, png, without_models):
    first = serve(gallery, key=None)
    assert "Made the empty gallery" in first.said
    assert first.api.get(f"{first.url}/health").json() == {"status": "OK", "models": "missing"}
    assert first.url.startswith("http://127.0.0.1:")
    assert stat.S_IMODE(gallery.with_suffix(".gallery.key").stat().st_mode) == 0o600

    def sign_in(credential):
        return first.api.post(f"{first.url}/api/page/session", headers={"x-api-key": credential})

    token = first.link.partition("=")[2]
    session = sign_in(token).json()["session"]
    assert [sign_in(again).status_code for again in (token, session)] == [404, 404]

    acknowledged, some_are_in = {}, threading.Event()

    def enrol(person):
        with suppress(httpx.TransportError):
            acknowledged[first.add(f"p{person}", png(person))] = f"p{person}"
            if len(acknowledged) >= 4:
                some_are_in.set()

    people = range(1, 17)
    list(map(png, people))
    with ThreadPoolExecutor(4) as clients:
        done = clients.map(enrol, people)
        assert some_are_in.wait(120)
        first.process.kill()
        list(done)
    assert len(acknowledged) < len(people)

    second = serve(gallery, key=None)
    listed = second.api.get("/recognition/faces", headers={"x-api-key": session}).json()["faces"]
    assert acknowledged.items() <= {each["image_id"]: each["subject"] for each in listed}.items()
    name = min(acknowledged.values())
    (face,) = second.post_photo("/recognition/recognize", png(int(name[1:]), seed=1)).json()[
        "result"
    ]
    assert (face["status"], face["subjects"][0]["subject"]) == ("match", name)

    assert (second.key, second.stop()) == (first.key, 0)
    assert "Made" not in second.said
    assert first.key not in first.said + second.said
    with Recognizer(gallery) as recognizer:
        recognizer.check()


def test_a_server_takes_up_the_models_when_the_hub_is_back(
    serve, gallery, png, pretrained, request, monkeypatch
):
    contents = dict(zip(models.SHA256, models.load(), strict=True))
    request.getfixturevalue("without_models")
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def state():
        answer = server.post_photo("/recognition/recognize", png(1, seed=1), status=True).json()
        (best,) = answer["result"][0]["subjects"]
        assert (best["subject"], best["status"]) == ("ann", "match")
        return health(), answer["plugins_versions"]["calculator"]

    def health():
        return server.api.get(f"{server.url}/health").json()["models"]

    with Hub(contents) as hub:
        hub.fault = 503
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        server = serve(gallery)
        server.add("ann", png(1))
        assert state() == ("missing", "polarface.elastic")

        hub.fault, deadline = None, time.monotonic() + 120
        while health() == "missing" and time.monotonic() < deadline:
            time.sleep(0.1)

    assert state() == ("ready", "polarface.fused")
    assert server.stop() == 0
    assert "now in use" in server.said


def test_tls_a_proxys_name_and_a_stop_that_finishes_its_requests(serve, gallery, certificate):
    options = *certificate.options, "--allow-host", "faces.example"
    server = serve(gallery, *options, "--method", "elastic")
    assert server.url.startswith("https://")
    trusting = ssl.create_default_context(cafile=certificate.file)

    plain = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    with trusting.wrap_socket(plain, server_hostname="127.0.0.1") as connection:
        body = b'{"subject": "ann"}'
        head = [
            "POST /api/v1/recognition/subjects HTTP/1.1",
            "Host: faces.example",
            "Origin: https://faces.example",
            f"x-api-key: {server.key}",
            "Content-Type: application/json",
            f"Content-Length: {len(body)}",
            "Expect: 100-continue",
        ]
        connection.sendall("\r\n".join([*head, "", ""]).encode())
        assert b" 100 " in connection.recv(1000)
        server.process.terminate()
        with pytest.raises(subprocess.TimeoutExpired):
            server.process.wait(0.5)
        connection.sendall(body)
        assert b" 201 " in connection.recv(1000)

    assert server.process.wait(60) == 0
    with Recognizer(gallery) as recognizer:
        assert recognizer.people() == {"ann": 0}


def test_beyond_loopback_needs_tls_or_the_flag(refused, gallery, monkeypatch):
    def no_socket(*_, **__):
        raise OSError(0, "this test opens no socket")

    monkeypatch.setattr(socket, "create_server", no_socket)

    message = refused("--host", "0.0.0.0")
    assert all(word in message for word in ("--tls-cert", "--send-faces-unencrypted"))
    assert "opens no socket" in refused("--host", "0.0.0.0", "--send-faces-unencrypted")
    assert not gallery.exists()


@pytest.mark.parametrize("key", ["testkey", "ab" * 20, "00000000-0000-0000-0000-000000000002"])
@pytest.mark.parametrize(
    "exposure", [("--host", "0.0.0.0", "--send-faces-unencrypted"), ("--allow-host", "a.example")]
)
def test_beyond_loopback_a_guessable_key_is_refused(key, exposure, refused, gallery, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: socket.socket())  # never bound
    monkeypatch.setenv("POLARFACE_API_KEY", key)
    from_environment = refused(*exposure)
    assert not gallery.exists()

    monkeypatch.delenv("POLARFACE_API_KEY")
    file = gallery.with_suffix(".gallery.key")
    file.touch(0o600)
    file.write_text(key)

    for place, message in ("POLARFACE_API_KEY", from_environment), (file, refused(*exposure)):
        assert message.startswith(f"polarface: {place}: ")
        assert "could guess" in message
        assert key not in message


def test_bad_options_stop_it_before_it_makes_a_file(refused, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in refused("--port", taken.getsockname()[1])
    assert "65535" in refused("--port", 70000)
    assert "none.pem" in refused("--tls-cert", tmp_path / "none.pem")
    assert "--tls-cert" in refused("--tls-key", tmp_path / "none.pem")
    assert "--workers" in refused("--workers", 0)
    assert "--false-accept" in refused("--false-accept", 2)
    for origin in "*", "null", "app.example", "https://*.example", "https://app.example/page":
        assert "--allow-origin" in refused("--allow-origin", origin)
    monkeypatch.setenv("POLARFACE_MODELS", str(tmp_path / "typo"))
    assert "POLARFACE_MODELS" in refused()
    assert not any(tmp_path.iterdir())


def test_a_file_that_is_no_gallery_is_left_alone(refused, gallery):
    gallery.write_text("notes")

    assert "not a polarface gallery" in refused()
    assert [path.read_text() for path in gallery.parent.iterdir()] == ["notes"]


def test_a_key_that_others_can_read_is_refused(refused, gallery):
    file = gallery.with_suffix(".gallery.key")
    file.write_text("a-leaked-key")
    file.chmod(0o644)

    message = refused()

    assert "other users can read" in message
    assert "a-leaked-key" not in message
