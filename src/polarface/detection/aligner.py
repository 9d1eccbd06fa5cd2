"""From a rough pose to the pole, rotation, scale and yaw of a face."""

from math import degrees, exp, hypot

import numpy as np

from polarface import networks
from polarface.arrays import Grey
from polarface.imaging.light import normalise_light
from polarface.imaging.pose import Pose, Window, sample, sample_frontal

VIEW = Window(56, 56, 20)
_SETTLED_STEP = 0.1
"""A step shorter than this, in eye distances, lands as near as any later one would."""
_LEAST_ODDS = -4.0
_OFFSETS = Pose(0.15, 0.1, 1.15, 10), Pose(-0.15, -0.1, 0.87, -10), Pose(0, 0.15, 0.8)
_SYMMETRY_VIEW = Window(32, 40, 16)
_SYMMETRY_WEIGHT = 2.0


def align(picture: Grey, pose: Pose, steps: int = 5) -> tuple[Pose, float]:
    """Return the pose of the face near `pose`, and the log odds that it is a face."""
    for _ in range(steps):
        view = normalise_light(sample(picture, pose, VIEW))
        odds, *step, yaw = networks.run_fitted("aligner", view).tolist()
        x, y, zoom, tilt = np.clip(step, -0.7, 0.7).tolist()
        pose = pose.then(Pose(x, y, exp(zoom), degrees(tilt), degrees(yaw)))
        if hypot(*step) < _SETTLED_STEP or odds < _LEAST_ODDS:
            break
    return pose, odds


def robust_odds(picture: Grey, pose: Pose) -> float:
    """Return the log odds of a face at an aligned pose, in a form that clutter seldom reaches.

    Aligning climbs to the view that looks most like a face, even among lamps and shelves. Only a
    real face also looks like one from the poses around that, and is symmetric.
    """
    nearby = np.mean([align(picture, pose.then(offset), steps=1)[1] for offset in _OFFSETS])
    return float(nearby) + _SYMMETRY_WEIGHT * (_symmetry(sample(picture, pose, VIEW), pose) - 0.3)


def _symmetry(view: Grey, pose: Pose) -> float:
    """Correlate the two halves' horizontal edges, which side light leaves alike."""
    turned = VIEW.pose.then(Pose(0, 0, 1, 0, pose.yaw))
    edges = np.diff(normalise_light(sample_frontal(view, turned, _SYMMETRY_VIEW)), axis=0)
    return float(np.vdot(edges, edges[:, ::-1]) / (np.vdot(edges, edges) + 1e-6))
