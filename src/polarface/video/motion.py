"""Whether a frame needs to be searched for faces. Most of a door camera's show nothing new."""

from math import inf

import numpy as np

from polarface.arrays import Floats
from polarface.detection.pyramid import power_of_two
from polarface.sources.reading import Photo

_CELLS = 100
"""At least this many along the frame, so that the smallest face covers several."""
_LEAST_CHANGE = 0.08
"""In a cell's log brightness, so that a dark face counts as much as a lit one."""
_BLACK = 8 / 255
_LONGEST_REST = 1.0  # seconds


class MotionDetector:
    def __init__(self) -> None:
        self._cells: Floats = np.empty(0, np.float32)
        self._time = -inf

    def has_changed(self, photo: Photo, time: float) -> bool:
        """Say whether the frame differs from the last one that did, or that one is old."""
        cells = np.log(photo.grey(power_of_two(max(photo.size) / _CELLS)) + np.float32(_BLACK))
        is_comparable = cells.shape == self._cells.shape and time - self._time < _LONGEST_REST
        if is_comparable and np.abs(cells - self._cells).max() < _LEAST_CHANGE:
            return False
        self._cells, self._time = cells, time
        return True
