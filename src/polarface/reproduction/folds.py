"""Yale's 11-fold cross-validation: each fold tests one condition of every person."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polarface.matching.subspace import Doubles, Subspace, euclidean_distances, fit_pca

type Fit = Callable[[Doubles, NDArray[np.int_]], Subspace]
type Method = tuple[Doubles, Fit]
"""Each photo as a point, and the way to fit a subspace to the training ones."""


def as_points(images: ArrayLike) -> Doubles:
    """Return pictures as coordinates in their own span, where a fold takes milliseconds to fit.

    Every distance and angle stays as it was, so no information leaks from the test photos.
    """
    return fit_pca(images).project(images)


@dataclass(frozen=True)
class Folds:
    """The person and the fold of each photo."""

    people: NDArray[np.int_]
    folds: NDArray[np.int_]

    def rate(self, method: Method) -> float:
        """Return the percentage of photos that 1-NN names right when their fold is held out."""
        return 100 * float(self.hits(method).mean())

    def nested_rate(self, methods: Sequence[Method]) -> float:
        """Like `rate`, with the method for each fold chosen by cross-validating the other folds."""
        return 100 * float(self.nested_hits(methods).mean())

    def hits(self, method: Method) -> NDArray[np.bool_]:
        """Mark the photos that `rate` counts."""
        return np.any([self._right(method, fold) for fold in np.unique(self.folds)], axis=0)

    def nested_hits(self, methods: Sequence[Method]) -> NDArray[np.bool_]:
        """Mark the photos that `nested_rate` counts."""
        names = np.unique(self.folds)
        inner = np.zeros((len(names), len(methods)))
        # A fit without two folds validates each of them for the other.
        for first, second in combinations(range(len(names)), 2):
            for index, method in enumerate(methods):
                right = self._right(method, names[[first, second]])
                inner[first, index] += right[self.folds == names[second]].sum()
                inner[second, index] += right[self.folds == names[first]].sum()
        chosen = zip(names, inner.argmax(axis=1).tolist(), strict=True)
        return np.any([self._right(methods[index], fold) for fold, index in chosen], axis=0)

    def _right(self, method: Method, held_out: ArrayLike) -> NDArray[np.bool_]:
        """Mark the photos of the held-out folds that are named right."""
        points, fit = method
        test = np.isin(self.folds, held_out)
        projected = fit(points[~test], self.people[~test]).project(points)
        nearest = euclidean_distances(projected, projected[~test]).argmin(axis=1)
        return test & (self.people[~test][nearest] == self.people)
