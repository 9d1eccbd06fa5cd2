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
    """Turns down the directions that many people share. It leaves a mean length of 1."""
    ages: Floats
    """The direction from adults' mean whitened embedding to children's, and then an offset."""

    @classmethod
    def without_ages(cls, whitening: Floats) -> Self:
        """Return a population that takes anyone for a possible child."""
        return cls(whitening, np.append(np.zeros_like(whitening[0]), np.float32(1)))

    def whitened(self, embedding: Floats) -> tuple[Floats, float]:
        """Return its direction, and its distinctiveness: how much more than usual is left of it."""
        vector = embedding @ self.whitening
        length = np.linalg.norm(vector)
        return vector / length, float(length - 1)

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
