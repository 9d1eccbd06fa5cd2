"""Several matchers' templates and codes in one gallery."""

from contextlib import closing

import pytest

from polarface.gallery import store as store_module
from polarface.gallery.store import Store


@pytest.fixture
def second(store, hashing, record):
    store.add((f"person {seed}", record(seed)) for seed in range(5))
    return hashing("second-1", template_bytes=900, code_bytes=40)


def counting(derivation, action=lambda calls: None):
    calls = []

    def derive(face):
        calls.append(face)
        action(calls)
        return derivation.derive(face)

    return derivation._replace(derive=derive), calls


def assert_derived_by(derivation, snapshot):
    rows = range(len(snapshot))
    held = zip(snapshot.entries(rows), snapshot.codes, strict=True)
    assert [(entry.template, code.tobytes()) for entry, code in held] == [
        derivation.derive(face) for face in snapshot.faces(rows)
    ]


def test_each_matcher_derives_each_face_once(store, path, first, second, record):
    (one, by_first), (other, by_second) = counting(first), counting(second)

    for seed, enrolled_with in (5, first), (6, second):
        store.add([(f"person {seed}", record(seed, derivation=enrolled_with))])
        with closing(Store(path)) as reopened:
            assert_derived_by(first, reopened.snapshot(one))
            assert_derived_by(second, reopened.snapshot(other))
        with store.editing() as editor:
            editor.drop(*editor.faces_of(f"person {seed - 4}"))

    assert (len(by_first), len(by_second)) == (1, 6)
    store.check()


def test_a_new_version_of_a_matcher_takes_the_old_ones_place(store, path, hashing, second):
    store.snapshot(second)
    size = path.stat().st_size

    for version in range(2, 6):
        newer = hashing(f"first-{version}")
        assert_derived_by(newer, store.snapshot(newer))

    assert path.stat().st_size == size
    assert_derived_by(second, store.snapshot(second._replace(derive=None)))


def test_others_may_change_the_gallery_while_it_is_derived(store, path, second, record):
    def interfere(calls):
        with closing(Store(path)) as other, other.editing() as editor:
            editor.drop(*editor.faces_of("person 0"))
            if not editor.faces_of("late"):
                editor.add("late", record(9))

    snapshot = store.snapshot(counting(second, interfere)[0])

    assert_derived_by(second, snapshot)
    assert snapshot.rows_of("late")
    assert not snapshot.rows_of("person 0")


def test_an_interrupted_derivation_is_resumed(store, second, monkeypatch):
    def interrupt(calls):
        if len(calls) > 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(store_module, "_DERIVED_AT_ONCE", 2)
    with pytest.raises(KeyboardInterrupt):
        store.snapshot(counting(second, interrupt)[0])
    resumed, calls = counting(second)

    assert_derived_by(second, store.snapshot(resumed))
    assert len(calls) == 3


def test_a_read_only_gallery_is_derived_in_memory_once(store, path, second, record, read_only):
    counted, calls = counting(second)
    before = path.read_bytes()
    read_only(store)

    assert_derived_by(second, store.snapshot(counted))
    assert store.snapshot(counted) is store.snapshot(counted)
    assert path.read_bytes() == before

    with closing(Store(path)) as other:
        other.add([("late", record(9))])
    assert_derived_by(second, store.snapshot(counted))
    assert len(calls) == 6
