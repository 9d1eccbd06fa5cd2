"""The fused score: the embeddings' cosine, corrected for the people, the light and the rivals."""

import json
from dataclasses import dataclass, field
from functools import cache
from math import log10
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats
from polarface.methods.calibration import (
    DEFAULT_FALSE_ACCEPT,
    RIVALS,
    Calibration,
    Evidence,
    best_faces,
    threshold_at,
)
from polarface.networks import FITTED

FITTED_PEOPLE = 100
"""The largest gallery that the weights were fitted on."""
STRANGERS = NormalDist(0.07, 0.085)
"""The cosine of two strangers in everyday photos, where they are of one sex and origin."""
_HIGHEST_CORRELATION, _HIGHEST_SHAPE = 0.4, 0.6
_WIDEST_TURN = 30  # degrees; hardly any pair that was fitted on differs by more
_PRIOR_RIVALS = 3


def terms(
    raw: NDArray[np.void], rivals: NDArray[np.void], people: int, strangers: NormalDist
) -> dict[str, Floats]:
    """Return what is added to each face's cosine, before its weight. docs/method.md says why."""

    def among_rivals(kind: str) -> float:
        return float(rivals[kind].sum()) / (len(rivals) + _PRIOR_RIVALS)

    correlation = (raw["correlation"] - among_rivals("correlation")).clip(0, _HIGHEST_CORRELATION)
    excess = among_rivals("cosine") - _usual_rivals(max(people, FITTED_PEOPLE), strangers)
    return {
        "distinctiveness": raw["distinctiveness"],
        "correlation": raw["cosine"] * correlation,
        "shape": np.minimum(raw["shape_similarity"], _HIGHEST_SHAPE),
        "hard light": raw["hard_light"],
        "greyness": np.maximum(raw["greyness"] - among_rivals("greyness"), 0),
        "turn": np.minimum(raw["turn_gap"] / _WIDEST_TURN, 1),
        "rivals": np.full(len(raw), max(excess, 0), np.float32),
    }


def rivals_in(evidence: Evidence) -> NDArray[np.void]:
    """Return the evidence of the people after the nearest by cosine, whom any shortlist holds."""
    return evidence.raw[best_faces(evidence.people, evidence.raw["cosine"])[1 : RIVALS + 1]]


@cache
def _usual_rivals(people: int, strangers: NormalDist) -> float:
    """Return the rivals' level among so many people in everyday photos."""
    shares = ((rank - 0.375) / (people + 0.25) for rank in range(2, RIVALS + 2))  # Blom's scores
    return sum(strangers.inv_cdf(1 - share) for share in shares) / (RIVALS + _PRIOR_RIVALS)


@cache
def fitted_weights() -> dict[str, float]:
    """Return what tools/fit_fusion.py wrote."""
    return json.loads((FITTED / "fusion.json").read_text())


@dataclass(frozen=True)
class FusedCalibration(Calibration):
    weights: dict[str, float] = field(default_factory=fitted_weights)
    """Those of `terms`, the ``threshold`` at the default rate, its two slopes, and ``unlike``."""
    strangers: NormalDist = STRANGERS
    per_photo: float = 0.025
    """What a stranger's best score gains as a person's photos grow e-fold."""
    reranked: tuple[float, float] = -0.25, 0.1
    """How far from the threshold a first score lies when reranking may change the answer."""

    def scores(self, evidence: Evidence) -> Floats:
        scores = self._weighed(evidence.raw, rivals_in(evidence), evidence.gallery_people)
        return (scores - self.per_photo * np.log(evidence.photos)).astype(np.float32)

    def pair_scores(self, raw: NDArray[np.void], cohort: NDArray[np.void]) -> Floats:
        return self._weighed(raw, raw[:0], 1)

    def _weighed(self, raw: NDArray[np.void], rivals: NDArray[np.void], people: int) -> Floats:
        added = terms(raw, rivals, people, self.strangers)
        return raw["cosine"] + sum(self.weights[name] * term for name, term in added.items())

    def threshold(self, false_accept: float, people: int) -> float:
        # Beyond the fitted size, it follows the cosine that the nearest of so many strangers has.
        fitted, larger = (
            self.strangers.inv_cdf(1 - DEFAULT_FALSE_ACCEPT / count)
            for count in (FITTED_PEOPLE, max(people, FITTED_PEOPLE))
        )
        tenfolds = log10(DEFAULT_FALSE_ACCEPT / false_accept)
        return threshold_at(self.weights, tenfolds) + larger - fitted

    def unlike_below(self) -> float:
        return self.weights["unlike"]

    def needs_reranking(self, score: float, threshold: float) -> bool:
        return self.reranked[0] < score - threshold < self.reranked[1]
