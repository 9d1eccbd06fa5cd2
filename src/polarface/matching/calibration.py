"""From likeness to a score, and the score that a stranger seldom reaches."""

from math import log

import numpy as np

from polarface.arrays import Floats

DEFAULT_FALSE_ACCEPT = 0.01
RIVALS = 10
PER_PHOTO = 0.008
"""What a stranger's best likeness gains as a person's photos grow e-fold."""
CUT, PER_TENFOLD = 0.068, 0.02
"""The cut at the default rate, and its rise for a rate a tenth as high."""
MEASURED_PEOPLE = 2000


def scores(people: Floats, made_up: Floats) -> Floats:
    """Return each person's likeness less the mean of the leader's nearest rivals.

    Among strangers, the leader's margin over the next few hardly depends on how many there are,
    nor on the camera or the light, while likeness itself depends on all three.
    """
    others = np.concatenate([np.delete(people, people.argmax()), made_up])
    return people - np.sort(others)[-RIVALS:].mean()


def cut(false_accept: float, people: int) -> float:
    """Return the score above which a stranger is named at most `false_accept` of the time.

    No one person gets more than a tenth of that rate. Beyond the largest gallery that was
    measured on real faces, the rate is shared out as if margins did grow with the crowd.
    """
    rate = false_accept * min(1, people / 10, (MEASURED_PEOPLE / people) ** 0.5)
    return CUT + PER_TENFOLD * log(DEFAULT_FALSE_ACCEPT / rate, 10)
