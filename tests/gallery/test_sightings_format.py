"""The store of sightings as a file: its first format, damage, kills and a full disk."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from polarface import DamagedGalleryError, GalleryError, Recognizer
from polarface.gallery import files

FIXTURE = Path(__file__).parents[1] / "fixtures/format-1.sightings"


@pytest.fixture
def store(tmp_path):
    """Rendered faces: photos in /album, one of them missing, and a camera's visit."""
    return Path(shutil.copy(FIXTURE, tmp_path / "g.sightings"))


@pytest.fixture
def recognizer(store):
    with Recognizer(store.with_suffix(""), method="elastic", workers=1) as recognizer:
        recognizer.store.create()
        yield recognizer


def test_format_1_opens_with_all_that_was_said_and_teaches_a_new_gallery(recognizer):
    found = [(x.id, x.name, x.confirmed, x.path or x.camera) for x in recognizer.find()]

    assert sorted(found) == [
        (1, "Zoë", True, "/album/1.png"),
        (2, None, False, "/album/2.png"),  # not Zoë
        (3, "Bob", True, "/album/3.png"),  # from XMP
        (6, "Rex", True, "/album/3.png"),  # a pet
        (7, "Zoë", False, "front"),
    ]
    assert [each.id for each in recognizer.find(ignored=True)] == [4]
    (visit,) = recognizer.find(camera="front", since="2026-05-01T08:00", until="2026-05-01")
    assert (visit.time, recognizer.find(camera="back")) == ("2026-05-01T08:30:00+02:00", [])
    assert recognizer.people() == {"Bob": 1, "Cy": 1, "Zoë": 1}  # Cy's photo is the missing one
    recognizer.check()


def test_a_visit_is_erased_with_its_snapshot(recognizer, store):
    assert b"a snapshot" in store.read_bytes()

    assert recognizer.remove("Zoë").sightings == 2

    assert not any(text in store.read_bytes() for text in (b"a snapshot", b"front"))


def test_damage_and_a_newer_format_are_one_line_that_names_the_store(recognizer, store):
    content = store.read_bytes()
    store.write_bytes(content.replace(b"/album/2.png", b"/album/x.png"))
    with pytest.raises(DamagedGalleryError, match=r"g\.sightings: this store of sightings is dam"):
        recognizer.find()

    store.write_bytes(content)
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(GalleryError, match="Upgrade polarface"):
        recognizer.find()


def test_a_full_disk_loses_nothing(recognizer, tmp_path, put, monkeypatch):
    before, configure = recognizer.find(), files.configure
    photos = [put(tmp_path / f"new/{person}.png", person) for person in range(5, 9)]

    def without_room(connection):
        configure(connection)
        connection.execute("PRAGMA max_page_count = 1")  # no more pages than it has

    with monkeypatch.context() as patch:
        patch.setattr(files, "configure", without_room)
        recognizer.close()
        with pytest.raises(GalleryError, match="the disk is full"):
            recognizer.scan(photos)
    recognizer.close()

    assert recognizer.find() == before
    assert recognizer.scan(photos).read == 4


KILLED = """
import os, sys
from polarface import Recognizer
from polarface.gallery.editor import Editor
from polarface.sightings.store.contents import Changes

kind, finish = (kind := {"gallery": Editor, "store": Changes}[sys.argv[2]]), kind.finish
kind.finish = lambda self: (finish(self), os.kill(os.getpid(), 9))
recognizer = Recognizer(sys.argv[1], method="elastic")
eval(sys.argv[3])
"""


@pytest.mark.parametrize(
    ("before_commit_of", "edit", "people"),
    [
        ("store", "recognizer.tag(2, 'Dee')", ["Bob", "Cy", "Zoë"]),
        ("gallery", "recognizer.tag(2, 'Dee')", ["Bob", "Cy", "Dee", "Zoë"]),
        ("gallery", "recognizer.rename('Bob', 'Rob')", ["Bob", "Cy", "Zoë"]),
    ],
)
def test_after_a_kill_the_two_files_agree(recognizer, before_commit_of, edit, people):
    recognizer.find()
    arguments = "-c", KILLED, recognizer.store.path, before_commit_of, edit

    assert subprocess.run([sys.executable, *arguments]).returncode == -signal.SIGKILL

    confirmed = {each.name for each in recognizer.find() if each.confirmed}
    assert (list(recognizer.people()), confirmed) == (people, {*people, "Rex"} - {"Cy"})
    recognizer.check()
