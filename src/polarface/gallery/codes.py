"""Codes in memory, which the next snapshot takes over if faces were only added."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray


class CodeTable:
    """Rows of bytes that are written once. Spare rows take no memory until then."""

    def __init__(self, width: int) -> None:
        self._rows = np.zeros((0, width), np.uint8)
        self._filled = 0

    def first(
        self, count: int, fill: Callable[[NDArray[np.uint8], int], None]
    ) -> NDArray[np.uint8]:
        """Return `count` rows, read-only. ``fill(rows, start)`` writes them from `start` on."""
        if count > len(self._rows):
            self._rows = np.zeros((count + count // 4, self._rows.shape[1]), np.uint8)
            self._filled = 0
        if count > self._filled:
            fill(self._rows[:count], self._filled)
            self._filled = count
        rows = self._rows[:count]
        rows.flags.writeable = False
        return rows
