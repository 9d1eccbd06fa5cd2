"""The polar transform and its inverse (polar paper, section 2.1).

A polar image has a row for each ring and a column for each ray. Column 0 points along +x and
the rays go counter-clockwise on screen, so turning a picture about the pole rolls the columns.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
lazy import cv2

from polarface.arrays import Floats, Grey, Point

type Interpolation = Literal["linear", "cubic"]

_KERNEL_REACH = 2  # samples that the cubic kernel reads on each side of a point


def to_polar(
    image: ArrayLike,
    pole: Point,
    radius: float,
    *,
    rings: int | None = None,
    rays: int = 360,
    interpolation: Interpolation = "cubic",
) -> Floats:
    """Sample a picture, or a stack of them, evenly around a pole. Points outside it are 0.

    Parameters
    ----------
    image : array of shape (..., height, width)
    pole : (x, y) in pixels
    radius : pixels. Ring ``i`` lies at ``i * radius / rings``, so ring 0 is the pole itself.
    rings : by default one for each pixel of the radius
    rays : ray ``j`` points at ``j * 360 / rays`` degrees

    Returns
    -------
    polar : float32 array of shape (..., rings, rays)
    """
    if not 0 < radius < np.inf:
        raise ValueError(f"radius must be a positive number of pixels, not {radius}.")
    rings = int(np.ceil(radius)) if rings is None else rings
    if rings < 1 or rays < 1:
        raise ValueError(f"A polar image needs a ring and a ray at least, not {rings} × {rays}.")
    radii = np.arange(rings) * (radius / rings)
    degrees = np.arange(rays) * (360 / rays)
    return sample_polar(image, pole, radii, degrees, interpolation=interpolation)


def sample_polar(
    image: ArrayLike,
    pole: Point,
    radii: ArrayLike,
    degrees: ArrayLike,
    *,
    interpolation: Interpolation = "cubic",
) -> Floats:
    """Sample at any radii and angles; ``np.geomspace`` radii give a log-polar image.

    ``x = pole_x + r cos(a)`` and ``y = pole_y - r sin(a)``, since y grows downwards.
    The result has shape (..., len(radii), len(degrees)).
    """
    radians = np.deg2rad(np.asarray(degrees))
    x = pole[0] + np.outer(np.asarray(radii), np.cos(radians))
    y = pole[1] - np.outer(np.asarray(radii), np.sin(radians))
    return _resample(as_images(image), x, y, interpolation)


def from_polar(
    polar: ArrayLike, pole: Point, shape: tuple[int, int], *, radius: float | None = None
) -> Grey:
    """Draw a polar image back onto a picture of `shape` (height, width), 0 beyond its last ring.

    `radius` is the one given to `to_polar`; by default a pixel for each ring.
    """
    polar = as_images(polar)
    rings, rays = polar.shape[-2:]
    down, right = np.indices(shape) - np.reshape(pole[::-1], (2, 1, 1))
    ring = np.hypot(right, down) * (rings / (radius or rings))
    ray = np.arctan2(-down, right) % (2 * np.pi) * (rays / (2 * np.pi))

    # Pad so that the kernel sees neither a seam at 0° nor black past the first and last rings.
    untouched, margin = [(0, 0)] * (polar.ndim - 2), (_KERNEL_REACH, _KERNEL_REACH)
    padded = np.pad(polar, [*untouched, (0, 0), margin], mode="wrap")
    padded = np.pad(padded, [*untouched, margin, (0, 0)], mode="edge")
    picture = _resample(padded, ray + _KERNEL_REACH, ring + _KERNEL_REACH, "cubic")
    picture[..., ring > rings - 1] = 0
    return picture


def mean_pole(nose_tips: ArrayLike) -> Point:
    """Return the paper's pole for a set of aligned faces: the mean of their (n, 2) nose tips."""
    tips = np.asarray(nose_tips, dtype=np.float64)
    if tips.ndim != 2 or tips.shape[1] != 2 or not len(tips):
        raise ValueError(f"Expected nose tips (x, y) of shape (n, 2), not {tips.shape}.")
    x, y = tips.mean(axis=0)
    return float(x), float(y)


def inscribed_radius(shape: tuple[int, ...], pole: Point) -> int:
    """Return the largest radius at which no ring leaves a picture of `shape`."""
    height, width = shape[-2:]
    return int(min(pole[0], pole[1], width - 1 - pole[0], height - 1 - pole[1])) + 1


def as_images(image: ArrayLike) -> Floats:
    """Return a grey picture, or a stack of them, as float32 with its values unchanged."""
    images = np.asarray(image, dtype=np.float32)
    if images.ndim < 2 or 0 in images.shape[-2:]:
        raise ValueError(f"Expected grey images of shape (..., height, width), not {images.shape}.")
    return images


def _resample(images: Floats, x: ArrayLike, y: ArrayLike, interpolation: Interpolation) -> Floats:
    kernels = {"linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}
    if interpolation not in kernels:
        raise ValueError(f"interpolation must be 'linear' or 'cubic', not {interpolation!r}.")
    x, y = np.asarray(x, np.float32), np.asarray(y, np.float32)
    sampled = np.empty(images.shape[:-2] + x.shape, np.float32)
    for index in np.ndindex(images.shape[:-2]):
        cv2.remap(images[index], x, y, kernels[interpolation], dst=sampled[index])
    return sampled
