import sqlite3
from contextlib import closing

import numpy as np
import pytest

from polarface import GalleryError
from polarface.gallery import database
from polarface.gallery.records import make_record
from polarface.gallery.snapshot import StaleSnapshotError
from polarface.gallery.store import Store


def contents(snapshot):
    entries = snapshot.entries(range(len(snapshot)))
    return {(*entry, code.tobytes()) for entry, code in zip(entries, snapshot.codes, strict=True)}


def expected(pairs):
    return {(name, each.template, each.framing, each.code) for name, each in pairs}


def drop(store, name):
    with store.editing() as editor:
        editor.drop(*editor.faces_of(name))


def test_a_crop_keeps_its_darkest_tones(store, hashing):
    crop = np.linspace(0, 2 / 255, 400, dtype=np.float32).reshape(20, 20)
    store.add([("ann", make_record(crop, None, hashing()))])

    (stored,) = store.snapshot().crops([0])

    np.testing.assert_allclose(stored, crop, atol=0.51 / 65535)


def test_codes_and_entries_stay_in_step_as_faces_come_and_go(store, record):
    pairs = [(f"person {seed % 7}", record(seed)) for seed in range(600)]  # three chunks of codes
    store.add(pairs)
    store.add(pairs[:5])
    assert len(store.snapshot()) == 600

    for person in (3, 0, 6, 1, 2, 5, 4):
        drop(store, f"person {person}")
        pairs = [pair for pair in pairs if pair[0] != f"person {person}"]
        snapshot = store.snapshot()
        assert contents(snapshot) == expected(pairs)
        assert snapshot.people == len({name for name, _ in pairs})
        store.check()


def test_adding_a_face_takes_the_same_steps_at_any_size(store, record):
    def steps_to_add(seed):
        steps = []
        with store.editing() as editor:
            editor._connection.set_progress_handler(lambda: steps.append(1), 1)
        store.add([(f"new {seed}", record(seed))])
        editor._connection.set_progress_handler(None, 1)
        return len(steps)

    store.add([("first", record(0))])
    small = steps_to_add(1)
    store.add((f"person {seed}", record(seed)) for seed in range(2, 600))

    assert 0 < steps_to_add(600) < 1.2 * small


def test_a_snapshot_is_one_object_until_anyone_changes_the_gallery(store, path, hashing, record):
    store.add([("ann", record(0))])
    before = store.snapshot()
    store.add([("ann", record(0))])
    assert store.snapshot() is before

    with closing(Store(path, hashing())) as other:
        other.add([("bob", record(1))])

    assert (len(before), len(store.snapshot())) == (1, 2)
    with pytest.raises(StaleSnapshotError):
        before.entries([0])


def test_a_question_is_asked_again_if_the_gallery_changes_under_it(store, path, hashing, record):
    store.add([("ann", record(0)), ("bob", record(1))])

    def names(snapshot):
        if len(snapshot) == 2:
            with closing(Store(path, hashing())) as other:
                drop(other, "ann")
        return [entry.name for entry in snapshot.entries(range(len(snapshot)))]

    assert store.consult(names) == ["bob"]


def test_a_gallery_that_is_replaced_or_deleted_stops_answering(store, path, hashing, record):
    store.add([("ann", record(0))])
    store.snapshot()
    with closing(Store(path.with_name("new"), hashing())) as other:
        other.add([("bob", record(1))])

    path.with_name("new").replace(path)
    assert contents(store.snapshot()) == expected([("bob", record(1))])

    path.unlink()
    with pytest.raises(GalleryError, match="no such gallery"):
        store.snapshot()


def test_a_failed_edit_changes_nothing(store, record):
    store.add([("ann", record(0))])

    with pytest.raises(ValueError, match="code"):
        store.add([("bob", record(1)), ("cat", record(2)._replace(code=b"short"))])

    assert contents(store.snapshot()) == expected([("ann", record(0))])


def test_a_lock_that_never_lifts_is_reported(store, path, record, monkeypatch):
    store.add([("ann", record(0))])
    monkeypatch.setattr(database, "PATIENCE_SECONDS", 0)

    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(GalleryError, match="locked"):
            store.snapshot()


def test_a_full_disk_is_reported_and_loses_nothing(store, record):
    store.add([("ann", record(0))])
    with store.editing() as editor:
        editor._connection.execute("PRAGMA max_page_count = 1")

    with pytest.raises(GalleryError, match="disk is full"):
        store.add([("bob", record(1))])

    assert contents(store.snapshot()) == expected([("ann", record(0))])


class TestAnotherMethod:
    @pytest.fixture
    def newer(self, store, hashing, record):
        store.add((f"person {seed}", record(seed)) for seed in range(5))
        return hashing("2", template_bytes=900, code_bytes=40)

    def assert_derived_by(self, derivation, snapshot):
        derived = set(map(derivation.derive, snapshot.crops(range(5))))
        assert {(template, code) for _, template, _, code in contents(snapshot)} == derived

    def test_templates_are_rebuilt_once(self, path, newer):
        with closing(Store(path, newer)) as store:
            store.snapshot()

        with closing(Store(path, newer._replace(derive=None))) as store:
            self.assert_derived_by(newer, store.snapshot())

    def test_an_interrupted_rebuild_leaves_the_file_as_it_was(self, path, newer):
        before = path.read_bytes()
        calls = []

        def derive(crop):
            calls.append(crop)
            if len(calls) == 3:
                raise KeyboardInterrupt
            return newer.derive(crop)

        with closing(Store(path, newer._replace(derive=derive))) as store:
            with pytest.raises(KeyboardInterrupt):
                store.snapshot()
            assert path.read_bytes() == before
            self.assert_derived_by(newer, store.snapshot())

    def test_a_read_only_gallery_is_rederived_in_memory(self, path, newer):
        before = path.read_bytes()
        with closing(Store(path, newer)) as store:
            with store._database.transaction() as connection:
                connection.execute("PRAGMA query_only = ON")

            self.assert_derived_by(newer, store.snapshot())
            assert store.snapshot() is store.snapshot()
        assert path.read_bytes() == before
