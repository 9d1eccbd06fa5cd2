"""A store treats templates and codes as opaque bytes, so these tests derive them by hashing."""

import hashlib
from contextlib import closing

import numpy as np
import pytest

from polarface.gallery.records import Derivation, make_record
from polarface.gallery.store import Store
from polarface.imaging.aligned import AlignedFace


@pytest.fixture
def hashing():
    def derivation(name="first-1", template_bytes=5000, code_bytes=16):
        def derive(face):
            stream = hashlib.shake_128(name.encode() + face.grey.tobytes())
            content = stream.digest(template_bytes + code_bytes)
            return content[code_bytes:], content[:code_bytes]

        return Derivation(name, code_bytes, derive)

    return derivation


@pytest.fixture
def first(hashing):
    return hashing()


@pytest.fixture
def record(first):
    def make(seed, shape=(8, 8), derivation=first):
        grey = np.random.default_rng(seed).random(shape, dtype=np.float32)
        return make_record(AlignedFace(grey, framing=(seed, 0.5) if seed % 2 else None), derivation)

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
