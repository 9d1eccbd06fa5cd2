"""Algorithm 2: the scale of a face and whose it is, in one search (polar paper, section 2.4).

Scaling about the pole resizes a polar image along its rings. That is a small matrix ``R``, and
``⟨M, R P⟩ = ⟨M Pᵀ, R⟩``: the rays are summed once for each person, and no image is resized.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polarface.imaging.polar import as_images

SCALES = np.arange(50, 151) / 100
"""The paper's search: 0.5 to 1.5 in steps of 0.01."""


def estimate_scale(
    polar: ArrayLike, references: ArrayLike, scales: ArrayLike = SCALES
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return for each polar image the index of its best reference, and its size against that one.

    Both have the shape (...) of `polar`'s stack. The arguments are those of `scale_correlations`.
    """
    scores = scale_correlations(polar, references, scales)
    people = scores.max(axis=-1).argmax(axis=-1)
    return people, np.asarray(scales, np.float64)[scores.max(axis=-2).argmax(axis=-1)]


def scale_correlations(
    polar: ArrayLike, references: ArrayLike, scales: ArrayLike = SCALES
) -> NDArray[np.float64]:
    """Step 2: return ``c(i, s)``, the correlation of reference i with the face at scale s undone.

    Parameters
    ----------
    polar : array of shape (..., any rings, rays)
        Ring k of a reference meets ring ``k s`` of these, interpolated linearly and 0 past the
        last. To lose nothing, give the references' rings times the largest scale.
    references : array of shape (people, rings, rays)
        Each person's mean polar image (step 1), as `matching.subspace.class_means` gives them.

    Returns
    -------
    correlations : array of shape (..., people, scales); 0 where either side has no contrast
    """
    polar, means, scales = as_images(polar), as_images(references), np.asarray(scales, np.float64)
    if means.ndim != 3 or not len(means) or means.shape[2] != polar.shape[-1]:
        raise ValueError(
            f"Cannot compare polar images of shape {polar.shape} with references of shape "
            f"{means.shape}. Give references of shape (people, rings, rays), with the same rays."
        )
    if scales.ndim != 1 or not scales.size or not (scales > 0).all():
        raise ValueError(f"scales must be a list of positive factors, not {scales}.")
    people, rings, rays = means.shape
    centred = means - means.mean(axis=(1, 2), keepdims=True, dtype=np.float64)
    spreads = (centred**2).sum(axis=(1, 2))

    sources = np.outer(scales, np.arange(rings))[..., None]
    resize = np.maximum(1 - np.abs(sources - np.arange(polar.shape[-2])), 0)
    gram, totals = resize.mT @ resize, resize.sum(axis=1)
    resize, gram = resize.reshape(len(scales), -1), gram.reshape(len(scales), -1)

    correlations = np.empty((*polar.shape[:-2], people, len(scales)))
    for index in np.ndindex(polar.shape[:-2]):
        target = polar[index].astype(np.float64)
        covariances = (centred.reshape(-1, rays) @ target.T).reshape(people, -1) @ resize.T
        squares, sums = gram @ (target @ target.T).ravel(), totals @ target.sum(axis=1)
        products = np.outer(spreads, squares - sums**2 / (rings * rays))
        correlations[index] = covariances / np.sqrt(np.where(products > 0, products, np.inf))
    return correlations
