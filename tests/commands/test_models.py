"""Fetching the models, from a hub on loopback that serves made-up files."""

import hashlib
import os
import socket
import subprocess
import sys
import threading
import warnings
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from polarface import hub as hub_client
from polarface import models
from polarface.errors import ModelError, ModelsWarning

CONTENTS = {models.DETECTOR: b"detector" * 100, models.EMBEDDER: b"embedder" * 50_000}
LOADED = models.Models(*CONTENTS.values())
HASHES = {name: hashlib.sha256(content).hexdigest() for name, content in CONTENTS.items()}


class Handler(BaseHTTPRequestHandler):
    """Redirects a file's address to its storage, as the real hub does."""

    def do_GET(self):
        hub = self.server
        hub.requests.append((self.command, self.path, dict(self.headers)))
        name = self.path.rpartition("/")[2]
        if hub.fault == "silent":
            hub.closing.wait()
        elif hub.fault == "refusal":
            self.send_error(403)
        elif self.path == f"/{models.REPOSITORIES[name]}/resolve/main/{name}":
            self.send_response(302)
            self.send_header("Location", f"/storage/{name}")
            self.end_headers()
        elif self.path == f"/storage/{name}":
            self.send_file(CONTENTS[name], hub.fault if name == models.EMBEDDER else None)

    def send_file(self, content, fault):
        self.send_response(200)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        faulty = {"cut": content[:999], "stall": content[:999], "altered": content[::-1]}
        self.wfile.write(faulty.get(fault, content))
        if fault == "stall":
            self.server.closing.wait()

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def restart(monkeypatch):
    """Forget what this process has loaded, as a new one would."""

    def forget():
        monkeypatch.setattr(models, "_loaded", {})
        monkeypatch.setattr(models, "_warned", set())

    forget()
    return forget


