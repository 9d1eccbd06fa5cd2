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
CUT, COHORT_CUT = 0.076, 0.1
"""The cuts at the default rate. Made-up rivals are easier to beat than real ones."""
PER_TENFOLD = 0.02
MEASURED_PEOPLE = 2000


def scores(people: Floats, made_up: Floats, light_gap: float) -> Floats:
    """Return each person's likeness less the mean of the leader's nearest rivals.

    Among strangers, the leader's margin over the next few hardly depends on how many there are, or
    on the camera, while likeness itself depends on both. The margin does grow when the leader was
    lit as the probe was, for they then share their shadows and all their detail shows. So it counts
    for more the larger `light_gap` is: the RMS difference of their `Look.light`.
    """
    others = np.concatenate([np.delete(people, people.argmax()), made_up])
    return (people - np.sort(others)[-RIVALS:].mean()) * np.float32(3 / (1 + 2 * exp(-light_gap)))


def cut(false_accept: float, people: int, *, with_cohort: bool) -> float:
    """Return the score above which a stranger is named at most `false_accept` of the time.

    No one person gets more than a tenth of that rate. Beyond the largest gallery that was
    measured on real faces, the cut rises as if margins did grow with the crowd.
    """
    rate = false_accept * min(1, people / 10, sqrt(MEASURED_PEOPLE / people))
    return (COHORT_CUT if with_cohort else CUT) + PER_TENFOLD * log10(DEFAULT_FALSE_ACCEPT / rate)
