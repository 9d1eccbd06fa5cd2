"""Statistics of many people's embeddings, by which a cosine is judged. They hold no one's own."""

import zlib
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from polarface.arrays import Floats
from polarface.networks import FITTED


@dataclass(frozen=True, eq=False)
class Population:
    whitening: Floats
    """Turns down the directions that many people share."""
    groups: Floats
    """The mean whitened embedding of each group of people whom the network puts close together."""
    ages: Floats
    """The direction from adults' mean whitened embedding to children's, and then an offset."""

    @classmethod
    def without_ages(cls, whitening: Floats, groups: Floats) -> Self:
        """Return a population that takes anyone for a possible child."""
        return cls(whitening, groups, np.append(np.zeros_like(whitening[0]), np.float32(1)))

    def whitened(self, embeddings: Floats) -> Floats:
        vectors = embeddings @ self.whitening
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

    def crowding(self, whitened: Floats) -> float:
        """Return a face's mean cosine with the group that is most like it."""
        return float(self.crowdings(whitened))

    def crowdings(self, whitened: Floats) -> Floats:
        return (self.groups @ whitened.T).max(axis=0)

    def youth(self, whitened: Floats) -> float:
        """Return about 0 for an adult, and 1 or more for a child."""
        return float(self.ages[:-1] @ whitened + self.ages[-1])

    @property
    def version(self) -> str:
        return f"{zlib.crc32(b''.join(part.tobytes() for part in vars(self).values())):08x}"


@cache
def fitted_population() -> Population:
    """Return what tools/fit_fusion.py wrote."""
    with np.load(FITTED / "population.npz") as parts:
        return Population(**parts)
