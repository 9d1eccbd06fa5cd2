"""What a search holds in memory of each face."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats
from polarface.methods import sface
from polarface.methods.matcher import PREFIX_BYTES

_SHAPE_BYTES = 64
"""The start of the elastic code, which covers the middle of the face."""
CODE = np.dtype(
    [("hash", "u1", PREFIX_BYTES), ("embedding", "i1", sface.SIZE), ("shape", "u1", _SHAPE_BYTES)]
)
_LEVELS = 300
"""Embeddings of length 1 are stored as int8 at this scale. Hardly any value is above 0.4."""


def make_codes(embeddings: Floats, elastic_codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return the codes of faces, of shape (faces, bytes)."""
    codes = np.empty(len(embeddings), CODE)
    codes["hash"] = np.packbits(embeddings @ _hyperplanes() > 0, axis=1)
    codes["embedding"] = np.rint(embeddings * _LEVELS).clip(-127, 127)
    codes["shape"] = elastic_codes[:, :_SHAPE_BYTES]
    return codes[:, None].view(np.uint8)


def compare_codes(
    embedding: Floats, elastic_code: NDArray[np.uint8], codes: NDArray[np.uint8]
) -> tuple[Floats, Floats]:
    """Return one face's cosine with each code, and the share of the shape's bits that agree."""
    fields = codes.view(CODE)[:, 0]
    differing = fields["shape"].view(np.uint64) ^ elastic_code[:_SHAPE_BYTES].view(np.uint64)
    shape = 1 - np.bitwise_count(differing).sum(axis=1, dtype=np.float32) / (8 * _SHAPE_BYTES)
    # Not a matrix product, for which BLAS would wake its threads.
    return np.vecdot(fields["embedding"], embedding / np.float32(_LEVELS)), shape


@cache
def _hyperplanes() -> Floats:
    # RandomState, because its stream is the same in every version of NumPy.
    normals = np.random.RandomState(0).standard_normal((8 * PREFIX_BYTES, sface.SIZE))
    return np.linalg.qr(normals).Q.T.astype(np.float32)
