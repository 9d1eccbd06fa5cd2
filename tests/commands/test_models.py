"""Fetching the models, from a hub on loopback that serves made-up files."""

import hashlib
import os
import socket
import subprocess
import sys
import threading
import time
import warnings
from types import SimpleNamespace

import pytest
from huggingface_hub import constants
from made_up_hub import PIECE, Hub

from polarface import Recognizer, models
from polarface import hub as hub_client
from polarface.errors import ModelError, ModelsWarning

CONTENTS = {models.DETECTOR: b"detector" * 100, models.EMBEDDER: b"embedder" * 50_000}
LOADED = models.Models(*CONTENTS.values())
HASHES = {name: hashlib.sha256(content).hexdigest() for name, content in CONTENTS.items()}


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
    with Hub(CONTENTS) as server:
        point_at(server.server_port)
        yield server


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds of each pause between tries, none of which is waited for."""
    asked = []
    monkeypatch.setattr(hub_client, "time", SimpleNamespace(sleep=asked.append, time=time.time))
    return asked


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
    (warning,) = [each for each in caught if each.category is ModelsWarning]
    assert "POLARFACE_MODELS" in str(warning.message)
    assert "\n" not in str(warning.message)


def assert_gave_up(run, cause):
    assert run.status == 2
    assert all(words in run.err.splitlines()[-1] for words in (cause, "POLARFACE_MODELS"))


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
        (403, "refused the download with status 403", None),
        (429, "refused the download with status 429", None),
        ("blocked", "wrong SHA-256", None),
        ("altered", "wrong SHA-256", None),
        ("silent", "cannot be reached: timed out", "ANSWER_SECONDS"),
        ("cut", "cut off", None),
        ("stall", "cut off", "STALL_SECONDS"),
    ],
)
def test_a_failure_warns_and_is_not_tried_again_but_by_the_command(
    fault, cause, limit, hub, restart, command, monkeypatch, pauses
):
    hub.fault = fault
    with monkeypatch.context() as patch:
        if limit:
            patch.setattr(hub_client, limit, 0.5)
        load_fails(cause)
    assert models.EMBEDDER not in held(hub_client.cache_folder())

    hub.fault = None
    hub.requests.clear()
    restart()
    load_fails(cause)
    assert hub.requests == pauses == []

    assert command("models").status == 0
    restart()
    assert models.load() == LOADED
    assert held(hub_client.cache_folder()) == CONTENTS


def test_a_failure_is_forgotten_in_time(hub, restart):
    hub.fault = 403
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
        assert_gave_up(command("models"), "cannot be reached")

    point_at(hub.server_port)
    restart()

    assert models.load() == LOADED


def test_offline_mode_is_obeyed_and_is_no_failure_of_the_hub(hub):
    offline = load_in_a_new_process(HF_HUB_OFFLINE="1")

    assert (offline.stdout, hub.requests) == ("False True\n", [])
    assert "HF_HUB_OFFLINE is set" in offline.stderr
    assert models.load() == LOADED


@pytest.mark.parametrize("changed", [False, True])
def test_files_in_the_clients_own_cache_are_used_if_they_are_right(changed, hub, tmp_path):
    for repository in models.REPOSITORIES.values():
        folder = tmp_path / "home/hub" / f"models--{repository.replace('/', '--')}"
        snapshot = fill(folder / "snapshots" / ("a" * 40))
        if changed:
            (snapshot / models.EMBEDDER).write_bytes(b"a newer model")
        (folder / "refs").mkdir()
        (folder / "refs/main").write_text("a" * 40)

    assert (models.load(), bool(hub.requests)) == (LOADED, changed)


def test_a_cache_that_cannot_be_written_stops_only_the_command(tmp_path, command):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/assets").touch()

    assert models.load() == LOADED
    run = command("models")
    assert run.status == 2
    assert "cannot be written" in run.err


@pytest.mark.parametrize(("fault", "cause"), [("blocked", "block page"), (404, "status 404")])
def test_the_command_does_not_wait_for_what_will_not_change(fault, cause, hub, command, pauses):
    hub.fault = fault

    assert_gave_up(command("models"), cause)

    assert pauses == []
    assert list(held(hub_client.cache_folder())) == ["last-failure.txt"]


def test_the_command_outwaits_the_limits_of_the_first_try(hub, command, monkeypatch, pauses):
    for limit in "ANSWER_SECONDS", "STALL_SECONDS":
        monkeypatch.setattr(hub_client, limit, 0.05)
    hub.fault = 0.2
    load_fails("timed out")

    assert (command("models").status, pauses) == (0, [])


@pytest.mark.parametrize(
    ("fault", "setting"), [("silent", "HF_HUB_ETAG_TIMEOUT"), ("stall", "HF_HUB_DOWNLOAD_TIMEOUT")]
)
def test_the_command_obeys_the_clients_timeouts(fault, setting, hub, command, monkeypatch):
    for name in "HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT":
        monkeypatch.setattr(constants, name, 0.5 if name == setting else 60)
    hub.faults, started = [fault], time.monotonic()

    run = command("models")

    assert (run.status, time.monotonic() - started < 60) == (0, True)
    assert "timed out. Trying again in 1 s" in run.err


def test_the_command_waits_as_long_as_it_is_told(hub, command, pauses):
    limited = {"RateLimit": '"resolvers";r=0;t=55'}
    hub.faults = [429, {"Retry-After": 7}, limited, {"Retry-After": 10**9}, None, 503]

    assert command("models").status == 0

    assert pauses == [1, 7, 55, hub_client.LONGEST_PAUSE, 1]
    assert held(hub_client.cache_folder()) == CONTENTS


def test_the_command_resumes_for_as_long_as_it_gets_further(hub, command):
    hub.fault = "cut"

    assert command("models").status == 0

    assert hub.ranges() == list(range(0, len(LOADED.embedder), PIECE))
    assert len(hub.ranges()) > 1 + len(hub_client.PAUSES)
    assert held(hub_client.cache_folder()) == CONTENTS


def test_without_ranges_the_command_starts_over_and_in_the_end_gives_up(hub, command, pauses):
    hub.takes_ranges, hub.fault = False, "cut"
    assert_gave_up(command("models"), "cut off")
    assert pauses == list(hub_client.PAUSES)

    hub.fault = None

    assert command("models").status == 0
    assert held(hub_client.cache_folder()) == CONTENTS


def test_an_interrupted_command_is_resumed_by_the_next(hub, command, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    hub.faults = ["cut"]
    monkeypatch.setattr(hub_client.time, "sleep", interrupt)

    assert [command("models").status for _ in range(2)] == [130, 0]

    assert hub.ranges() == [0, PIECE]
    assert [path for _, path, _ in hub.requests].count(f"/storage/{models.DETECTOR}") == 1
    assert held(hub_client.cache_folder()) == CONTENTS


@pytest.mark.parametrize("size", [100, 10**6])
def test_a_part_of_another_file_does_no_harm(size, hub):
    hub_client.cache_folder().mkdir(parents=True)
    (hub_client.cache_folder() / f"{models.EMBEDDER}.part").write_bytes(b"x" * size)

    assert (models.load(), hub.ranges()) == (LOADED, [size, 0])


def test_a_terminal_shows_the_progress(command, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)

    assert "/400k" in command("models").err


def test_waiting_asks_the_hub_ever_less_often_and_notices_the_cache(hub, monkeypatch, capsys):
    hub.fault, now, asked_at = 403, 0, []
    load_fails("403")

    def sleep(seconds):
        nonlocal now
        asked_at.extend(now for _ in hub.requests)
        now += seconds
        hub.requests.clear()
        if now == 7000:
            hub_client.cache_folder().joinpath("last-failure.txt").unlink()
            hub_client.cache_folder().rmdir()
            fill(hub_client.cache_folder())

    monkeypatch.setattr(models, "time", SimpleNamespace(sleep=sleep, monotonic=lambda: now))
    models.wait_for()

    assert asked_at == [0, 5, 15, 35, 75, 155, 315, 635, 1275, 2555, 4355, 6155]
    assert (now, models.load(), capsys.readouterr().err) == (7000, LOADED, "")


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
    assert hub.requests == []


@pytest.mark.parametrize("slip", ["typo", "half", f"half/{models.DETECTOR}"])
def test_a_named_folder_without_the_models_is_an_error(
    slip, hub, tmp_path, monkeypatch, command, folder, gallery
):
    (fill(tmp_path / "half") / models.EMBEDDER).unlink()
    monkeypatch.setenv("POLARFACE_MODELS", str(tmp_path / slip))
    photo = folder / "ann/0.png"

    with pytest.raises(ModelError, match="POLARFACE_MODELS"):
        Recognizer().detect(photo)
    for arguments in (
        ["models"],
        ["enroll", gallery, folder],
        ["verify", photo, photo],
        ["evaluate", folder],
    ):
        command(*arguments).assert_stopped(tmp_path / slip, "POLARFACE_MODELS", "--to")

    assert (hub.requests, held(gallery.parent)) == ([], {})
    assert command("enroll", gallery, folder, "--method", "elastic").status == 0


def test_the_folder_that_is_named_can_be_filled(tmp_path, monkeypatch, command):
    monkeypatch.setenv("POLARFACE_MODELS", str(tmp_path / "mine"))

    assert command("models", "--to", tmp_path / "mine").status == 0
    assert models.load() == LOADED


@pytest.mark.parametrize("endpoint", ["127.0.0.1:1", "htps://127.0.0.1:1", ""])
def test_an_endpoint_that_is_no_address_is_an_error(endpoint, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", endpoint)

    with pytest.raises(ModelError, match="HF_ENDPOINT"):
        models.load()


def test_the_command_fills_a_folder_for_another_machine(hub, tmp_path, command):
    folder = tmp_path / "stick/models"

    first = command("models", "--to", folder)
    hub.fault = 403
    again = command("models", "--to", folder)

    assert (first.status, again.status, again.err) == (0, 0, "")
    assert first.out.splitlines() == [str(folder / name) for name in CONTENTS]
    assert held(folder) == CONTENTS


def test_each_command_warns_in_exactly_one_line(hub, command, monkeypatch):
    def compare(arguments):
        assert [models.load(), models.load()] == [None, None]

    monkeypatch.setattr("polarface.cli.models.fetch", compare)
    hub.fault = 403

    for setting in ("default", "ignore", "error"):
        with warnings.catch_warnings(action=setting):
            command("models").assert_stopped("polarface: ", "POLARFACE_MODELS", status=0)


def test_starting_offline_without_the_models_loads_no_http_client(tmp_path):
    code = "import sys; from polarface import models; print(models.load(), 'httpx2' in sys.modules)"
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "POLARFACE_MODELS": ""}

    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | offline)

    assert printed.split() == [b"None", b"False"]
