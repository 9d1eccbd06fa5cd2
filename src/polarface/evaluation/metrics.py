"""Error rates from ranks and scores. A higher score is more alike; minus infinity is none."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polarface.matching.subspace import Doubles

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Curve:
    """The shares of impostors and of genuine attempts that pass, as the threshold falls."""

    false: Doubles
    true: Doubles

    def true_at(self, rate: float) -> float:
        """Return the most that pass rightly while no more than `rate` pass wrongly."""
        return float(self.true[np.searchsorted(self.false, rate, side="right") - 1])

    def equal_error(self) -> float:
        """Return the rate at which the line through the points has both errors equal."""
        false, true = np.append(self.false, 1), np.append(self.true, 1)
        return float(np.interp(1, false + true, false))


def trade_off(genuine: ArrayLike, impostors: ArrayLike, attempts: int | None = None) -> Curve:
    """Return the curve over every threshold. A score of minus infinity passes none of them.

    `attempts` is the number of impostor attempts, if those without a score were left out.
    """
    genuine, impostors = np.sort(np.asarray(genuine)), np.sort(np.asarray(impostors))
    scores = np.union1d(genuine, impostors)
    thresholds = np.append(scores[np.isfinite(scores)], np.inf)[::-1]
    false, true = (len(each) - np.searchsorted(each, thresholds) for each in (impostors, genuine))
    return Curve(false / (attempts or len(impostors)), true / len(genuine))


def cumulative_match(ranks: ArrayLike, deepest: int) -> Doubles:
    """Return the share of probes whose person is within rank 1, 2, and so on to `deepest`."""
    return np.less_equal.outer(ranks, np.arange(1, deepest + 1)).mean(axis=0)


def confidence_interval(right: NDArray[np.bool_], people: ArrayLike) -> tuple[float, float]:
    """Return Wilson's 95% interval for the share that is right.

    One person's probes tend to fail together, and so say less than as many independent ones.
    The count is divided by the design effect: the variance by people over the binomial variance.
    """
    share, count = float(right.mean()), float(len(right))
    excesses = np.bincount(np.unique(np.asarray(people), return_inverse=True)[1], right - share)
    if 0 < share < 1 and len(excesses) > 1:
        variance = excesses @ excesses * len(excesses) / (len(excesses) - 1)
        count /= max(1, float(variance) / (count * share * (1 - share)))
    centre = share * count + _Z**2 / 2
    reach = _Z * (count * share * (1 - share) + _Z**2 / 4) ** 0.5
    return max((centre - reach) / (count + _Z**2), 0), min((centre + reach) / (count + _Z**2), 1)
