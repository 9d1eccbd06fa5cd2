"""A matcher's vector in `SIZE` bytes, with about the same inner products (feature hashing).

A change of the gallery reads every face's, so they must be small.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats

type Sketches = NDArray[np.int8]

SIZE = 512
_KEPT = 128  # the first numbers say the most, so nothing is added to them
_LEVELS = np.float32(254)  # hardly any number of a vector of length 1 is above a half


def sketch(vector: Floats) -> Sketches:
    """Fold the vector into `SIZE` numbers. Random signs make the cross terms cancel on average."""
    unit = vector / np.linalg.norm(vector)
    places = np.arange(len(unit))
    places[_KEPT:] = _KEPT + places[: len(places[_KEPT:])] % (SIZE - _KEPT)
    folded = np.bincount(places, unit * _signs(len(unit)), SIZE)
    return np.rint(folded * _LEVELS).clip(-127, 127).astype(np.int8)


def start_of(sketch: Sketches) -> Floats:
    """Return the vector's first numbers, at another scale."""
    return (sketch[:_KEPT] * _signs(_KEPT)).astype(np.float32)


def products(sketches: Sketches, others: Sketches) -> Floats:
    """Return the inner products, of shape (sketches, others)."""
    return sketches.astype(np.float32) @ others.T.astype(np.float32) / _LEVELS**2


@cache
def _signs(count: int) -> NDArray[np.int64]:
    # RandomState, because its stream is the same in every version of NumPy.
    return np.random.RandomState(0).choice([-1, 1], count)
