"""Calibrating the raw scores of a user's matcher."""

from typing import Any

import numpy as np

from polarface.arrays import Floats
from polarface.calibrating import weights
from polarface.calibrating.trials import Pairs, Searches
from polarface.errors import UsageError
from polarface.imaging.aligned import AlignedFace
from polarface.methods.matcher import Matcher, StagedMatcher
from polarface.methods.own.recipes import MatcherRecipe, signature_of
from polarface.workers.threads import Threads

_COSINE_SPREAD = 0.1
"""Among strangers. The fit expects scores on this scale."""


def check_matcher(matcher: Matcher[Any]) -> None:
    if isinstance(matcher, StagedMatcher) or type(matcher).fit is not Matcher.fit:
        raise UsageError(
            f"{matcher.id} learns from the gallery or has a calibration of its own. Calibrate a "
            "network, or a Matcher with only `describe` and `compare`."
        )


def calibrate_matcher(
    matcher: Matcher[Any], folds: list[Pairs], workers: int | None
) -> tuple[MatcherRecipe, list[Searches]]:
    raw = [(fold, _raw_scores(matcher, fold, workers)) for fold in folds]
    strangers = np.concatenate([scores[fold.strange] for fold, scores in raw])
    if not 0 < strangers.std() < np.inf:
        raise UsageError(f"{matcher.id}: its scores are all equal, or not finite. Check `compare`.")
    offset, scale = float(strangers.mean()), _COSINE_SPREAD / float(strangers.std())
    found = [each for fold, scores in raw for each in fold.alone((scores - offset) * scale, {})]
    return MatcherRecipe(
        weights.fit_with_reserve(found), offset, scale, signature_of(matcher)
    ), found


def _raw_scores(matcher: Matcher[Any], pairs: Pairs, workers: int | None) -> Floats:
    with Threads[AlignedFace](workers) as threads:
        described = list(threads.map(matcher.describe, (x.face.aligned for x in pairs.faces)))
    templates = np.concatenate([matcher.template(described[column]) for column in pairs.columns])
    return np.asarray(matcher.compare(described, templates))
