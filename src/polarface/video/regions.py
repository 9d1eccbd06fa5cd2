"""Rectangles in a picture, as shares of its width and height."""

from collections.abc import Sequence
from math import ceil, floor
from numbers import Real
from typing import NamedTuple, Self

from polarface.errors import Message, UsageError


class Region(NamedTuple):
    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1

    @classmethod
    def of_box(cls, box: Sequence[float], size: tuple[int, int] = (1, 1)) -> Self:
        """From (x, y, width, height) in a picture of this size."""
        (x, y, width, height), (across, down) = box, size
        return cls(x / across, y / down, (x + width) / across, (y + height) / down)

    def join(self, other: Region | None) -> Region:
        """Return the least region that holds both."""
        other = other or self
        return Region(
            *map(min, self[:2], other[:2], strict=True),
            *map(max, self[2:], other[2:], strict=True),
        )

    def overlaps(self, other: Region) -> bool:
        is_across = self.left < other.right and other.left < self.right
        return is_across and self.top < other.bottom and other.top < self.bottom

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def slices(self, size: tuple[int, int], margin: int = 0) -> tuple[slice, slice]:
        """Return the rows and columns that it touches, and `margin` more on each side."""

        def span(low: float, high: float, side: int) -> slice:
            return slice(max(floor(low * side) - margin, 0), min(ceil(high * side) + margin, side))

        return span(self.top, self.bottom, size[1]), span(self.left, self.right, size[0])


WHOLE = Region()


def checked_area(area: object) -> Region:
    """Return the region of a user's (x, y, width, height), or the whole picture for None."""
    if area is None:
        return WHOLE
    if isinstance(area, Sequence) and len(area) == 4 and all(isinstance(x, Real) for x in area):
        left, top, right, bottom = region = Region.of_box(area)
        if 0 <= left < right < 1.001 and 0 <= top < bottom < 1.001:  # 0.7 + 0.3 may exceed 1
            return region
    raise UsageError(
        Message(
            "{area} is x, y, width and height, as shares of the picture from its top left corner, "
            "and must lie within it. The right half is [0.5, 0, 0.5, 1]."
        )
    )
