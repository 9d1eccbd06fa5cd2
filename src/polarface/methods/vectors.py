"""A matcher's vectors, which users may store and compare without the photos."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polarface.arrays import Floats
from polarface.errors import UsageError
from polarface.methods.calibration import PairCalibration

_LENGTH_ERROR = 0.01  # float16 stays well within this


class Vectors(ABC):
    """Makes vectors of length 1, and scores pairs of them."""

    size: int
    version: str
    """Vectors of different versions cannot be compared."""
    calibration: PairCalibration

    @abstractmethod
    def in_templates(self, templates: NDArray[Any]) -> Floats:
        """Return the vector of each of the matcher's templates."""

    @abstractmethod
    def screen(self, vector: Floats, codes: NDArray[np.uint8]) -> Floats:
        """Return the rough cosine with each of the matcher's codes."""

    @abstractmethod
    def compare(self, vectors: Floats, stored: Floats) -> Floats:
        """Return scores of shape (vectors, stored)."""

    def checked(self, vectors: ArrayLike, label: str) -> Floats:
        """Return a user's vector or vectors as rows, or raise if `embed` cannot have made them."""
        wanted = f"vectors of {self.size} numbers and of length 1, as polarface makes them"
        try:
            rows = np.asarray(vectors, np.float32)
        except (TypeError, ValueError) as error:
            raise UsageError(f"{label}: this is no array of numbers. Pass {wanted}.") from error
        if rows.shape in ((0,), (self.size,)):
            rows = rows.reshape(-1, self.size)
        if rows.shape[1:] != (self.size,):
            raise UsageError(f"{label}: its shape is {rows.shape}. Pass {wanted}.")
        lengths = np.linalg.norm(rows, axis=1)
        if len(wrong := lengths[~(abs(lengths - 1) < _LENGTH_ERROR)]):
            raise UsageError(f"{label}: one has a length of {wrong[0]:.3g}. Pass {wanted}.")
        return rows
