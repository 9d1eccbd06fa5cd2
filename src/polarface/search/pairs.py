"""The search's score for faces in memory, where there is no gallery."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats, Numbers
from polarface.errors import Message, UsageError
from polarface.methods.calibration import Evidence
from polarface.methods.matcher import Matcher, Templates


@dataclass(frozen=True, eq=False)
class Comparable:
    """A face that can be scored against others, and others against it."""

    matcher: Matcher[Any]
    description: object
    template: Templates

    @classmethod
    def of(cls, matcher: Matcher[Any], description: object) -> Self:
        return cls(matcher, matcher.compact(description), matcher.template(description))

    def scores(self, others: Sequence[Comparable]) -> Floats:
        return self.against(np.concatenate([other.template for other in others]))

    def against(self, templates: Templates) -> Floats:
        """Return what a gallery of each face alone would score, before reranking."""
        raw = self.matcher.compare([self.description], templates)[0]
        return self.matcher.calibration.pair_scores(raw, self._cohort)

    def search(
        self, nearest: Sequence[Comparable], people: Numbers, everyone: int, false_accept: float
    ) -> int | None:
        """Return which of `people` it is, if any. Theirs are its `nearest` among `everyone`'s."""
        templates = np.concatenate([face.template for face in nearest])
        raw, calibration = (
            self.matcher.compare([self.description], templates)[0],
            self.matcher.calibration,
        )
        _, numbers, photos = np.unique(people, return_inverse=True, return_counts=True)
        scores = calibration.scores(Evidence(raw, numbers, photos[numbers], self._cohort, everyone))
        is_match = scores.max() > calibration.threshold(false_accept, everyone)
        return int(people[scores.argmax()]) if is_match else None

    def threshold(self, rate: float) -> float:
        """Return the score that at most this share of pairs of strangers pass."""
        return self.matcher.calibration.threshold(10 * rate, 1)  # see `search_rate`

    @cached_property
    def _cohort(self) -> NDArray[Any]:
        return self.matcher.nearest_in_cohort(self.description)


def pairwise(matcher: Matcher[Any]) -> None:
    """Raise a UsageError if the matcher cannot score two faces alone."""
    if matcher.calibration.fewest_people > 1:
        advice = "Choose fused or elastic as {method}, or calibrate a matcher of your own."
        raise UsageError(
            Message("The method {0} cannot tell unnamed faces apart. " + advice, matcher.id)
        )
