"""The change of pose that best explains where a probe's blocks fit an enrolled face."""

from functools import cache
from math import degrees

import numpy as np

from polarface.arrays import Floats
from polarface.imaging.pose import Pose, typical_depth
from polarface.methods.elastic.features import TEXTURE, TEXTURE_WINDOW

_TOLERANCE = 1.5
"""A block that lies this many pixels from where the others put it counts half."""
_DAMPING = 1e-4


def refine(pose: Pose, fits: Floats, trust: Floats) -> tuple[Pose, float]:
    """Return the better pose, and how many pixels it moves a typical block.

    `fits` are (shifts, blocks) of the texture at `pose`. `trust` is each block's, from 0 to 1.
    """
    down, right = np.divmod(fits.argmax(axis=0), 2 * TEXTURE.reach + 1)
    shifts = (np.stack([right, down]) - TEXTURE.reach) / TEXTURE_WINDOW.unit
    # A block that fits by chance has a random shift, so the best fits have nearly all the say.
    strength = fits.max(axis=0).clip(0) ** 4
    weights = prior = trust * strength / (strength.sum() + 1e-9)
    for _ in range(3):
        weighted = (_motions() * weights[:, None]).reshape(-1, 5).T
        normal = weighted @ _motions().reshape(-1, 5) + _DAMPING * np.eye(5)
        change = np.linalg.solve(normal, weighted @ shifts.ravel())
        moves = _motions() @ change
        weights = prior / (1 + (_pixels(shifts - moves) / _TOLERANCE) ** 2)
    x, y, zoom, tilt, turn = change.tolist()
    step = Pose(x, y, 1 + zoom, degrees(tilt), pose.yaw + degrees(turn))
    return pose.then(step), float(_pixels(moves).mean())


def _pixels(shifts: Floats) -> Floats:
    return np.hypot(*shifts) * TEXTURE_WINDOW.unit


@cache
def _motions() -> Floats:
    """Return (2, blocks, 5): each block's move right and down for x, y, zoom, tilt and turn."""
    middles = slice(TEXTURE.reach + TEXTURE.block // 2, -TEXTURE.reach, TEXTURE.block)
    maps = np.broadcast_arrays(*TEXTURE_WINDOW.grid(), typical_depth(TEXTURE_WINDOW))
    x, y, depth = (each[middles, middles].ravel() for each in maps)
    one, zero = np.ones_like(x), np.zeros_like(x)
    return np.array([[one, zero, x, y, depth], [zero, one, y, -x, zero]]).transpose(0, 2, 1)
