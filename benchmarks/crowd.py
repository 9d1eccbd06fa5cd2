"""Galleries of up to a million faces: the real strangers, filled up with rendered ones.

Rendering a million heads would take hours. Each filler is four horizontal strips of the templates
of four different rendered faces, and has no picture, so these galleries are only for searching.
"""

import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from polarface.detection.faces import find_faces
from polarface.methods.templates import CODE_ORDER, TEMPLATE
from polarface.recognizer.preparing import DERIVATION
from polarface.search.search import METHOD_VERSION, derive
from searching import records
from sets import WORK, Sets

from polarface.gallery.records import Record
from polarface.gallery.store import Store
from polarface.imaging.rendering import render_photo
from polarface.sources.reading import Photo

RENDERED = 1000
BATCH = 10_000
SHAPE_STRIPS = np.repeat(range(4), (24, 16, 16, 24))
"""The strip of each shape block. A code has two bytes for each of them."""


def crowd(size: int, sets: Sets) -> Path:
    """Return a gallery of `size` faces that includes the people of `crops` and `caltech`."""
    path = WORK / f"crowd-{METHOD_VERSION}-{size}.gallery"
    store = Store(path, DERIVATION)
    if not store.exists():
        real = records(sets["crops"].gallery, True) + records(sets["caltech"].gallery, False)
        store.add((real + records(sets.strangers(), True))[:size])
    while (held := len(store.snapshot())) < size:
        store.add(_fillers(held, min(BATCH, size - held)))
    store.close()
    return path


def _fillers(first: int, count: int) -> Iterator[tuple[str, Record]]:
    templates, codes = _rendered()
    donors = np.random.default_rng(first).integers(len(codes), size=(count, 4))
    mixed = templates[donors[:, 0]]
    for band, strips in ("shape", SHAPE_STRIPS), ("texture", np.repeat(range(4), 14)):
        mixed[band] = templates[band][donors[:, strips], np.arange(len(strips))]
    code_strips = np.repeat(SHAPE_STRIPS[CODE_ORDER], 2)
    mixed_codes = codes[donors[:, code_strips], np.arange(len(code_strips))]
    for number, (template, code) in enumerate(zip(mixed, mixed_codes, strict=True), first):
        name = f"rendered-{number}"
        digest = hashlib.sha256(name.encode()).digest()
        yield name, Record(digest, b"", None, template.tobytes(), code.tobytes())


@cache
def _rendered() -> tuple[np.ndarray, np.ndarray]:
    photos = (render_photo(n, seed=1, light=(0, 15), size=(200, 240)) for n in range(RENDERED))
    faces = (face for photo in photos for face in find_faces(Photo(photo), cropped=True))
    templates, codes = zip(*(derive(face.crop) for face in faces), strict=True)
    return (
        np.frombuffer(b"".join(templates), TEMPLATE),
        np.frombuffer(b"".join(codes), np.uint8).reshape(len(codes), -1),
    )
