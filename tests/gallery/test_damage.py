import random
import sqlite3
from contextlib import closing

import pytest
from stores import add, snapshot_of

from polarface import DamagedGalleryError, GalleryError

PAGE = 4096


@pytest.fixture(autouse=True)
def whole(store, path, record):
    add(store, ((f"person {seed}", record(seed, (40, 40))) for seed in range(6)))
    store.close()
    return path.read_bytes()


def read_all(store, first):
    store.close()
    snapshot = snapshot_of(store, first)
    rows = range(len(snapshot))
    with store.reading() as catalogue:
        people = {name: catalogue.faces_of(name) for name in catalogue.people()}
    crops = [face.grey.tobytes() for face in snapshot.faces(rows)]
    return people, snapshot.entries(rows), snapshot.codes.tobytes(), crops


def alter(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)


@pytest.mark.parametrize("kept", [0, 50, PAGE, 5 * PAGE, -PAGE, -1])
def test_a_gallery_that_is_cut_short_is_damaged(kept, store, path, whole, record):
    path.write_bytes(whole[:kept])

    with pytest.raises(GalleryError, match="damaged"):
        store.snapshot(None)
    with pytest.raises(GalleryError, match="damaged"):
        add(store, [("ann", record(9))])
    assert path.read_bytes() == whole[:kept]


def test_damage_anywhere_is_reported_or_harmless(store, path, whole, first):
    truth = read_all(store, first)
    rng = random.Random(0)
    pages = [(start, bytes(PAGE)) for start in range(0, len(whole), PAGE)]
    used = [place for place, byte in enumerate(whole) if byte]
    flips = [(at, bytes([whole[at] ^ 1 << rng.randrange(8)])) for at in rng.sample(used, 300)]
    messages = []

    for start, junk in pages + flips:
        path.write_bytes(whole[:start] + junk + whole[start + len(junk) :])
        try:
            assert read_all(store, first) == truth
        except GalleryError as error:
            messages.append(str(error))

    assert len(messages) > 250
    assert all("damaged" in message for message in messages)


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM people",
        "DELETE FROM faces",
        "DELETE FROM pictures",
        "DELETE FROM templates",
        "DELETE FROM codes",
        "DELETE FROM state",
        "UPDATE state SET faces = 0, people = 0",
        "DELETE FROM lookup",
        "DELETE FROM matchers",
        "UPDATE people SET content = (SELECT content FROM people WHERE serial = 2)",
        "UPDATE faces SET row = -row - 1",
        "UPDATE faces SET person = 1",
        "UPDATE pictures SET content = 'text'",
    ],
)
def test_check_finds_lost_or_altered_rows(statement, store, path):
    store.check()
    alter(path, statement)

    with pytest.raises(DamagedGalleryError):
        store.check()


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE TRIGGER extra AFTER INSERT ON faces BEGIN DELETE FROM pictures; END",
        "CREATE VIEW extra AS SELECT 1",
    ],
)
def test_a_gallery_with_code_in_it_is_not_opened(statement, store, path):
    alter(path, statement)

    with pytest.raises(DamagedGalleryError, match="tables were altered"):
        store.snapshot(None)


def test_a_newer_format_asks_for_an_upgrade(store, path):
    alter(path, "PRAGMA user_version = 3")

    with pytest.raises(GalleryError, match=r"format 3.*Upgrade"):
        store.snapshot(None)


def test_another_programs_database_is_left_alone(store, path, record):
    path.unlink()
    alter(path, "CREATE TABLE accounts (name)")
    before = path.read_bytes()

    with pytest.raises(GalleryError, match="not a polarface gallery"):
        add(store, [("ann", record(0))])
    assert path.read_bytes() == before


def test_an_unknown_failure_is_not_called_damage(store):
    with pytest.raises(GalleryError, match="Keep the file") as caught, store.reading() as catalogue:
        catalogue._execute("SELECT missing_from_this_build()")

    assert "damaged" not in str(caught.value)
