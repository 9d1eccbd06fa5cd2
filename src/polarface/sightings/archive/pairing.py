"""Which of two programs' boxes show the same face."""

from collections.abc import Sequence

from polarface.sources.areas import Area

_LEAST_OVERLAP = 0.5  # of the smaller box: programs draw a face's box tightly, or with its hair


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
