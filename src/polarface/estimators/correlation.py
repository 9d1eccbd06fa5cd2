"""The classifiers that compare pictures by correlation, and their PCA baselines."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from polarface.arrays import Floats
from polarface.estimators.base import ImageClassifier, Scores, Shape
from polarface.locating.scale import SCALES, estimate_scale, scale_correlations
from polarface.matching.local import Grid, correlate_parts, cosine_similarities, local_correlations
from polarface.matching.modular import COMPONENTS, fit_modular_pca, weight_distances
from polarface.matching.subspace import class_means

_BLOCK_SIDE = 4  # pixels: the local-correlation paper's best


class CosineClassifier(ImageClassifier):
    """The training picture at the smallest angle, each taken whole."""

    def _learn(self, images: Floats) -> None:
        self.images_ = images.copy()

    def _scores(self, images: Floats) -> Scores:
        return self._best_of_each_class(cosine_similarities(images, self.images_))


class LocalCorrelationClassifier(ImageClassifier):
    """The training picture with the highest local correlation.

    `blocks` is the grid, (rows, columns). By default its blocks are about 4 × 4 pixels.
    """

    def __init__(self, blocks: Grid | None = None, image_shape: Shape | None = None) -> None:
        self.blocks = blocks
        self.image_shape = image_shape

    def _learn(self, images: Floats) -> None:
        rows, columns = (max(side // _BLOCK_SIDE, 1) for side in self.image_shape_)
        self.blocks_ = (rows, columns) if self.blocks is None else self.blocks
        local_correlations(images[:1], images[:1], self.blocks_)  # a bad grid fails now, in `fit`
        self.images_ = images.copy()

    def _scores(self, images: Floats) -> Scores:
        return self._best_of_each_class(local_correlations(images, self.images_, self.blocks_))


class ModularPCAClassifier(ImageClassifier):
    """PCA weights of each block of a grid; with the default of one block, plain PCA.

    `rule="distance"` takes the class with the nearest mean weights (Gottumukkal and Asari);
    `rule="correlation"`, the training picture whose weights have the highest local correlation.
    """

    def __init__(
        self,
        blocks: Grid = (1, 1),
        n_components: int = COMPONENTS,
        rule: Literal["distance", "correlation"] = "distance",
        image_shape: Shape | None = None,
    ) -> None:
        self.blocks = blocks
        self.n_components = n_components
        self.rule = rule
        self.image_shape = image_shape

    def _learn(self, images: Floats) -> None:
        if self.rule not in ("distance", "correlation"):
            raise ValueError(f"rule must be 'distance' or 'correlation', not {self.rule!r}.")
        self.basis_ = fit_modular_pca(images, self.blocks, self.n_components)
        self.weights_ = self.basis_.weights(images)

    def _scores(self, images: Floats) -> Scores:
        weights = self.basis_.weights(images)
        if self.rule == "distance":
            return -weight_distances(weights, class_means(self.weights_, self.labels_))
        return self._best_of_each_class(correlate_parts(weights, self.weights_))


class ScaleSearchClassifier(ImageClassifier):
    """Algorithm 2 on polar images: the class whose mean correlates best at any of `scales`.

    The means keep their first `rings` rings, by default as many as the largest scale leaves
    inside the image. `scales` defaults to the paper's 0.5 to 1.5.
    """

    def __init__(
        self,
        scales: ArrayLike | None = None,
        rings: int | None = None,
        image_shape: Shape | None = None,
    ) -> None:
        self.scales = scales
        self.rings = rings
        self.image_shape = image_shape

    def predict_scale(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return each face's size against the training faces of its predicted class."""
        return estimate_scale(self._images(X), self.means_, self.scales_)[1]

    def _learn(self, images: Floats) -> None:
        self.scales_ = SCALES if self.scales is None else np.asarray(self.scales, np.float64)
        rings = self.rings or max(int(images.shape[1] / self.scales_.max(initial=1)), 1)
        self.means_ = class_means(images[:, :rings], self.labels_)

    def _scores(self, images: Floats) -> Scores:
        return scale_correlations(images, self.means_, self.scales_).max(axis=-1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on its checks' two features, correlation is ±1
        return tags
