"""The papers' classifiers, as distances from one stored crop to each of a gallery's."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats, Grey
from polarface.imaging.equalise import equalise_histogram
from polarface.imaging.polar import to_polar
from polarface.imaging.pose import CROP, Window, sample
from polarface.imaging.symmetry import compensate_symmetry
from polarface.matching.local import PAPER_GRID, correlate_parts, split_blocks
from polarface.matching.subspace import Doubles, Subspace, euclidean_distances

People: TypeAlias = NDArray[np.intp]
Distances: TypeAlias = Callable[[Floats], Floats | Doubles]
"""From one described face to its distance from each enrolled one."""

_BLOCKS_WINDOW = Window(32, 32, 16)
# The widest disc that a stored crop holds, 1.4 eye distances. Finer sampling named no more faces.
_RADIUS, _RAYS = 28, 120
_POLAR_WINDOW = Window(2 * _RADIUS + 3, 2 * _RADIUS + 3, 20)


def as_blocks(crop: Grey) -> Floats:
    """Describe a face as the local-correlation paper does: 32 × 32 pixels, in 64 blocks."""
    return split_blocks(sample(crop, CROP.pose, _BLOCKS_WINDOW), PAPER_GRID)


def as_polar(crop: Grey) -> Floats:
    """Describe a face as the polar paper does: polar, compensated by symmetry, and equalised."""
    face = sample(crop, CROP.pose, _POLAR_WINDOW)
    polar = to_polar(face, _POLAR_WINDOW.pose.pole, _RADIUS, rays=_RAYS)
    return equalise_histogram(compensate_symmetry(polar))


def fit_correlation(faces: Floats, people: People) -> Distances:
    """Return 1 less the local correlation, which learns nothing from `people`."""
    return lambda probe: 1 - correlate_parts(probe[None], faces)[0]


def fit_discriminant(
    fit: Callable[[Floats, People], Subspace], faces: Floats, people: People
) -> Distances:
    """Return the Euclidean distance in the subspace that `fit` finds."""
    subspace = fit(faces, people)
    points = subspace.project(faces)
    return lambda probe: euclidean_distances(subspace.project(probe[None]), points)[0]
