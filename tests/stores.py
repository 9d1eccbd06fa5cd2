"""Filling a store without running a network."""

import hashlib

import numpy as np

from polarface.gallery.pictures import as_stored
from polarface.gallery.records import Derived, record_of
from polarface.methods.elastic.calibration import ElasticCalibration
from polarface.methods.matcher import StagedMatcher
from polarface.search.derivation import Deriver, derivation_of


class Hashing(StagedMatcher):
    """A store treats templates and codes as opaque bytes, so this derives them by hashing."""

    compare = screen = None
    calibration = ElasticCalibration()

    def __init__(self, id="first", version="1", template_bytes=5000, code_bytes=16, hook=None):
        self.id, self.version, self.code_bytes = id, version, code_bytes
        self.template_type = np.dtype([("bytes", "u1", template_bytes)])
        self.template_bytes, self.hook, self.described = template_bytes, hook, []

    def describe(self, face):
        self.described.append(face)
        if self.hook:
            self.hook(self.described)
        return self.derive(face)

    def derive(self, face):
        stream = hashlib.shake_128(f"{self.id}-{self.version}".encode() + face.grey.tobytes())
        content = stream.digest(self.template_bytes + self.code_bytes)
        return content[self.code_bytes :], content[: self.code_bytes]

    def template(self, description):
        return np.frombuffer(description[0], np.uint8)

    def code(self, description):
        return np.frombuffer(description[1], np.uint8)

    def record(self, face):
        return record_of(face, Derived(derivation_of(self).id, *self.derive(as_stored(face))))


def add(store, records):
    """Add (name, record) pairs in one transaction, passing over faces that are held already."""
    store.create()
    with store.editing() as editor:
        for name, record in records:
            if editor.face_with(record.digest) is None:
                editor.add(name, record)


def snapshot_of(store, matcher):
    return Deriver(store, matcher, workers=None).snapshot()
