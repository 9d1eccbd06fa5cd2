"""A gallery in use keeps its locks, however its file is met."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from PIL import Image

from polarface import PhotoError, read_grey
from polarface.sources import guard
from polarface.sources.folders import find_photos
from polarface.sources.origins import digest_of
from polarface.workers.cluster import _read_picture


def is_locked(path):
    code = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN IMMEDIATE')"
    done = subprocess.run([sys.executable, "-S", "-c", code, path], capture_output=True)
    return b"locked" in done.stderr


@pytest.fixture
def live(tmp_path):
    """A database in mid-transaction, named like a photo and guarded through a link."""
    path, link = tmp_path / "people.jpg", tmp_path / "link.png"
    link.symlink_to(path)
    guard.protect(link)
    with closing(sqlite3.connect(link, isolation_level=None)) as connection:
        for statement in ("CREATE TABLE t (x)", "BEGIN IMMEDIATE", "INSERT INTO t VALUES (1)"):
            connection.execute(statement)
        (tmp_path / "hard").hardlink_to(path)
        (tmp_path / "journal.jpg").hardlink_to(f"{path}-journal")
        yield path
    guard.release(link)


def test_a_walk_passes_over_it(live, tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "ann.png")

    assert [photo.person for photo in find_photos(tmp_path)] == ["ann"]
    assert is_locked(live)


def test_as_a_photo_it_is_unreadable_under_every_name(live, tmp_path):
    paths = list(tmp_path.iterdir())

    assert len(paths) == 5
    for path in paths:
        for read in (read_grey, digest_of):
            with pytest.raises(PhotoError, match="a gallery that is in use"):
                read(path)
        assert _read_picture(str(path)) is None
    assert is_locked(live)


@pytest.mark.skipif(sys.platform == "win32", reason="locks there belong to the descriptor")
def test_any_other_read_does_drop_the_lock(live):
    live.read_bytes()

    assert not is_locked(live)


def test_it_is_guarded_until_its_last_user_releases_it(tmp_path):
    path = tmp_path / "people.gallery"
    guard.protect(path)
    guard.protect(path)

    guard.release(path)
    assert guard.is_protected(f"{path}-journal")  # even while there is none
    guard.release(path)
    assert not guard.is_protected(path)