@pytest.fixture
def point_at(monkeypatch):
    def point(port):
        endpoint = f"http://127.0.0.1:{port}"
        monkeypatch.setenv("HF_ENDPOINT", endpoint)
        # The client read its settings when it was imported.
        template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)

    return point


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path, restart, point_at):
    for name in ("POLARFACE_MODELS", "HF_HUB_OFFLINE", "HF_HUB_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "home/hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(models, "SHA256", HASHES)
    monkeypatch.setattr(hub_client, "ANSWER_SECONDS", 60)  # however busy the machine is
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.fault, server.closing = [], None, threading.Event()
        point_at(server.server_port)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.shutdown()


def fill(folder):
    folder.mkdir(parents=True)
    for name, content in CONTENTS.items():
        (folder / name).write_bytes(content)
    return folder


def held(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def load_fails(cause):
    with pytest.warns(ModelsWarning, match=cause) as caught:
        assert [models.load(), models.load()] == [None, None]
    (warning,) = caught
    assert "POLARFACE_MODELS" in str(warning.message)
    assert "\n" not in str(warning.message)


def load_in_a_new_process(**environment):
    code = (
        f"import sys; from polarface import models; models.SHA256 = {HASHES};"
        "print(bool(models.load()), 'huggingface_hub' in sys.modules)"
    )
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )


def test_the_first_use_downloads_in_one_line_and_later_ones_touch_no_network(hub, capsys):
    assert models.load() == LOADED
    (line,) = capsys.readouterr().err.splitlines()
    assert "downloading" in line
    assert held(hub_client.cache_folder()) == CONTENTS
    hub.requests.clear()

    later = load_in_a_new_process()

    assert (later.stdout, later.stderr, hub.requests) == ("True False\n", "", [])


def test_the_hub_is_told_nothing_but_the_files_names(hub):
    assert load_in_a_new_process(HF_TOKEN="hf_made_up").stdout == "True True\n"

    assert {path.rpartition("/")[2] for _, path, _ in hub.requests} == set(CONTENTS)
    for _, _, headers in hub.requests:
        assert headers["User-Agent"] == "polarface"
        assert "hf_made_up" not in str(headers)


def test_threads_share_one_download(hub):
    loaded = []
    threads = [threading.Thread(target=lambda: loaded.append(models.load())) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert loaded == [LOADED] * 4
    assert sum(path.startswith("/storage") for _, path, _ in hub.requests) == 2


@pytest.mark.parametrize(
    ("fault", "cause", "limit"),
    [
        ("refusal", "refused the download with status 403", None),
        ("silent", "cannot be reached: timed out", "ANSWER_SECONDS"),
        ("cut", "cut off", None),
        ("stall", "cut off", "STALL_SECONDS"),
    ],
)
def test_a_failure_warns_and_is_not_tried_again_but_by_the_command(
    fault, cause, limit, hub, restart, command, monkeypatch
):
    hub.fault = fault
    with monkeypatch.context() as patch:
        if limit:
            patch.setattr(hub_client, limit, 0.5)
        load_fails(cause)
    assert models.EMBEDDER not in held(hub_client.cache_folder())

    hub.fault = None
    restart()
    load_fails(cause)

    assert command("models").status == 0
    restart()
    assert models.load() == LOADED
    assert held(hub_client.cache_folder()) == CONTENTS


def test_a_failure_is_forgotten_in_time(hub, restart):
    hub.fault = "refusal"
    load_fails("403")
    hub.fault = None
    restart()

    for record in hub_client.cache_folder().iterdir():
        os.utime(record, (0, record.stat().st_mtime - hub_client.RETRY_SECONDS))

    assert models.load() == LOADED


def test_a_failure_does_not_count_against_another_endpoint(hub, restart, point_at, command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        point_at(closed.getsockname()[1])
        load_fails("cannot be reached")
        command("models").assert_stopped("cannot be reached", "POLARFACE_MODELS")

    point_at(hub.server_port)
    restart()

    assert models.load() == LOADED


def test_offline_mode_is_obeyed_and_is_no_failure_of_the_hub(hub):
    offline = load_in_a_new_process(HF_HUB_OFFLINE="1")

    assert (offline.stdout, hub.requests) == ("False True\n", [])
    assert "HF_HUB_OFFLINE is set" in offline.stderr
    assert models.load() == LOADED


def test_files_in_the_clients_own_cache_are_used(hub, tmp_path):
    for repository in models.REPOSITORIES.values():
        folder = tmp_path / "home/hub" / f"models--{repository.replace('/', '--')}"
        fill(folder / "snapshots" / ("a" * 40))
        (folder / "refs").mkdir()
        (folder / "refs/main").write_text("a" * 40)

    assert (models.load(), hub.requests) == (LOADED, [])


def test_a_cache_that_cannot_be_written_stops_only_the_command(tmp_path, command):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/assets").touch()

    assert models.load() == LOADED
    run = command("models")
    assert run.status == 2
    assert "cannot be written" in run.err


def test_a_download_with_the_wrong_hash_is_an_error_and_is_not_kept(hub, tmp_path):
    hub.fault = "altered"

    with pytest.raises(ModelError, match=f"{models.EMBEDDER}: its SHA-256"):
        models.load()

    assert not list(tmp_path.rglob(models.EMBEDDER))


def test_an_oversized_download_is_stopped(monkeypatch):
    monkeypatch.setattr(hub_client, "MAX_BYTES", 10_000)

    load_fails("sent more than")


@pytest.mark.parametrize("named", [False, True])
def test_a_file_with_the_wrong_hash_is_an_error(named, tmp_path, monkeypatch, command):
    folder = fill(tmp_path / "mine" if named else hub_client.cache_folder())
    (folder / models.DETECTOR).write_bytes(b"something else")
    monkeypatch.setenv("POLARFACE_MODELS", str(folder) * named)

    with pytest.raises(ModelError, match="SHA-256"):
        models.load()
    command("models").assert_stopped(folder / models.DETECTOR, "Delete it")


def test_a_named_folder_replaces_the_hub(hub, tmp_path, monkeypatch, command):
    folder = fill(tmp_path / "mine")
    monkeypatch.setenv("POLARFACE_MODELS", str(folder))
    assert models.load() == LOADED
    assert command("models").out.splitlines() == [str(folder / name) for name in CONTENTS]
    assert command("models", "--to", tmp_path / "copy").status == 0
    assert held(tmp_path / "copy") == CONTENTS

    monkeypatch.setenv("POLARFACE_MODELS", str(tmp_path / "typo"))
    load_fails("typo")
    command("models").assert_stopped("typo", "--to")
    assert hub.requests == []


def test_the_command_fills_a_folder_for_another_machine(hub, tmp_path, command):
    folder = tmp_path / "stick/models"

    first = command("models", "--to", folder)
    hub.fault = "refusal"
    again = command("models", "--to", folder)

    assert (first.status, again.status, again.err) == (0, 0, "")
    assert first.out.splitlines() == [str(folder / name) for name in CONTENTS]
    assert held(folder) == CONTENTS


def test_each_command_warns_in_exactly_one_line(hub, command, monkeypatch):
    def compare(arguments):
        assert [models.load(), models.load()] == [None, None]

    monkeypatch.setattr("polarface.cli.models.fetch", compare)
    hub.fault = "refusal"

    for setting in ("default", "ignore", "error"):
        with warnings.catch_warnings(action=setting):
            command("models").assert_stopped("polarface: ", "POLARFACE_MODELS", status=0)
