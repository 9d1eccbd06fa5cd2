"""What the routes of Review and Photos guarantee, whatever a client sends."""

import re
import stat
import time
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient

from polarface import Recognizer, UsageError
from polarface.service import keys
from polarface.service.app import create_app
from polarface.service.context import Service
from polarface.service.sessions import Sessions
from polarface.sightings import uploads

KEY, PAGE_KEY = "0f8fad5b-d9cb-469f-a165-70867728950e", "the page's own key"


@pytest.fixture
def recognizer(tmp_path, put):
    with Recognizer(tmp_path / "g", method="elastic") as recognizer:
        recognizer.scan([put(tmp_path / f"album/{person}.png", person) for person in (1, 2)])
        yield recognizer


@pytest.fixture
def access(tmp_path):
    return keys.Access(KEY, Sessions(tmp_path / "g.sessions"), PAGE_KEY)


@pytest.fixture
def client(recognizer, access):
    app = create_app(Service(recognizer, method_chosen=True), access, None, ())
    headers = {"x-api-key": access.new_session(archive=True)}
    return TestClient(app, base_url="http://localhost/api/page", headers=headers)


def session_of(client, credential):
    return client.post("/session", headers={"x-api-key": credential}).json()["session"]


def test_nothing_that_the_api_key_can_get_opens_the_archive(client, access, tmp_path):
    paths = client.get("http://localhost/openapi.json").json()["paths"]
    routes = [(verb, path) for path in paths for verb in paths[path] if "/archive/" in path]
    session = session_of(client, KEY)
    forger = keys.Access(KEY, Sessions(tmp_path / "g.sessions"), "a guess")
    assert len(routes) >= 11

    for credential in KEY, session, forger.new_session(archive=True):
        for verb, path in routes:
            refused = client.request(
                verb, f"http://localhost{path}", headers={"x-api-key": credential}
            )
            assert re.search("page key|not the server's", refused.json()["message"]), path
    undo = {"revision": client.get("/state").json()["revision"], "steps": [{"tag": {"Eve": [1]}}]}
    assert client.post("/undo", json=undo, headers={"x-api-key": session}).status_code == 403

    for credential in PAGE_KEY, access.new_link_token():
        headers = {"x-api-key": session_of(client, credential)}
        assert client.get("/archive/photos", headers=headers).json()["found"] == 2
        client.delete("/session", headers=headers)
        assert client.get("/archive/photos", headers=headers).status_code == 404


def test_the_page_key_is_the_owners_alone_and_never_the_api_key(tmp_path, monkeypatch):
    key, place = keys.page_key(file := tmp_path / "g.page-key", KEY)
    assert (file.read_text().strip(), place) == (key, str(file))
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    for weak, words in (KEY, "must differ"), ("secret", "could guess"):
        monkeypatch.setenv(keys.PAGE_KEY_VARIABLE, weak)
        with pytest.raises(UsageError, match=words):
            keys.page_key(file, KEY)


def test_only_a_file_that_is_as_it_was_scanned_is_opened(client, tmp_path, put, png):
    client.post("/archive/drop", files={"file": (str(tmp_path / "album/1.png"), png(3))})
    (tmp_path / "album/2.png").unlink()
    (tmp_path / "album/2.png").symlink_to(put(tmp_path / "private.png", 4))

    answers = [client.get("/archive/picture", params={"id": id}).json() for id in (1, 2, 3, 4, 0)]

    assert ["picture" in answer for answer in answers] == [True, False, False, False, False]
    assert "Scan it again" in answers[1]["message"]


def test_a_drop_passes_over_what_the_commands_do_and_names_a_broken_photo(client, png):
    paths = ["a/b.JPG", "no extension", "._b.jpg", "#recycle/b.jpg", "notes.txt", "a/clip.mp4"]
    wanted = client.post("/archive/wanted", json={"paths": paths}).json()["wanted"]
    assert wanted == [True, True, False, False, False, False]

    def drop(name, content):
        return client.post("/archive/drop", files={"file": (name, content)}).json()

    assert drop("Thumbs.db", b"notes") == {"faces": 0, "message": None}
    assert drop("cut.jpg", png(3)[:99])["message"].startswith("cut.jpg: ")
    assert [drop("a.png", png(person))["faces"] for person in (3, 3, 1)] == [1, 0, 0]


def test_dropped_faces_go_once_answered_or_old_and_the_gallery_keeps_its_own(
    client, recognizer, png, monkeypatch, tmp_path
):
    for person in 3, 4, 5:
        client.post("/archive/drop", files={"file": (f"dropped {person}.png", png(person))})
    client.post("/archive/tag", json={"ids": [3], "person": {"name": "Cy", "new": True}})
    client.post("/archive/tag", json={"ids": [4], "ignore": True})

    def kept():
        client.post("/archive/work").raise_for_status()
        return re.findall(rb"dropped (\d)", (tmp_path / "g.sightings").read_bytes())

    assert kept() == [b"3", b"4", b"5"]
    later = time.time() + uploads.UNDO_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert kept() == [b"3", b"5"]
    monkeypatch.setattr(uploads, "KEPT", timedelta(seconds=-5))
    assert kept() == [b"3"]
    assert (recognizer.people(), len(recognizer.find())) == ({"Cy": 1}, 2)


def test_undoing_a_merge_gives_the_tags_back(client, recognizer):
    recognizer.tag(1, "Ann")
    recognizer.tag(2, "Bob")
    recognizer.remove_people(["Bob"], keep_people=True)
    merged = client.post("/rename", json={"name": "Bob", "person": {"name": "Ann"}}).json()
    assert [each.name for each in recognizer.find()] == ["Ann", "Ann"]

    client.post("/undo", json={"revision": merged["revision"], "steps": [merged["undo"]]})

    assert [each.name for each in recognizer.find()] == ["Ann", "Bob"]
