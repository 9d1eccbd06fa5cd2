from contextlib import closing

import numpy as np
import pytest
from stores import Hashing

from polarface.gallery.store import Store
from polarface.imaging.aligned import AlignedFace


@pytest.fixture
def first():
    return Hashing()


@pytest.fixture
def record(first):
    def make(seed, shape=(8, 8), matcher=first):
        grey = np.random.default_rng(seed).random(shape, dtype=np.float32)
        return matcher.record(AlignedFace(grey, framing=(seed, 0.5) if seed % 2 else None))

    return make


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.gallery"


@pytest.fixture
def store(path):
    with closing(Store(path)) as store:
        yield store


@pytest.fixture
def read_only():
    """Make a store's connection refuse writes, as a read-only file does even for root."""

    def refuse(store):
        store._database._connected().execute("PRAGMA query_only = ON")

    return refuse
