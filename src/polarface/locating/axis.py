"""The symmetry axis of a face in hard light: Algorithm 1 with its three weaknesses mended.

- It looks only inside the inscribed disc, so it follows the face and not the picture's frame.
- It correlates the slope *along* the axis, at even contrast. Side light turns the slopes across
  the face upside down, but brows, eyes and mouth keep theirs on both sides.
- It lets the axis pass a little beside the pole, where Algorithm 1 would lean it instead.

The constants suit faces with 35 to 50 pixels between the eyes. They were chosen on ORL and on
people 19 to 39 of Extended Yale B, none of whom is in the paper's tables.
"""

import numpy as np
from numpy.typing import ArrayLike
lazy import cv2

from polarface.arrays import Floats, Grey, Point
from polarface.imaging.polar import as_images, inscribed_radius, sample_polar
from polarface.locating.rotation import LIMIT

_POLE_SHIFTS = np.arange(-3, 4)  # pixels along x
_MARGIN = 5  # pixels kept clear of the frame: the largest shift, and the reach of the filters


def estimate_axis(image: ArrayLike, pole: Point, limit: float = LIMIT) -> float:
    """Return how far the face in a picture is turned: degrees counter-clockwise, in halves."""
    image = as_images(image)
    radii = np.arange(2, inscribed_radius(image.shape, pole) - _MARGIN, 2)
    if image.ndim != 2 or not len(radii) or not 0 <= limit < 90:
        raise ValueError(
            f"Cannot search ±{limit}° about {pole} in shape {image.shape}. Give one grey picture, "
            f"a pole more than {_MARGIN + 1} pixels inside it, and a limit from 0° to under 90°."
        )
    slopes, degrees = _slopes(image), np.arange(360)
    polars = [
        sample_polar(slopes, (pole[0] + shift, pole[1]), radii, degrees, interpolation="linear")
        for shift in _POLE_SHIFTS
    ]
    # Outer rings weigh more, since a turn moves them further.
    x, y = np.fft.rfft(np.stack(polars, axis=1) * radii[:, None].astype(np.float32))

    # Rays whose angles add up to 180° + 2θ mirror each other in the axis turned by θ, so one
    # circular convolution along the rings scores every θ.
    half_degrees = np.arange(-int(2 * limit), int(2 * limit) + 1)
    products = np.stack([x * x, x * y, y * y]).sum(axis=2)
    xx, xy, yy = np.fft.irfft(products)[..., 180 + half_degrees]
    sin, cos = np.sin(np.deg2rad(half_degrees / 2)), np.cos(np.deg2rad(half_degrees / 2))
    scores = (sin**2 * xx + 2 * sin * cos * xy + cos**2 * yy).max(axis=0)
    return float(half_degrees[scores.argmax()] / 2) if np.ptp(image) else 0.0


def _slopes(image: Grey) -> Floats:
    """Return the x and y slopes of the picture's detail, as strong in shadow as in light."""
    lit = np.maximum(image, 0)
    log = np.log(_blur(lit, 0.6) + (0.005 * lit.mean() + 1e-6))
    detail = log - _blur(log, 2)
    x, y = cv2.Sobel(detail, -1, 1, 0, scale=1 / 8), cv2.Sobel(detail, -1, 0, 1, scale=1 / 8)
    return np.stack([x, y]) / np.sqrt(_blur(x**2 + y**2, 6) + 0.03**2)


def _blur(image: ArrayLike, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(np.asarray(image, np.float32), (0, 0), sigma), np.float32)
