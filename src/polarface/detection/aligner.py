"""From a rough pose to the pole, rotation, scale and yaw of a face."""

from math import degrees, exp, hypot

import numpy as np

from polarface import networks
from polarface.arrays import Grey
from polarface.imaging.light import normalise_light
from polarface.imaging.pose import Pose, Window, sample

VIEW = Window(56, 56, 20)
MOST_STEPS = 5
SETTLED = 0.1
"""A step shorter than this, in eye distances, lands as near as any later one would."""
HOPELESS = -4.0


def align(picture: Grey, pose: Pose) -> tuple[Pose, float]:
    """Return the pose of the face near `pose`, and the log odds that it is a face."""
    for _ in range(MOST_STEPS):
        view = normalise_light(sample(picture, pose, VIEW))
        odds, *step, yaw = networks.run_fitted("aligner", view).tolist()
        x, y, zoom, tilt = np.clip(step, -0.7, 0.7).tolist()
        pose = pose.then(Pose(x, y, exp(zoom), degrees(tilt), degrees(yaw)))
        if hypot(*step) < SETTLED or odds < HOPELESS:
            break
    return pose, odds
