"""From likeness to a score, and the score that a stranger seldom reaches.

The constants were set on strangers' scores in all the test sets, with the second look on.
"""

from math import exp, log10, sqrt

import numpy as np

from polarface.arrays import Floats

DEFAULT_FALSE_ACCEPT = 0.01
RIVALS = 10
PER_PHOTO = 0.01
"""What a stranger's best likeness gains as a person's photos grow e-fold."""
CUT, PER_TENFOLD = 0.088, 0.027
"""The cut at the default rate, and its rise for a rate a tenth as high."""
MEASURED_PEOPLE = 2000


def scores(people: Floats, made_up: Floats) -> Floats:
    """Return each person's likeness less the mean of the leader's nearest rivals.

    Among strangers, the leader's margin over the next few hardly depends on how many there are, or
    on the camera, while likeness itself depends on both.
    """
    others = np.concatenate([np.delete(people, people.argmax()), made_up])
    return people - np.sort(others)[-RIVALS:].mean()


def weight_of_margin(a: Floats, b: Floats) -> float:
    """Return from 1, for two faces whose `Look.light` is alike, to 3, for very different light.

    Strangers lead by more when lit alike: all their detail shows, or they share their shadows.
    """
    shared_shadows = max(0.0, float(np.mean(a * b)))
    gap = float(np.std(a - b)) / (1 + 10 * shared_shadows)
    return 3 / (1 + 2 * exp(-gap))


def cut(false_accept: float, people: int) -> float:
    """Return the score above which a stranger is named at most `false_accept` of the time.

    No one person gets more than a tenth of that rate. Beyond the largest gallery that was
    measured on real faces, the cut rises as if margins did grow with the crowd.
    """
    rate = false_accept * min(1, people / 10, sqrt(MEASURED_PEOPLE / people))
    return CUT + PER_TENFOLD * log10(DEFAULT_FALSE_ACCEPT / rate)
