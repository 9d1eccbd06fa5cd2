"""Illumination compensation by the symmetry of a frontal face (polar paper, section 2.2)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polarface.arrays import Floats
from polarface.imaging.polar import as_images


def compensate_symmetry(polar: ArrayLike) -> Floats:
    """Give each ray of polar images (..., rings, rays) the same mean as its mirror ray.

    Equation 1: with ``m(θ)`` the mean along ray θ and ``δ = m(θ) − m(180° − θ)``, ray θ loses
    δ/2 and its mirror gains it. Nothing is clipped, so values may leave [0, 1].
    """
    polar = as_images(polar)
    means = polar.mean(axis=-2, keepdims=True)
    return polar - (means - means[..., mirror_rays(polar.shape[-1])]) / 2


def mirror_rays(rays: int) -> NDArray[np.intp]:
    """Return, for each column of a polar image, the column of its mirror in the upright axis."""
    if rays % 2:
        raise ValueError(f"With {rays} rays no ray has a mirror. Sample an even number of rays.")
    return (rays // 2 - np.arange(rays)) % rays
