"""From raw scores to ones that mean the same in any gallery, and the threshold for those."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from math import log10, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats, Numbers

DEFAULT_FALSE_ACCEPT = 0.01
CERTAIN = 1e-6
"""The false-accept rate at which two faces of one photo may be one person, as in a mirror."""
RIVALS = 10
"""A margin is measured over this many people."""
MEASURED_PEOPLE = 2000


def evidence_of(**fields: NDArray[Any]) -> NDArray[np.void]:
    """Return arrays of one shape as the named fields of one array."""
    columns = np.stack(list(fields.values()), axis=-1, dtype=np.float32)
    return columns.view(_fields_named(*fields))[..., 0]


@cache
def _fields_named(*names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.float32) for name in names])


class Evidence(NamedTuple):
    """One probe's raw scores against some enrolled faces."""

    raw: NDArray[Any]
    """What `Matcher.compare` gave, a row for each face."""
    people: Numbers
    """Whose each face is, numbered from 0."""
    photos: Numbers
    """How many photos the person of each face has."""
    cohort: NDArray[Any]
    """The raw scores against made-up people, if any."""
    gallery_people: int
    """How many people the faces were chosen from."""

    def best_by_person(self, values: NDArray[Any]) -> Floats:
        """Return each person's highest value; minus infinity for a number that nobody has."""
        best = np.full(self.people.max() + 1, -np.inf, np.float32)
        np.maximum.at(best, self.people, values)
        return best

    def nearest_rivals(self, values: NDArray[Any], made_up: NDArray[Any]) -> NDArray[Any]:
        """Return the values of the leader's nearest rivals, up to `RIVALS` of them.

        Among strangers, the leader's margin over those hardly depends on how many there are, or on
        the camera, while a raw score depends on both.
        """
        others = np.sort(self.best_by_person(values))[:-1]
        return np.sort(np.concatenate([others[np.isfinite(others)], made_up]))[-RIVALS:]


def best_faces(people: Numbers, values: NDArray[Any]) -> Numbers:
    """Return the row of each person's highest value, the highest first."""
    order = np.argsort(-values, kind="stable")
    return order[np.sort(np.unique(people[order], return_index=True)[1])]


class Calibration(ABC):
    """Turns evidence into scores, and a false-accept rate into a threshold on them."""

    fewest_people = 1

    @abstractmethod
    def scores(self, evidence: Evidence) -> NDArray[Any]:
        """Return a score for each face. A person's score is that of their best face."""

    @abstractmethod
    def threshold(self, false_accept: float, people: int) -> float:
        """Return the score above which a stranger is named at most `false_accept` of the time."""

    def unlike_below(self) -> float:
        """Return the score below which two clear faces are two people."""
        return self.threshold(0.9, 1)

    def pair_scores(self, raw: NDArray[Any], cohort: NDArray[Any]) -> NDArray[Any]:
        """Return the score that each face would have in a gallery of its own."""
        person, photos = np.zeros(1, np.intp), np.ones(1, np.intp)
        alone = (Evidence(row, person, photos, cohort, 1) for row in raw[:, None])
        return np.concatenate(list(map(self.scores, alone)))

    def needs_reranking(self, score: float, threshold: float) -> bool:
        """Return whether a leader's first score leaves the answer open."""
        return False


def search_rate(false_accept: float, people: int) -> float:
    """Return the rate that one search is held to. No one person gets more than a tenth of it.

    Beyond the largest gallery that was measured on real faces it falls, as if margins did grow
    with the crowd.
    """
    return false_accept * min(1, people / 10, sqrt(MEASURED_PEOPLE / people))


def threshold_at(weights: Mapping[str, float], tenfolds: float) -> float:
    """Return the fitted threshold, moved to a rate that is so many powers of ten lower."""
    slope = weights["tenth of the rate" if tenfolds > 0 else "tenfold rate"]
    return weights["threshold"] + slope * tenfolds


@dataclass(frozen=True)
class PairCalibration(Calibration):
    """For a score of two faces alone. Each enrolled face is one more chance for a stranger."""

    weights: Mapping[str, float]
    """The ``threshold`` for one comparison at the default rate, its two slopes, and ``unlike``."""
    offset: float = 0.0
    scale: float = 1.0
    """With `offset`, it takes raw scores to the scale of a cosine."""

    def scores(self, evidence: Evidence) -> NDArray[Any]:
        chances = self.weights["tenth of the rate"] * np.log10(evidence.photos)
        return self.pair_scores(evidence.raw, evidence.cohort) - chances

    def pair_scores(self, raw: NDArray[Any], cohort: NDArray[Any]) -> NDArray[Any]:
        return (raw - self.offset) * self.scale

    def threshold(self, false_accept: float, people: int) -> float:
        crowd = max(people / 10, 1)  # no one person gets more than a tenth of the rate
        return threshold_at(self.weights, log10(crowd * DEFAULT_FALSE_ACCEPT / false_accept))

    def unlike_below(self) -> float:
        return self.weights["unlike"]


class ExponentialTail(Calibration):
    """For raw scores on any scale: the lead over the runner-up, in units of the gaps behind it.

    Where strangers' scores have an exponential tail, i times the gap after rank i is one
    exponential variable for every i (Rényi), which gives the threshold with nothing to fit.
    """

    fewest_people = 3

    def scores(self, evidence: Evidence) -> NDArray[Any]:
        ranked = np.sort(evidence.best_by_person(evidence.raw))[::-1][: RIVALS + 2]
        gaps = -np.diff(ranked) * np.arange(1, len(ranked))
        if not gaps[1:].any():  # the rivals all tie, as votes do: a stranger would lead just as far
            return evidence.raw - ranked[0]
        return (evidence.raw - ranked[1]) / gaps[1:].mean()

    def threshold(self, false_accept: float, people: int) -> float:
        gaps = min(people - 2, RIVALS)
        return gaps * (search_rate(false_accept, people) ** (-1 / gaps) - 1)


@dataclass(frozen=True)
class DistanceRatio(Calibration):
    """For raw scores that are minus a distance: the log ratio of the nearest rival's to one's own.

    Strangers' ratios have an exponential tail, so each tenfold fall in the false-accept rate costs
    one step of score. The step shrinks as rivals grow in number: ``floor + spread / rivals**0.7``.
    """

    floor: float
    spread: float
    fewest_people: int = 3
    fixed_rival: float | None = None
    """The distance that is taken for the rival's among fewer than `RIVALS` people."""

    def scores(self, evidence: Evidence) -> NDArray[Any]:
        distances = np.maximum(-evidence.raw, 1e-6)  # so that an enrolled photo's score is finite
        nearest = -evidence.best_by_person(-distances)
        if self.fixed_rival and len(nearest) < RIVALS:
            return np.log(self.fixed_rival / distances)
        first, second = np.partition(nearest, 1)[:2]
        return np.log(np.where(nearest == first, second, first)[evidence.people] / distances)

    def threshold(self, false_accept: float, people: int) -> float:
        if self.fixed_rival and people < RIVALS:  # then each person is one more chance
            return self.threshold(false_accept / RIVALS, RIVALS)
        steps = 0.2 - log10(search_rate(false_accept, people))  # the tail starts a little above 0
        return steps * (self.floor + self.spread / (people - 1) ** 0.7)
