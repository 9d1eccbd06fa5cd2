"""The faces of a gallery that are worth correlating with a probe."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from polarface.gallery.snapshot import Entry, Snapshot
from polarface.methods.looks import Look
from polarface.methods.templates import CENTRE_BYTES, code_of, shape_likeness
from polarface.search.lineup import Lineup, templates_of

WHOLE = 256
"""Up to this many faces, all of them are correlated."""
GLANCE = 40
ONE_IN = 100
"""A second look takes one face in this many by its code, and `WHOLE` of those by their shape."""

_whole: WeakKeyDictionary[Snapshot, Lineup] = WeakKeyDictionary()
_centres: WeakKeyDictionary[Snapshot, NDArray[np.uint8]] = WeakKeyDictionary()


def lineups(snapshot: Snapshot, look: Look) -> Iterator[Lineup]:
    """Yield the faces for a first look, and then those for a second."""
    if len(snapshot) <= WHOLE:
        if snapshot not in _whole:
            _whole[snapshot] = Lineup(snapshot.entries(range(len(snapshot))))
        yield from [_whole[snapshot]] * 2
        return
    if snapshot not in _centres:
        _centres[snapshot] = np.ascontiguousarray(snapshot.codes[:, :CENTRE_BYTES])
    code = code_of(look)
    yield Lineup(snapshot.entries(nearest(_centres[snapshot], code[:CENTRE_BYTES], GLANCE)))
    count = max(WHOLE, len(snapshot) // ONE_IN)
    yield Lineup(_nearest_in_shape(snapshot, nearest(snapshot.codes, code, count), look))


def _nearest_in_shape(snapshot: Snapshot, rows: list[int], look: Look) -> list[Entry]:
    if len(rows) > WHOLE:
        parts = (rows[start : start + WHOLE] for start in range(0, len(rows), WHOLE))
        shapes = [shape_likeness(look, templates_of(snapshot.entries(part))) for part in parts]
        rows = [rows[index] for index in sorted(np.argsort(-np.concatenate(shapes))[:WHOLE])]
    return snapshot.entries(rows)


def nearest(codes: NDArray[np.uint8], code: NDArray[np.uint8], count: int) -> list[int]:
    """Return the rows of the `count` codes nearest to `code` by Hamming distance, in row order."""
    import faiss  # slow to import, and small galleries never need it

    # One query uses one thread. The others would only spin, and slow all that follows sevenfold.
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        _, rows = faiss.knn_hamming(code[None], codes, count)
    finally:
        faiss.omp_set_num_threads(threads)
    return sorted(rows[0].tolist())
