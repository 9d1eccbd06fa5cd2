import pickle
import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath
from uuid import UUID

import numpy as np
import pytest
from stores import add, snapshot_of

from polarface import GalleryError
from polarface.gallery import files, lookup, transactions
from polarface.gallery.pictures import as_stored
from polarface.gallery.records import Origin
from polarface.gallery.snapshot import StaleSnapshotError
from polarface.gallery.store import Store
from polarface.imaging.aligned import CHROMA_FRAME, FRAME, AlignedFace
from polarface.search.searcher import Searcher
from polarface.sources.guard import is_protected


def contents(snapshot):
    entries = snapshot.entries(range(len(snapshot)))
    return {
        (*entry[1:], code.tobytes()) for entry, code in zip(entries, snapshot.codes, strict=True)
    }


def expected(pairs):
    return {(name, each.derived.template, each.framing, each.derived.code) for name, each in pairs}


def drop(store, name):
    with store.editing() as editor:
        editor.drop(*editor.faces_of(name))


def test_a_face_keeps_its_colour_and_its_darkest_tones(store, first):
    rng = np.random.default_rng(0)
    grey = rng.random(FRAME.shape, np.float32) * np.float32(2 / 255)
    face = AlignedFace(grey, rng.random((*CHROMA_FRAME.shape, 2), np.float32), 12.5, (0.5, 0.25))
    add(store, [("ann", first.record(face))])

    (stored,) = store.snapshot(None).faces([0])

    np.testing.assert_allclose(stored.grey, face.grey, atol=0.51 / 65535)
    np.testing.assert_allclose(stored.chroma, face.chroma, atol=0.51 / 255)
    np.testing.assert_equal(vars(stored), vars(as_stored(face)))


def test_codes_and_entries_stay_in_step_as_faces_come_and_go(store, first, record):
    pairs = [(f"person {seed % 7}", record(seed)) for seed in range(600)]  # three chunks of codes
    add(store, pairs)
    add(store, pairs[:5])
    assert len(snapshot_of(store, first)) == 600

    for person in (3, 0, 6, 1, 2, 5, 4):
        drop(store, f"person {person}")
        pairs = [pair for pair in pairs if pair[0] != f"person {person}"]
        snapshot = snapshot_of(store, first)
        assert contents(snapshot) == expected(pairs)
        assert snapshot.people == len({name for name, _ in pairs})
        store.check()


def test_adding_a_face_takes_the_same_steps_at_any_size(store, record):
    def steps_to_add(seed):
        steps = []
        with store.editing() as editor:
            editor._connection.set_progress_handler(lambda: steps.append(1), 1)
        add(store, [(f"new {seed}", record(seed))])
        editor._connection.set_progress_handler(None, 1)
        return len(steps)

    add(store, [("first", record(0))])
    small = steps_to_add(1)
    add(store, ((f"person {seed}", record(seed)) for seed in range(2, 600)))

    assert 0 < steps_to_add(600) < 1.2 * small


def test_a_snapshot_is_one_object_until_anyone_changes_the_gallery(store, path, first, record):
    add(store, [("ann", record(0))])
    before = snapshot_of(store, first)
    add(store, [("ann", record(0))])
    assert snapshot_of(store, first) is before

    with closing(Store(path)) as other:
        add(other, [("bob", record(1))])

    assert (len(before), len(snapshot_of(store, first))) == (1, 2)
    with pytest.raises(StaleSnapshotError):
        before.entries([0])


def test_a_question_is_asked_again_if_the_gallery_changes_under_it(store, path, first, record):
    add(store, [("ann", record(0)), ("bob", record(1))])

    def names(snapshot):
        if len(snapshot) == 2:
            with closing(Store(path)) as other:
                drop(other, "ann")
        return [entry.name for entry in snapshot.entries(range(len(snapshot)))]

    assert Searcher(store, first).read(lambda index: names(index.gallery)) == ["bob"]


