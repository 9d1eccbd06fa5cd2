"""Rectangles in a picture, as shares of its width and height, and EXIF's eight orientations."""

from collections.abc import Sequence
from math import ceil, floor
from numbers import Real
from typing import NamedTuple, Self

from polarface.errors import Message, UsageError


class Area(NamedTuple):
    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1

    @classmethod
    def of_box(cls, box: Sequence[float], size: tuple[int, int] = (1, 1)) -> Self:
        """From (x, y, width, height) in a picture of this size."""
        (x, y, width, height), (across, down) = map(float, box), size
        return cls(x / across, y / down, (x + width) / across, (y + height) / down)

    def join(self, other: Area | None) -> Area:
        """Return the least area that holds both."""
        other = other or self
        return Area(
            *map(min, self[:2], other[:2], strict=True),
            *map(max, self[2:], other[2:], strict=True),
        )

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def slices(self, size: tuple[int, int], margin: int = 0) -> tuple[slice, slice]:
        """Return the rows and columns that it touches, and `margin` more on each side."""

        def span(low: float, high: float, side: int) -> slice:
            return slice(max(floor(low * side) - margin, 0), min(ceil(high * side) + margin, side))

        return span(self.top, self.bottom, size[1]), span(self.left, self.right, size[0])

    def box(self, size: tuple[int, int]) -> tuple[int, int, int, int]:
        """Return (x, y, width, height) in pixels, as far as the picture goes."""
        shares = (min(max(share, 0), 1) for share in self)
        left, top, right, bottom = (round(a * b) for a, b in zip(shares, 2 * size, strict=True))
        return left, top, right - left, bottom - top

    @property
    def size(self) -> float:
        return max(self.right - self.left, 0) * max(self.bottom - self.top, 0)

    def upright(self, orientation: int) -> Area:
        """Return where an area of the stored picture lies once that is turned upright."""
        left, top, right, bottom = self
        if orientation > 4:
            left, top, right, bottom = top, left, bottom, right
        if orientation in (2, 3, 6, 7):
            left, right = 1 - right, 1 - left
        if orientation in (3, 4, 7, 8):
            top, bottom = 1 - bottom, 1 - top
        return Area(left, top, right, bottom)

    def stored(self, orientation: int) -> Area:
        """The inverse of `upright`."""
        return self.upright(inverse(orientation))

    def shared_with(self, other: Area) -> float:
        corners = (
            *map(max, self[:2], other[:2], strict=True),
            *map(min, self[2:], other[2:], strict=True),
        )
        return Area(*corners).size


WHOLE = Area()


def inverse(orientation: int) -> int:
    return {6: 8, 8: 6}.get(orientation, orientation)


def turned(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    """Return the upright size of a stored one, or the stored size of an upright one."""
    return (size[1], size[0]) if orientation > 4 else size


def checked_area(area: object) -> Area:
    """Return the area of a user's (x, y, width, height), or the whole picture for None."""
    if area is None:
        return WHOLE
    if isinstance(area, Sequence) and len(area) == 4 and all(isinstance(x, Real) for x in area):
        left, top, right, bottom = checked = Area.of_box(area)
        if 0 <= left < right < 1.001 and 0 <= top < bottom < 1.001:  # 0.7 + 0.3 may exceed 1
            return checked
    raise UsageError(
        Message(
            "{area} is x, y, width and height, as shares of the picture from its top left corner, "
            "and must lie within it. The right half is [0.5, 0, 0.5, 1]."
        )
    )
