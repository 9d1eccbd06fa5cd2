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
from polarface.methods.elastic.calibration import (
    LIGHT_WEIGHT,
    SHAPE_SIMILARITY,
    SHARED_OCCLUSION,
    SIMILARITY,
    ElasticCalibration,
)
from polarface.networks import FITTED

SHARED_DEGRADATION, SHARED_GREYNESS, SHARED_SOFTNESS, COSINE = range(4, 8)
"""The kinds of evidence that follow the elastic matcher's."""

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


def terms(evidence: Evidence) -> dict[str, Floats]:
    """Return what is added to each face's cosine, before its weight."""
    raw = evidence.raw
    rivals = best_faces(evidence.people, raw[:, COSINE])[1 : RIVALS + 1]
    # Rivals show how alike strangers are in this light; the fewer, the more rests on the pair.
    share = len(rivals) / (len(rivals) + _PRIOR_RIVALS)
    among_rivals = raw[rivals].sum(axis=0) / (len(rivals) + _PRIOR_RIVALS)
    excess = among_rivals[COSINE] - share * _usual_rivals(evidence.gallery_people, len(rivals))
    # Strangers are more alike when grey, blurred or hidden, which clear rivals cannot show.
    beyond_rivals = np.maximum(raw - among_rivals, 0)
    correlation = _correlation(evidence, rivals).clip(0, _HIGHEST_CORRELATION)
    # A pattern that the occlusion network missed correlates strongly, but leaves the cosine low.
    agreement = np.interp(raw[:, COSINE], _AGREEING_COSINES, (0, 1))
    # The same pose, expression, mask or distortion raises anyone's cosine.
    shape = raw[:, SHAPE_SIMILARITY].clip(*_SHAPES) - _SHAPES[0]
    return {
        "rivals' cosine": np.full(len(raw), max(excess, 0)),
        "rivals' shape": np.full(len(raw), among_rivals[SHAPE_SIMILARITY] - share * _USUAL_SHAPE),
        "correlation": agreement * correlation * (1 - beyond_rivals[:, SHARED_SOFTNESS]),
        "strong correlation": agreement * np.maximum(correlation - _STRONG_CORRELATION, 0),
        "similar shape": shape,
        "similar shape, few rivals": shape * (1 - share),
        # A pattern over the whole of both faces leaves no correlation to make up for that.
        "similar shape, all hidden": shape * raw[:, SHARED_OCCLUSION] ** 3,
        "other light": np.minimum(raw[:, LIGHT_WEIGHT], _OTHER_LIGHT) - 1,
        "shared degradation": raw[:, SHARED_DEGRADATION],
        "greyness beyond the rivals'": beyond_rivals[:, SHARED_GREYNESS],
        "occlusion beyond the rivals'": beyond_rivals[:, SHARED_OCCLUSION],
    }


def _correlation(evidence: Evidence, rivals: Numbers) -> Floats:
    """Return the elastic score against the rivals by cosine, whom any shortlist holds."""
    elastic = ElasticCalibration()
    similarity = elastic.similarities(evidence)
    made_up = np.sort(evidence.cohort[:, SIMILARITY])[::-1]
    others = np.concatenate([similarity[rivals], made_up])[:RIVALS]
    return elastic.margins(similarity, others, evidence.raw[:, LIGHT_WEIGHT])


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
    per_photo: float = 0.025
    """What a stranger's best score gains as a person's photos grow e-fold."""
    clear_margin: float = 0.1
    """A first score this far above the threshold needs no reranking."""

    def scores(self, evidence: Evidence) -> Floats:
        weighted = sum(self.weights[name] * term for name, term in terms(evidence).items())
        return evidence.raw[:, COSINE] + weighted - self.per_photo * np.log(evidence.photos)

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