def test_a_gallery_that_is_replaced_or_deleted_stops_answering(store, path, first, record):
    add(store, [("ann", record(0))])
    snapshot_of(store, first)
    with closing(Store(path.with_name("new"))) as other:
        add(other, [("bob", record(1))])

    path.with_name("new").replace(path)
    assert contents(snapshot_of(store, first)) == expected([("bob", record(1))])

    path.unlink()
    with pytest.raises(GalleryError, match="no such gallery"):
        snapshot_of(store, first)


def test_a_failed_edit_changes_nothing(store, first, record):
    add(store, [("ann", record(0))])

    short = record(2).derived._replace(code=b"short")

    with pytest.raises(ValueError, match="code"):
        add(store, [("bob", record(1)), ("cat", record(2)._replace(derived=short))])

    assert contents(snapshot_of(store, first)) == expected([("ann", record(0))])


def test_a_lock_that_never_lifts_is_reported(store, path, first, record, monkeypatch):
    add(store, [("ann", record(0))])
    monkeypatch.setattr(transactions, "PATIENCE_SECONDS", 0)

    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(GalleryError, match="locked"):
            snapshot_of(store, first)


def test_a_full_disk_is_reported_and_loses_nothing(store, first, record):
    add(store, [("ann", record(0))])
    with store.editing() as editor:
        editor._connection.execute("PRAGMA max_page_count = 1")

    with pytest.raises(GalleryError, match="disk is full"):
        add(store, [("bob", record(1))])

    assert contents(snapshot_of(store, first)) == expected([("ann", record(0))])


def test_a_face_keeps_its_id_and_is_found_by_each_of_its_keys(store, record, monkeypatch):
    monkeypatch.setattr(lookup, "_SPLIT_ABOVE", 8)
    store.create()
    with store.editing() as editor:
        added = [
            editor.add(f"person {seed}", record(seed), [Origin(f"/{seed}\udcff", b"%d" % seed)])
            for seed in range(200)
        ]
        editor.drop(*added[::2])
        editor.replace_picture(editor.move(added[1], "person 3"), record(999))

    with store.reading() as catalogue:
        assert catalogue.state.buckets > 100
        for seed, (face, (origin,)) in enumerate((face, face.origins) for face in added):
            found = [catalogue.face_by_id(face.id), catalogue.face_by_id(UUID(face.id).hex[:12])]
            found += [*catalogue.faces_at(origin.path), *catalogue.faces_from(origin.digest)]
            assert [each.id for each in found if each] == [face.id] * 4 * (seed % 2)
    store.check()


def test_a_person_without_a_face_is_listed_but_not_searched(store, record):
    add(store, [("ann", record(0)), ("bob", record(1))])

    with store.editing() as editor:
        editor.add_person("cat")
        editor.drop(*editor.faces_of("ann"), keep_person=True)

    with store.reading() as catalogue:
        assert catalogue.people() == {"ann": 0, "bob": 1, "cat": 0}
    assert store.snapshot(None).people == 1


@pytest.mark.parametrize("temporary", [False, True])
def test_a_store_can_be_pickled(temporary, path, first, record):
    with closing(Store(None if temporary else path)) as store:
        add(store, [("ann", record(0))])
        with closing(pickle.loads(pickle.dumps(store))) as other:
            assert contents(snapshot_of(other, first)) == expected([("ann", record(0))])


def test_any_path_makes_a_uri_that_sqlite_takes(tmp_path, record):
    share, drive = map(PureWindowsPath, (r"\\nas\staff\a b.gallery", r"Z:\a.gallery"))
    assert files.address_of(share) == "file:////nas/staff/a%20b.gallery?mode=rw"
    assert files.address_of(drive) == "file:///Z:/a.gallery?mode=rw"

    with closing(Store(tmp_path / "what? #1 100%41 é\udcff")) as store:
        add(store, [("ann", record(0))])
        assert len(store.snapshot(None)) == 1


def test_photo_readers_are_kept_from_a_gallery_while_it_is_open(store, path, record):
    add(store, [("ann", record(0))])
    assert is_protected(path)
    store.close()
    assert not is_protected(path)
    store.snapshot(None)
    assert is_protected(path)
