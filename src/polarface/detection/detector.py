"""The built-in detector: rough poses of what may be faces, in any light."""

from math import degrees, dist, exp

import numpy as np
lazy import cv2

from polarface import networks
from polarface.arrays import Grey
from polarface.imaging.light import normalise_light
from polarface.imaging.pose import Pose

STRIDE = 8
UNIT = 12.0
"""The network knows eye distances within half an octave of this many pixels."""
SMALLEST_UNIT = 25 / 3
_LEAST_ODDS = -2.0


def detect(picture: Grey) -> list[tuple[Pose, float]]:
    """Return rough poses and their log odds, the likeliest first."""
    found: list[tuple[Pose, float]] = []
    shrink = 1
    while min(picture.shape) >= UNIT * 1.25:
        found += [(pose.resized(shrink), odds) for pose, odds in _detect_octave(picture)]
        picture, shrink = halve(picture), 2 * shrink
    return sorted(found, key=lambda candidate: -candidate[1])


def halve(picture: Grey) -> Grey:
    """Return the picture at half its size. An odd last row or column is dropped."""
    height, width = (side // 2 for side in picture.shape)
    even = picture[: 2 * height, : 2 * width]
    return np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA), np.float32)


def overlap(a: Pose, b: Pose) -> bool:
    """Return whether two poses are too close to be two faces."""
    return dist(a.pole, b.pole) < 1.1 * max(a.unit, b.unit)


def _detect_octave(picture: Grey) -> list[tuple[Pose, float]]:
    maps = networks.run_fitted("detector", normalise_light(picture))
    peaks = (maps[0] > _LEAST_ODDS) & (maps[0] >= cv2.dilate(maps[0], np.ones((3, 3), np.uint8)))
    found = []
    for row, column in np.argwhere(peaks).tolist():
        odds, x, y, zoom, tilt = maps[:, row, column].tolist()
        cell = Pose(STRIDE * column, STRIDE * row, UNIT)
        found.append((cell.then(Pose(x, y, exp(zoom), degrees(tilt))), odds))
    return found
