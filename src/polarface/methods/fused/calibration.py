"""The fused score: the embeddings' cosine, corrected by rivals, light and correlation."""

import json
from dataclasses import dataclass, field
from functools import cache
from math import log10
from statistics import NormalDist

import numpy as np

from polarface.arrays import Floats, Numbers
from polarface.methods.calibration import (
    DEFAULT_FALSE_ACCEPT,
    RIVALS,
    Calibration,
    Evidence,
    best_faces,
)
from polarface.methods.elastic.calibration import ElasticCalibration
from polarface.networks import FITTED

FITTED_PEOPLE = 100
"""The largest gallery that the weights were fitted on."""
_STRANGERS = NormalDist(0.07, 0.085)
"""The cosine of two strangers in everyday photos."""
_SHAPES = 0.25, 0.5
"""The similarity in shape of strangers who share nothing, and who share pose and light."""
_USUAL_SHAPE = 0.3
_OTHER_LIGHT = 1.4
"""The light weight from which two photos are plainly not lit alike."""
_STRONG_CORRELATION, _HIGHEST_CORRELATION = 0.07, 0.25
_PRIOR_RIVALS = 3
_AGREEING_COSINES = 0.2, 0.45


def terms(evidence: Evidence, elastic: ElasticCalibration) -> dict[str, Floats]:
    """Return what is added to each face's cosine, before its weight."""
    raw = evidence.raw
    rivals = best_faces(evidence.people, raw["cosine"])[1 : RIVALS + 1]
    # Rivals show how alike strangers are in this light; the fewer, the more rests on the pair.
    share = len(rivals) / (len(rivals) + _PRIOR_RIVALS)
    names = raw.dtype.names or ()
    among_rivals = {name: raw[name][rivals].sum() / (len(rivals) + _PRIOR_RIVALS) for name in names}
    excess = among_rivals["cosine"] - share * _usual_rivals(evidence.gallery_people, len(rivals))
    # Strangers are more alike when grey, blurred or hidden, which clear rivals cannot show.
    beyond_rivals = {name: np.maximum(raw[name] - among_rivals[name], 0) for name in names}
    correlation = _correlation(evidence, rivals, elastic).clip(0, _HIGHEST_CORRELATION)
    # A pattern that the occlusion network missed correlates strongly, but leaves the cosine low.
    agreement = np.interp(raw["cosine"], _AGREEING_COSINES, (0, 1))
    # The same pose, expression, mask or distortion raises anyone's cosine.
    shape = raw["shape_similarity"].clip(*_SHAPES) - _SHAPES[0]
    return {
        "rivals' cosine": np.full(len(raw), max(excess, 0)),
        "rivals' shape": np.full(len(raw), among_rivals["shape_similarity"] - share * _USUAL_SHAPE),
        "correlation": agreement * correlation * (1 - beyond_rivals["shared_softness"]),
        "strong correlation": agreement * np.maximum(correlation - _STRONG_CORRELATION, 0),
        "similar shape": shape,
        "similar shape, few rivals": shape * (1 - share),
        # A pattern over the whole of both faces leaves no correlation to make up for that.
        "similar shape, all hidden": shape * raw["shared_occlusion"] ** 3,
        "other light": np.minimum(raw["light_weight"], _OTHER_LIGHT) - 1,
        "shared degradation": raw["shared_degradation"],
        "greyness beyond the rivals'": beyond_rivals["shared_greyness"],
        "occlusion beyond the rivals'": beyond_rivals["shared_occlusion"],
    }


def _correlation(evidence: Evidence, rivals: Numbers, elastic: ElasticCalibration) -> Floats:
    """Return the elastic score against the rivals by cosine, whom any shortlist holds."""
    similarity = elastic.similarities(evidence)
    made_up = np.sort(evidence.cohort["similarity"])[::-1]
    others = np.concatenate([similarity[rivals], made_up])[:RIVALS]
    return elastic.margins(similarity, others, evidence.raw["light_weight"])


@cache
def _usual_rivals(people: int, count: int) -> float:
    """Return the mean cosine that the `count` people after the leader have in everyday photos."""
    shares = ((rank - 0.375) / (people + 0.25) for rank in range(2, count + 2))  # Blom's scores
    return sum(_STRANGERS.inv_cdf(1 - share) for share in shares) / max(count, 1)


@cache
def fitted_weights() -> dict[str, float]:
    """Return what tools/fit_fusion.py wrote."""
    return json.loads((FITTED / "fusion.json").read_text())


@dataclass(frozen=True)
class FusedCalibration(Calibration):
    """Scores are on the cosine's scale."""

    weights: dict[str, float] = field(default_factory=fitted_weights)
    """Those of `terms`, the ``threshold`` at the default rate, and its two slopes."""
    elastic: ElasticCalibration = field(default_factory=ElasticCalibration)
    per_photo: float = 0.025
    """What a stranger's best score gains as a person's photos grow e-fold."""
    clear_margin: float = 0.1
    """A first score this far above the threshold needs no reranking."""

    def scores(self, evidence: Evidence) -> Floats:
        added = terms(evidence, self.elastic)
        weighted = sum(self.weights[name] * term for name, term in added.items())
        return evidence.raw["cosine"] + weighted - self.per_photo * np.log(evidence.photos)

    def threshold(self, false_accept: float, people: int) -> float:
        # Beyond the fitted size, it follows the cosine that the nearest of so many strangers has.
        fitted, larger = (
            _STRANGERS.inv_cdf(1 - DEFAULT_FALSE_ACCEPT / count)
            for count in (FITTED_PEOPLE, max(people, FITTED_PEOPLE))
        )
        tenfolds = log10(DEFAULT_FALSE_ACCEPT / false_accept)
        slope = self.weights["tenth of the rate" if tenfolds > 0 else "tenfold rate"]
        return self.weights["threshold"] + slope * tenfolds + larger - fitted

    def needs_reranking(self, score: float, threshold: float) -> bool:
        return score < threshold + self.clear_margin
