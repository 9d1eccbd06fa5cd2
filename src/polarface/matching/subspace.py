"""Linear subspaces of faces: PCA, LDA and null-space LDA, and the nearest neighbour in them.

Samples are stacked along the first axis and may be pictures or flat rows. With fewer samples
than pixels all work is done in the span of the samples, so no pixels × pixels matrix is formed.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Doubles = NDArray[np.float64]

# A variance below this share of the largest is rounding error of float32 pixels, not a direction.
_NEGLIGIBLE = 1e-10


@dataclass(frozen=True)
class Subspace:
    """The map ``(sample − mean) @ basis``, with a basis of shape (pixels, dimensions)."""

    mean: Doubles
    basis: Doubles

    def project(self, samples: ArrayLike) -> Doubles:
        """Return the (n, dimensions) coordinates of n samples."""
        return (_rows(samples) - self.mean) @ self.basis

    def then(self, directions: Doubles) -> Subspace:
        """Return the subspace along `directions`, which are given in this one's coordinates."""
        return Subspace(self.mean, self.basis @ directions)


def fit_pca(samples: ArrayLike, components: int | None = None) -> Subspace:
    """Return the orthonormal directions of most variance: all that have any, or `components`."""
    if components is not None and components < 1:
        raise ValueError(f"components must be 1 or more, not {components}.")
    rows = _rows(samples)
    mean = rows.mean(axis=0)
    centred = rows - mean
    if len(centred) >= centred.shape[1]:
        return Subspace(mean, _principal_axes(centred.T @ centred)[1][:, :components])
    scatters, mixtures = _principal_axes(centred @ centred.T)
    return Subspace(mean, centred.T @ (mixtures / np.sqrt(scatters))[:, :components])


def fit_lda(samples: ArrayLike, labels: ArrayLike, components: int | None = None) -> Subspace:
    """Return Fisher's discriminants: at most c − 1 directions that maximise ``wᵀS_b w / wᵀS_w w``.

    PCA first keeps `components` directions, so that the within-class scatter S_w has an inverse.
    The default is (N − c) / 2, since the N − c of Fisherfaces leaves S_w all but singular, and
    c − 1 at least, so that one photo a person works. Classes get unit variance in the result.
    """
    if components is None:
        count, classes = np.size(labels), np.unique(np.asarray(labels)).size
        components = max((count - classes) // 2, classes - 1, 1)
    span = fit_pca(samples, components)
    points = span.project(samples)
    centres, classes = _own_class_means(points, labels)

    # With the total scatter whitened, S_w = I − S_b: one symmetric problem solves both.
    whiten = 1 / np.linalg.norm(points, axis=0)
    whitened = centres * whiten
    between, axes = _principal_axes(whitened.T @ whitened)
    within = np.maximum(1 - between, _NEGLIGIBLE) / len(points)
    return span.then((whiten[:, None] * axes / np.sqrt(within))[:, : classes - 1])


def fit_nlda(samples: ArrayLike, labels: ArrayLike) -> Subspace:
    """Return null-space LDA: the orthonormal directions where ``S_w w = 0`` but ``S_b w ≠ 0``.

    Each training class collapses to a point. Such directions exist when there are more pixels
    than samples; where there are none, this is `fit_lda`.
    """
    span = fit_pca(samples)
    points = span.project(samples)
    centres, _ = _own_class_means(points, labels)
    varying = _within_class_axes(points, centres)
    if varying.shape[1] == points.shape[1]:
        return fit_lda(samples, labels)
    # Every direction of the span has scatter, so all that lacks S_w has S_b: none is dropped.
    null_space = np.linalg.qr(varying, mode="complete").Q[:, varying.shape[1] :]
    return span.then(null_space)


def euclidean_distances(probes: Doubles, gallery: Doubles) -> Doubles:
    """Return the (probes, gallery) distances of two sets of points; 1-NN takes each row's least."""
    squares = np.vecdot(probes, probes)[:, None] + np.vecdot(gallery, gallery)
    return np.sqrt(np.maximum(squares - 2 * probes @ gallery.T, 0))


def class_means(samples: ArrayLike, labels: ArrayLike) -> Doubles:
    """Return the mean sample of each class, in the order of ``np.unique(labels)``."""
    samples, labels = np.asarray(samples), np.asarray(labels)
    if labels.shape != samples.shape[:1]:
        raise ValueError(f"Got {labels.size} labels for {len(samples)} samples. Give one each.")
    return np.stack([samples[labels == name].mean(0, np.float64) for name in np.unique(labels)])


def _own_class_means(points: Doubles, labels: ArrayLike) -> tuple[Doubles, int]:
    """Return the mean of each point's class, and the number of classes."""
    means = class_means(points, labels)
    return means[np.unique(np.asarray(labels), return_inverse=True)[1]], len(means)


def _within_class_axes(points: Doubles, centres: Doubles) -> Doubles:
    residuals = points - centres
    # Judged against the total scatter: for classes of copies, S_w is nothing but rounding error.
    return _principal_axes(residuals.T @ residuals, scale=np.sum(points[:, :1] ** 2))[1]


def _principal_axes(scatter: Doubles, scale: float | None = None) -> tuple[Doubles, Doubles]:
    """Return the eigenvalues that are not negligible, largest first, and their eigenvectors."""
    values, vectors = np.linalg.eigh(scatter)
    kept = np.flatnonzero(values > _NEGLIGIBLE * (scale or values.max(initial=0)))[::-1]
    return values[kept], vectors[:, kept]


def _rows(samples: ArrayLike) -> NDArray[np.floating]:
    array = np.asarray(samples, dtype=np.float64)
    if array.ndim < 2 or not len(array):
        raise ValueError(f"Expected one sample or more, in shape (n, ...), not {array.shape}.")
    return array.reshape(len(array), -1)
