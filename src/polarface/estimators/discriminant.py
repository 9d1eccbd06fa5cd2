"""The polar paper's classifiers: the nearest neighbour after LDA or null-space LDA."""

from abc import abstractmethod

from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin

from polarface.arrays import Floats
from polarface.estimators.base import ImageClassifier, Scores
from polarface.matching.subspace import Doubles, Subspace, euclidean_distances, fit_lda, fit_nlda


class _NearestInSubspace(TransformerMixin, ImageClassifier):  # type: ignore[misc]
    def transform(self, X: ArrayLike) -> Doubles:
        """Return the pictures' coordinates along the discriminants."""
        images = self._images(X)
        return self.subspace_.project(images)

    def _learn(self, images: Floats) -> None:
        self.subspace_ = self._fit_subspace(images)
        self.points_ = self.subspace_.project(images)

    def _scores(self, images: Floats) -> Scores:
        distances = euclidean_distances(self.subspace_.project(images), self.points_)
        return self._best_of_each_class(-distances)

    @abstractmethod
    def _fit_subspace(self, images: Floats) -> Subspace: ...


class LDAClassifier(_NearestInSubspace):
    """1-NN among Fisher's discriminants of `n_components` principal components. See `fit_lda`."""

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def _fit_subspace(self, images: Floats) -> Subspace:
        return fit_lda(images, self.labels_, self.n_components)


class NullSpaceLDAClassifier(_NearestInSubspace):
    """1-NN in the null space of the within-class scatter. See `fit_nlda`."""

    def _fit_subspace(self, images: Floats) -> Subspace:
        return fit_nlda(images, self.labels_)
