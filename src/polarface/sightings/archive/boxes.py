"""Boxes as shares of a picture, and EXIF's eight orientations."""

from collections.abc import Sequence
from typing import NamedTuple, Self

_LEAST_OVERLAP = 0.5  # of the smaller box: programs draw a face's box tightly, or with its hair


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, box: Sequence[int], size: tuple[int, int]) -> Self:
        (x, y, width, height), (across, down) = map(float, box), size
        return cls(x / across, y / down, (x + width) / across, (y + height) / down)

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


def inverse(orientation: int) -> int:
    return {6: 8, 8: 6}.get(orientation, orientation)


def turned(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    """Return the upright size of a stored one, or the stored size of an upright one."""
    return (size[1], size[0]) if orientation > 4 else size


def pair_up(areas: Sequence[Area], others: Sequence[Area]) -> dict[int, int]:
    """Return, for each area that shows the same face as one of the others, that one's place."""
    fits = [
        (shared / (area.size + other.size - shared), place, other_place)
        for place, area in enumerate(areas)
        for other_place, other in enumerate(others)
        if (shared := area.shared_with(other)) > _LEAST_OVERLAP * min(area.size, other.size)
        and max(area.size, other.size) < 10 * shared  # not a small face within a large region
    ]
    pairs: dict[int, int] = {}
    for _, place, other_place in sorted(fits, reverse=True):
        if place not in pairs and other_place not in pairs.values():
            pairs[place] = other_place
    return pairs
