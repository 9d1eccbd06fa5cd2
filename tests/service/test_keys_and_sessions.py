import time
import uuid

import pytest

from polarface.errors import GalleryError, UsageError
from polarface.service import guesses, keys, sessions
from polarface.service.failures import RequestError
from polarface.service.sessions import Sessions

pytestmark = pytest.mark.xdist_group("service")

SESSION, SUBJECTS = "/api/page/session", "/api/v1/recognition/subjects"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "people.gallery.sessions"


def ask(server, method, path, credential):
    return server.api.request(method, server.url + path, headers={"x-api-key": credential})


def test_signing_out_ends_that_token_for_good_and_no_other(serve, tmp_path):
    start = tmp_path / "people.gallery", "--method", "elastic"
    first = serve(*start)
    ended, kept = (ask(first, "POST", SESSION, first.key).json()["session"] for _ in range(2))

    def statuses(server):
        return [ask(server, "GET", SUBJECTS, each).status_code for each in (ended, kept, first.key)]

    assert statuses(first) == [200, 200, 200]
    assert [ask(first, "DELETE", SESSION, each).status_code for each in (ended, first.key)] == [
        204,
        204,
    ]
    assert statuses(first) == [404, 200, 200]
    first.process.kill()
    assert statuses(serve(*start)) == [404, 200, 200]
    assert all(path.name.startswith("people.gallery") for path in tmp_path.iterdir())
    assert kept not in (tmp_path / "people.gallery.sessions").read_text()


def test_sessions_and_links_expire_and_cannot_be_forged(file, monkeypatch):
    access = keys.Access("one key", Sessions(file))
    session, token = access.new_session(), access.new_link_token()
    id = file.read_text().strip()

    assert keys.Access("one key", Sessions(file)).is_session(session)
    assert not keys.Access("another key", Sessions(file)).is_session(session)
    assert not any(map(access.is_session, ["9" + session, token, id, access.seal("face", id), ""]))

    monkeypatch.setattr(time, "time", lambda: 10**11)
    assert not access.is_session(session)
    assert not access.redeem(token)
    access.new_session()
    assert id not in file.read_text()


def test_servers_that_share_a_gallery_share_its_sessions(file):
    one, other = Sessions(file), Sessions(file)
    ended, kept = one.open(), other.open()

    other.end(ended)
    one.open()

    assert (ended in one, kept in one) == (False, True)


@pytest.mark.parametrize("content", [b"", b"\xff\0 -x 12"])
def test_a_lost_or_damaged_file_signs_everyone_out(content, file):
    held = Sessions(file)
    id = held.open()

    file.write_bytes(content)

    assert id not in held
    assert held.open() in held


def test_where_nothing_can_be_written_no_sign_out_is_pretended(file, monkeypatch):
    def refuse(*_):
        raise UsageError("read-only")

    held = Sessions(file)
    saved = held.open()
    monkeypatch.setattr(sessions, "save_privately", refuse)
    unsaved = held.open()

    assert (unsaved in held, unsaved in Sessions(file)) == (True, False)
    held.end(unsaved)
    assert unsaved not in held
    with pytest.raises(GalleryError, match="still open"):
        held.end(saved)


def test_guesses_at_a_short_key_are_limited_and_sessions_go_on(serve, tmp_path):
    server = serve(tmp_path / "people.gallery", "--method", "elastic", key="testkey")
    session = ask(server, "POST", SESSION, "testkey").json()["session"]
    ways = [
        lambda key: ask(server, "GET", SUBJECTS, key),
        lambda key: ask(server, "POST", SESSION, key),
        lambda key: server.api.get(f"/static/{key}/images/1"),
    ]

    for number in range(guesses.MOST_GUESSES):
        assert ways[number % 3](f"guess{number}").status_code == 404

    for response in (way(key) for way in ways for key in ("another", "testkey")):
        assert response.status_code == 429
        assert 0 < int(response.headers["retry-after"]) <= guesses.WINDOW_SECONDS
    assert ask(server, "GET", SUBJECTS, session).status_code == 200


def test_the_limit_passes_and_a_repeated_key_counts_once(file, monkeypatch):
    access = keys.Access("a phrase of 25 characters", Sessions(file))
    assert not any(access.is_key("the old key") for _ in range(100))
    assert not any(access.is_key(str(n)) for n in range(guesses.MOST_GUESSES - 1))
    with pytest.raises(RequestError):
        access.is_key("a phrase of 25 characters")

    later = time.monotonic() + guesses.WINDOW_SECONDS
    monkeypatch.setattr(time, "monotonic", lambda: later)

    assert access.is_key("a phrase of 25 characters")


def test_nobody_can_lock_out_the_holder_of_a_random_key(file):
    key = str(uuid.uuid5(uuid.NAMESPACE_DNS, "example"))
    access = keys.Access(key, Sessions(file))

    assert not any(access.is_key(str(n)) for n in range(100))
    assert access.is_key(key)
