"""A store treats templates and codes as opaque bytes, so these tests derive them by hashing."""

import hashlib

import numpy as np
import pytest

from polarface.gallery.records import Derivation, make_record
from polarface.gallery.store import Store


@pytest.fixture
def hashing():
    def derivation(version="1", template_bytes=5000, code_bytes=16):
        def derive(crop):
            stream = hashlib.shake_128(version.encode() + crop.tobytes())
            content = stream.digest(template_bytes + code_bytes)
            return content[code_bytes:], content[:code_bytes]

        return Derivation(version, code_bytes, derive)

    return derivation


@pytest.fixture
def record(hashing):
    def make(seed, shape=(8, 8)):
        crop = np.random.default_rng(seed).random(shape, dtype=np.float32)
        return make_record(crop, (seed, 0.5) if seed % 2 else None, hashing())

    return make


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.gallery"


@pytest.fixture
def store(path, hashing):
    store = Store(path, hashing())
    yield store
    store.close()
