"""Comparing faces by the cosine of a network's embeddings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats
from polarface.imaging.aligned import AlignedFace
from polarface.methods.matcher import PREFIX_BYTES, Details, Templates, VectorMatcher


@dataclass(eq=False)
class EmbeddingMatcher(VectorMatcher[Floats]):
    """A matcher for any function from a face to a vector of `size` numbers."""

    id: str
    version: str
    embed: Callable[[AlignedFace], Floats]
    size: int

    suits_yunet = knows_other_days = True

    def __post_init__(self) -> None:
        self.template_type = np.dtype([("embedding", "<f4", self.size)])
        self.code_bytes = PREFIX_BYTES + -(-self.size // 8) * 8  # codes are compared as words
        self._levels = np.float32(300 * sqrt(self.size / 128))  # 127 is five standard deviations

    def describe(self, face: AlignedFace) -> Floats:
        embedding = np.asarray(self.embed(face), np.float32)
        return embedding / np.linalg.norm(embedding)

    def along(self, direction: Floats) -> Floats | None:
        """Return the output of `embed` that points this way, if that settles its length."""
        return None

    def template(self, description: Floats) -> Templates:
        return np.array([(description,)], self.template_type)

    def code(self, description: Floats) -> NDArray[np.uint8]:
        return self.codes(description[None])[0]

    def codes(self, embeddings: Floats) -> NDArray[np.uint8]:
        """Return each embedding's side of random hyperplanes, and then itself as int8."""
        codes = np.zeros((len(embeddings), self.code_bytes), np.uint8)
        codes[:, :PREFIX_BYTES] = np.packbits(embeddings @ _hyperplanes(self.size) > 0, axis=1)
        self._levels_in(codes)[:] = np.rint(embeddings * self._levels).clip(-127, 127)
        return codes

    def screen_codes(self, probe: Floats, codes: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        # Not a matrix product, for which BLAS would wake its threads.
        cosines = np.vecdot(self._levels_in(codes), probe / self._levels)
        return cosines, cosines

    def cosines(self, probe: Floats, templates: Templates) -> Floats:
        return templates["embedding"] @ probe

    screen = cosines

    def compare(self, probes: Sequence[Floats], templates: Templates) -> Floats:
        return np.stack([self.cosines(probe, templates) for probe in probes])

    def vector(self, description: Floats) -> Floats:
        return description

    def details(self, probe: Floats, template: Templates) -> Details:
        return Details(self.cosines(probe, template).item())

    def _levels_in(self, codes: NDArray[np.uint8]) -> NDArray[np.int8]:
        return codes[:, PREFIX_BYTES : PREFIX_BYTES + self.size].view(np.int8)


@cache
def _hyperplanes(size: int) -> Floats:
    # RandomState, because its stream is the same in every version of NumPy.
    bits = 8 * PREFIX_BYTES
    normals = np.random.RandomState(0).standard_normal((max(bits, size), size))
    return np.linalg.qr(normals).Q[:bits].T.astype(np.float32)
