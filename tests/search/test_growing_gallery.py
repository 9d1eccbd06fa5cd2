import hashlib

import numpy as np
import pytest
import stores

from polarface.gallery.records import Derivation, Derived, Record
from polarface.gallery.store import Store

DERIVATION = Derivation("made", "1", 16)


def code_of(number):
    return hashlib.sha256(str(number).encode()).digest()[:16]


def add(store, numbers):
    stores.add(
        store,
        (
            (
                str(n),
                Record(2 * code_of(n), b"", None, None, Derived(DERIVATION.id, b"", code_of(n))),
            )
            for n in numbers
        ),
    )


def drop(store, number):
    with store.editing() as editor:
        editor.drop(*editor.faces_of(str(number)))


def checked_codes(store):
    snapshot = store.snapshot(DERIVATION)
    expected = [code_of(entry.name) for entry in snapshot.entries(range(len(snapshot)))]
    assert snapshot.codes.tobytes() == b"".join(expected)
    assert snapshot.code_prefixes(8).tobytes() == b"".join(code[:8] for code in expected)
    return snapshot.codes


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "people.gallery")
    add(store, range(500))
    yield store
    store.close()


def test_added_faces_join_the_codes_in_memory(store):
    before = checked_codes(store)
    add(store, range(500, 510))
    add(store, range(510, 520))
    assert np.shares_memory(checked_codes(store), before)
    add(store, range(520, 900))
    assert len(checked_codes(store)) == 900
    assert before.tobytes() == b"".join(map(code_of, range(500)))


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_removal_between_additions_is_seen(store, tmp_path, elsewhere):
    before = checked_codes(store)
    other = Store(tmp_path / "people.gallery")
    add(store, [500])
    drop(other if elsewhere else store, 3)
    add(store, [501])
    other.close()
    assert len(checked_codes(store)) == 501
    assert before[3].tobytes() == code_of(3)


def test_an_addition_that_is_rolled_back_is_not_seen(store):
    checked_codes(store)
    with pytest.raises(ZeroDivisionError):
        add(store, (1000 // n for n in (1, 0)))
    add(store, [500])
    assert len(checked_codes(store)) == 501
