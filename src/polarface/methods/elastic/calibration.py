"""The elastic score: a margin over rivals, weighted by the light."""

from dataclasses import dataclass
from math import log10

import numpy as np

from polarface.arrays import Floats
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT, Calibration, Evidence, search_rate

_USUAL_RIVAL, _USUAL_SPREAD, _WIDEST_SPREAD = 0.32, 0.011, 0.015
"""The similarity of the nearest rivals, and its standard deviation among them."""
_PLAIN_PATTERN = 0.1
"""The share of the blocks from which `for_pattern` is taken off in full."""


@dataclass(frozen=True)
class ElasticCalibration(Calibration):
    """The constants were set on strangers' scores in all the test sets, with reranking."""

    at_default_rate: float = 0.094
    per_tenfold: float = 0.035
    """What the threshold rises by for a rate a tenth as high."""
    per_photo: float = 0.01
    """What a stranger's best similarity gains as a person's photos grow e-fold."""
    per_rival: float = 0.25
    """The share of the rivals' similarity that says nothing of the leader's."""
    per_spread: float = 2.6
    """Where rivals differ widely, one of them leads further by chance."""
    for_pattern: float = 0.025
    """A pattern that shows in some blocks of both faces often lies unseen in the others."""
    clear_factor: float = 1.3
    """A first score of this many times the threshold needs no reranking."""

    def scores(self, evidence: Evidence) -> Floats:
        similarity = self.similarities(evidence)
        rivals = evidence.nearest_rivals(similarity, evidence.cohort["similarity"])
        leader = evidence.raw[similarity.argmax()]
        pattern = self.for_pattern * min(leader["shared_occlusion"] / _PLAIN_PATTERN, 1)
        return self.margins(similarity, rivals, leader["light_weight"]) - pattern

    def similarities(self, evidence: Evidence) -> Floats:
        """Return each face's similarity, less what its person gains by having many photos."""
        return evidence.raw["similarity"] - self.per_photo * np.log(evidence.photos)

    def margins(self, similarity: Floats, rivals: Floats, light_weight: Floats) -> Floats:
        """Return the score of each similarity, measured against those of the rivals."""
        level, spread = float(rivals.mean()), min(float(rivals.std()), _WIDEST_SPREAD)
        chance = self.per_spread * (spread - _USUAL_SPREAD) - self.per_rival * (
            level - _USUAL_RIVAL
        )
        return (similarity - level) * light_weight - np.float32(chance)

    def threshold(self, false_accept: float, people: int) -> float:
        tenfolds = log10(DEFAULT_FALSE_ACCEPT / search_rate(false_accept, people))
        return self.at_default_rate + self.per_tenfold * tenfolds

    def needs_reranking(self, score: float, threshold: float) -> bool:
        return score < self.clear_factor * threshold


def light_weights(probe: Floats, enrolled: Floats) -> Floats:
    """Return from 1, for faces whose `Features.light` is alike, to 3, for very different light.

    Strangers lead by more when lit alike: all their detail shows, or they share their shadows.
    """
    shared_shadows = np.maximum(np.mean(probe * enrolled, axis=-1), 0)
    gap = np.std(probe - enrolled, axis=-1) / (1 + 10 * shared_shadows)
    return 3 / (1 + 2 * np.exp(-gap))
