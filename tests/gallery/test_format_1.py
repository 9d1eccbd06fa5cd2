"""A gallery of rendered faces, written when format 1 was fixed. Never regenerate it."""

import multiprocessing
import os
import shutil
import signal
import sqlite3
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from stores import snapshot_of

from polarface import GalleryError, Recognizer, UsageError, read_grey
from polarface.cli import main
from polarface.gallery import migration
from polarface.gallery.store import Store
from polarface.sources.origins import digest_of

FIXTURES = Path(__file__).parents[1] / "fixtures"
pytestmark = pytest.mark.filterwarnings("ignore:.*converted to format")


@pytest.fixture
def copy(path):
    return shutil.copy(FIXTURES / "format-1.gallery", path)


def query(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("writable", [True, False])
def test_it_opens_whole(writable, copy, store, first, read_only):
    before = copy.read_bytes()
    faces = query(copy, "SELECT digest, png FROM faces JOIN crops ON face = id ORDER BY id")
    if not writable:
        read_only(store)

    snapshot = snapshot_of(store, first)
    entries = snapshot.entries(range(4))
    store.check()

    assert [entry.name for entry in entries] == ["Ann", "Ann", "O'Brien", "Zoë"]
    assert [entry.framing is None for entry in entries] == [True, True, True, False]
    for (digest, png), entry, face in zip(faces, entries, snapshot.faces(range(4)), strict=True):
        np.testing.assert_array_equal(face.crop, read_grey(png))
        with store.reading() as catalogue:
            assert catalogue.face_by_id(digest[:6].hex()).id == entry.id
    assert snapshot_of(store, first) is snapshot
    assert (copy.read_bytes() != before) == writable


def test_a_read_only_one_refuses_changes_and_follows_those_of_others(copy, store, read_only):
    read_only(store)
    assert len(store.snapshot(None)) == 4
    with pytest.raises(GalleryError, match="read-only"), store.editing():
        pass

    with Recognizer(copy) as other:
        other.remove("Ann")

    assert len(store.snapshot(None)) == 2


def test_a_migration_says_once_that_older_versions_cannot_read_the_file(copy, capsys):
    warnings.simplefilter("always")
    assert main(["list", str(copy)]) == 0
    (line,) = (each for each in capsys.readouterr().err.splitlines() if "older versions" in each)
    assert line.startswith(f"polarface: {copy}: ")

    assert main(["list", str(copy)]) == 0
    assert "older versions" not in capsys.readouterr().err


def die_while_migrating(path):
    store = Store(path)
    store._database._connected().execute("PRAGMA cache_size = 1")  # so that the file is written
    migration.Editor.finish = lambda _: os.kill(os.getpid(), signal.SIGKILL)
    store.snapshot(None)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_killed_migration_loses_nothing(copy, store):
    before = copy.read_bytes()
    process = multiprocessing.get_context("fork").Process(target=die_while_migrating, args=[copy])
    process.start()
    process.join()
    assert (process.exitcode, copy.read_bytes() != before) == (-signal.SIGKILL, True)

    assert query(copy, "PRAGMA user_version") == [(1,)]
    assert copy.read_bytes() == before
    assert len(store.snapshot(None)) == 4


def test_migration_leaves_no_old_bytes(copy):
    with closing(sqlite3.connect(copy, isolation_level=None)) as connection:
        connection.execute("PRAGMA secure_delete = OFF")  # leaves a stale copy in the page
        connection.execute("INSERT INTO people VALUES (NULL, 'Removed Long Ago', 0)")
        connection.execute("DELETE FROM people WHERE checksum = 0")
    ((png, template),) = query(
        copy, "SELECT png, template FROM crops JOIN templates USING (face) WHERE face = 2"
    )
    secrets = [b"Removed Long Ago", b"O'Brien", png[100:124], png[-99:-75], template[100:124]]
    assert all(secret in copy.read_bytes() for secret in secrets)

    with Recognizer(copy) as recognizer:
        recognizer.remove("O'Brien")

    assert not any(secret in copy.read_bytes() for secret in secrets)


def test_a_trial_copy_does_not_migrate_the_original(copy, store):
    with closing(store.copy()) as trial:
        assert len(trial.snapshot(None)) == 4

    assert copy.read_bytes() == (FIXTURES / "format-1.gallery").read_bytes()


def test_todays_method_identifies_the_same_people(copy):
    with Recognizer(copy, method="elastic") as recognizer:
        names = [face.name for face in recognizer.identify(FIXTURES / "format-1-probes")]
        recognizer.check()

        assert names == ["Ann", "O'Brien", "Zoë", None]
        assert recognizer.people() == {"Ann": 2, "O'Brien": 1, "Zoë": 1}
        assert recognizer.photos("O'Brien")[0].paths == ["/photos/O'Brien/0.png"]


def insert_origins(path, *origins):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("DELETE FROM origins")
        for face, file, folder in origins:
            row = (face, bytes(file), digest_of(file), "", bytes(folder))
            connection.execute("INSERT INTO origins VALUES (?, ?, ?, ?, ?)", row)


@pytest.mark.parametrize("sync", [False, True])
def test_the_original_photo_upgrades_a_grey_face(sync, copy, tmp_path):
    (folder := tmp_path / "photos/O'Brien").mkdir(parents=True)
    photo = Path(shutil.copy(FIXTURES / "format-1-probes/2.jpg", folder))
    insert_origins(copy, (2, photo, folder.parent))

    with Recognizer(copy, method="elastic") as recognizer:
        before = recognizer.photos()
        (first,), (second,) = (recognizer.enroll(folder.parent, sync=sync) for _ in range(2))

        assert (first.status, first.upgraded, second.upgraded) == ("unchanged", True, False)
        assert recognizer.photos() == before
        (face,) = recognizer.detect(photo)
        np.testing.assert_allclose(recognizer.picture(first.id).grey, face.aligned.grey, atol=1e-5)
        assert recognizer.identify(photo)[0].name == "O'Brien"
        recognizer.check()


@pytest.mark.parametrize("named", [False, True])
def test_a_folders_naming_rule_is_inferred(named, copy, tmp_path, put):
    folder = tmp_path / "photos"
    files = [put(folder / ("holiday" if named else "Ann") / f"{n}.png", 1, n) for n in (0, 1)]
    insert_origins(copy, *((face, file, folder) for face, file in enumerate(files)))
    right, wrong = ("Ann", None) if named else (None, "X")

    with Recognizer(copy, method="elastic") as recognizer:
        with pytest.raises(UsageError, match="with `name`" if named else "without `name`"):
            recognizer.enroll(folder, wrong, sync=True)

        assert not any(each.refused for each in recognizer.enroll(folder, right, sync=True))
