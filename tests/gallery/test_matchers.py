"""Several matchers' templates and codes in one gallery."""

import threading
from contextlib import closing

import pytest
from stores import Hashing, add, snapshot_of

from polarface.gallery.store import Store
from polarface.search import derivation
from polarface.search.derivation import Deriver


@pytest.fixture
def second(store, record):
    add(store, ((f"person {seed}", record(seed)) for seed in range(5)))
    return Hashing("second", template_bytes=900, code_bytes=40)


def assert_derived_by(matcher, snapshot):
    rows = range(len(snapshot))
    held = zip(snapshot.entries(rows), snapshot.codes, strict=True)
    assert [(entry.template, code.tobytes()) for entry, code in held] == [
        matcher.derive(face) for face in snapshot.faces(rows)
    ]


def test_each_matcher_derives_each_face_once(store, path, first, second, record):
    for seed, enrolled_with in (5, first), (6, second):
        add(store, [(f"person {seed}", record(seed, matcher=enrolled_with))])
        with closing(Store(path)) as reopened:
            assert_derived_by(first, snapshot_of(reopened, first))
            assert_derived_by(second, snapshot_of(reopened, second))
        with store.editing() as editor:
            editor.drop(*editor.faces_of(f"person {seed - 4}"))

    assert (len(first.described), len(second.described)) == (1, 6)
    store.check()


def test_a_new_version_of_a_matcher_takes_the_old_ones_place(store, path, second):
    snapshot_of(store, second)
    size = path.stat().st_size

    for version in range(2, 6):
        newer = Hashing("first", f"{version}-b")
        assert_derived_by(newer, snapshot_of(store, newer))

    assert path.stat().st_size == size
    assert_derived_by(second, snapshot_of(store, second))
    assert len(second.described) == 5


def test_a_matcher_whose_name_extends_anothers_keeps_its_own(store, first, second):
    longer = Hashing("first-x")
    for matcher in longer, first, longer:
        assert_derived_by(matcher, snapshot_of(store, matcher))

    assert (len(first.described), len(longer.described)) == (0, 5)


@pytest.mark.parametrize("workers", [1, 2])
def test_deriving_takes_the_workers_that_were_asked_for(store, second, workers):
    threads, meeting = set(), threading.Barrier(workers, timeout=30)
    second.hook = lambda calls: (
        threads.add(threading.get_ident()),
        len(calls) > 2 or meeting.wait(),
    )

    Deriver(store, second, workers).snapshot()

    assert len(threads) == workers


def test_others_may_change_the_gallery_while_it_is_derived(store, path, second, record):
    def interfere(calls):
        with closing(Store(path)) as other, other.editing() as editor:
            editor.drop(*editor.faces_of("person 0"))
            if not editor.faces_of("late"):
                editor.add("late", record(9))

    second.hook = interfere
    snapshot = snapshot_of(store, second)

    assert_derived_by(second, snapshot)
    assert snapshot.rows_of("late")
    assert not snapshot.rows_of("person 0")


def test_an_interrupted_derivation_is_resumed(store, second, monkeypatch):
    def interrupt(calls):
        if len(calls) > 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(derivation, "_BATCH", 2)
    second.hook = interrupt
    with pytest.raises(KeyboardInterrupt):
        snapshot_of(store, second)
    second.hook, second.described = None, []

    assert_derived_by(second, snapshot_of(store, second))
    assert len(second.described) == 3


def test_a_read_only_gallery_is_derived_in_memory_once(store, path, second, record, read_only):
    deriver = Deriver(store, second, None)
    before = path.read_bytes()
    read_only(store)

    assert_derived_by(second, deriver.snapshot())
    assert deriver.snapshot() is deriver.snapshot()
    assert path.read_bytes() == before

    with closing(Store(path)) as other:
        add(other, [("late", record(9))])
    assert_derived_by(second, deriver.snapshot())
    assert len(second.described) == 6
