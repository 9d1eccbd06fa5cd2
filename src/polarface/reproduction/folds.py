"""Yale's 11-fold cross-validation: each fold tests one condition of every person."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polarface.matching.subspace import Doubles, Subspace, euclidean_distances, fit_pca

Fit: TypeAlias = Callable[[Doubles, NDArray[np.int_]], Subspace]
Method: TypeAlias = tuple[Doubles, Fit]
"""Each photo as a point, and the way to fit a subspace to the training ones."""


def as_points(images: ArrayLike) -> Doubles:
    """Return pictures as coordinates in their own span, where a fold takes milliseconds to fit.

    Nothing passes from test to training photos: every distance and angle stays as it was.
    """
    return fit_pca(images).project(images)


@dataclass(frozen=True)
class Folds:
    """The person and the fold of each photo."""

    people: NDArray[np.int_]
    folds: NDArray[np.int_]

    def rate(self, method: Method) -> float:
        """Return the percentage of photos that 1-NN names right when their fold is held out."""
        right = sum(self._right(method, fold).sum() for fold in np.unique(self.folds))
        return 100 * float(right) / len(self.people)

    def nested_rate(self, methods: Sequence[Method]) -> float:
        """Like `rate`, with the method for each fold chosen by cross-validating the other folds."""
        names = np.unique(self.folds)
        inner = np.zeros((len(names), len(methods)))
        for first, second in combinations(range(len(names)), 2):  # one fit serves both as outer
            for index, method in enumerate(methods):
                right = self._right(method, names[[first, second]])
                inner[first, index] += right[self.folds == names[second]].sum()
                inner[second, index] += right[self.folds == names[first]].sum()
        chosen = zip(names, inner.argmax(axis=1), strict=True)
        total = sum(self._right(methods[index], fold).sum() for fold, index in chosen)
        return 100 * float(total) / len(self.people)

    def _right(self, method: Method, held_out: ArrayLike) -> NDArray[np.bool_]:
        """Mark the photos of the held-out folds that are named right."""
        points, fit = method
        test = np.isin(self.folds, held_out)
        projected = fit(points[~test], self.people[~test]).project(points)
        nearest = euclidean_distances(projected, projected[~test]).argmin(axis=1)
        return test & (self.people[~test][nearest] == self.people)
