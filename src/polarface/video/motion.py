"""Where a frame needs to be searched for faces. Most of a door camera's show nothing new."""

from math import inf
from typing import NamedTuple

import numpy as np
lazy import cv2

from polarface.arrays import Floats
from polarface.sources.areas import Area
from polarface.sources.frames import Picture

_CELLS = 100
"""At least this many along the frame, so that the smallest face covers several."""
_LEAST_CHANGE = 0.08
"""In a cell's log brightness, so that a dark face counts as much as a lit one."""
_BLACK = 8 / 255
_SECOND_LOOK = 1.0
"""Seconds after which what changed is searched again: a face may have stopped there, unseen."""
_LONGEST_REST = 30.0
"""Seconds between two searches of the whole area."""


class Motion(NamedTuple):
    changed: Area | None
    to_search: Area | None


class MotionDetector:
    def __init__(self, area: Area) -> None:
        self._area = area
        self.reset()

    def reset(self) -> None:
        """Take all of the next frame as changed."""
        self._cells: Floats = np.empty(0, np.float32)
        self._recent: Area | None = None
        self._second_look = self._full_search = -inf

    def compare(self, picture: Picture, time: float) -> Motion:
        changed = to_search = self._changed(np.log(picture.thumbnail(_CELLS) + np.float32(_BLACK)))
        if self._recent and time >= self._second_look:
            to_search, self._recent = self._recent.join(changed), None
        if changed:
            if self._recent is None:
                self._second_look = time + _SECOND_LOOK
            self._recent = changed.join(self._recent)
        if time >= self._full_search:
            to_search, self._full_search = self._area, time + _LONGEST_REST
        return Motion(changed, to_search)

    def _changed(self, cells: Floats) -> Area | None:
        """Compare each cell with how it was when it last changed, so that slow changes add up."""
        if cells.shape != self._cells.shape:
            self._cells = cells
            return self._area
        size = cells.shape[1], cells.shape[0]
        rows, columns = area = self._area.slices(size)
        differs = np.abs(cells[area] - self._cells[area]) >= _LEAST_CHANGE
        x, y, width, height = cv2.boundingRect(differs.view(np.uint8))
        if not width:
            return None
        x, y = x + columns.start, y + rows.start
        self._cells[y : y + height, x : x + width] = cells[y : y + height, x : x + width]
        return Area.of_box((x, y, width, height), size)
