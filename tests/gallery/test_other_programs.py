"""What `cp` and database tools do to a gallery that is in use."""

import shutil
import sqlite3
import threading
from contextlib import closing

import pytest
from stores import add

from polarface import GalleryError
from polarface.gallery import files, transactions
from polarface.gallery.store import Store


def names_in(store):
    with store.reading() as catalogue:
        return sorted(face.name for face in catalogue.faces())


def remove(store, name):
    with store.editing() as editor:
        editor.drop(*editor.faces_of(name))


@pytest.fixture
def other(store, path, record):
    """Another gallery, with as many edits as the open one."""
    add(store, [("ann", record(0)), ("bob", record(1))])
    with closing(Store(path.with_name("other"))) as other:
        add(other, [("cat", record(2)), ("dan", record(3))])
    counts = {each.read_bytes()[24:28] for each in (path, path.with_name("other"))}
    assert len(counts) == 1
    return path.with_name("other")


@pytest.mark.parametrize("copy", [shutil.copyfile, shutil.copy2])
def test_a_gallery_that_is_copied_over_it_is_read_at_once(store, path, other, copy):
    assert names_in(store) == ["ann", "bob"]
    copy(other, path)
    assert names_in(store) == ["cat", "dan"]


def test_a_write_after_a_copy_is_sound_even_if_the_files_times_hide_it(
    store, path, other, record, monkeypatch
):
    monkeypatch.setattr(files, "stamp_of", lambda _: (0,))
    store.check()
    shutil.copyfile(other, path)

    add(store, [("eve", record(4))])

    with closing(Store(path)) as reopened:
        reopened.check()
        assert names_in(reopened) == ["cat", "dan", "eve"]


def test_a_copy_that_is_half_done_is_not_written_to(store, path, other):
    half = other.read_bytes()[: other.stat().st_size // 2]
    store.check()
    path.write_bytes(half)

    with pytest.raises(GalleryError):
        remove(store, "ann")

    assert path.read_bytes() == half


@pytest.fixture
def tool(store, path, record):
    """The open connection of a tool that has switched the gallery to a write-ahead log."""
    add(store, [("Removed Before", record(0)), ("Stays Here", record(1))])
    with closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as tool:
        assert tool.execute("PRAGMA journal_mode = WAL").fetchall() == [("wal",)]
        tool.execute("SELECT * FROM state").fetchall()
        yield tool


def start_reading(tool):
    tool.execute("BEGIN")
    tool.execute("SELECT * FROM state").fetchall()


@pytest.mark.parametrize("is_reading", [False, True])
def test_a_removal_leaves_nothing_in_a_write_ahead_log(store, path, tool, record, is_reading):
    add(store, [("Removed After", record(2))])
    if is_reading:
        start_reading(tool)
        threading.Timer(0.7, tool.rollback).start()

    remove(store, "Removed Before")
    remove(store, "Removed After")

    content = b"".join(each.read_bytes() for each in path.parent.iterdir())
    assert (b"Removed" in content, b"Stays Here" in content) == (False, True)


def test_a_removal_says_so_if_a_reader_keeps_it_in_the_file(store, tool, monkeypatch):
    monkeypatch.setattr(transactions, "PATIENCE_SECONDS", 0)
    start_reading(tool)
    with pytest.raises(GalleryError, match="stays in the file"):
        remove(store, "Removed Before")


def test_a_gallery_whose_log_is_longer_than_it_is_not_called_damaged(store, tool):
    tool.execute("INSERT INTO search_index VALUES (1, 0, zeroblob(100000))")
    store.close()
    assert names_in(store) == ["Removed Before", "Stays Here"]
