"""The default method's weights, and what each of them is worth."""

from collections.abc import Sequence

import numpy as np

from polarface.calibrating import weights
from polarface.calibrating.trials import Searches
from polarface.calibrating.weights import fit_terms, margins

BY_CHANCE = 2
"""Among so many sets, some name this many strangers more than their share."""


def fit(found: list[Searches]) -> dict[str, float]:
    return weights.fit(found, BY_CHANCE, unlike_in="lfw")  # adults in everyday photos


def missed_on_unseen(
    found: list[Searches], folds: Sequence[Sequence[str]], without: str | None
) -> float:
    """Score each fold by weights fitted on the others, without one term. Return the share of the
    probes, by importance, that is missed at the threshold at which all folds keep the promise.
    """
    names, unseen = [name for name in found[0].terms if name != without], []
    for fold in folds:
        fitted = fit_terms([each for each in found if each.source not in fold], names, BY_CHANCE)
        own = (each for each in found if each.source in fold)
        unseen += [each._replace(cosines=margins(each, fitted)) for each in own]
    shift = fit_terms(unseen, [], BY_CHANCE)
    missed = [np.mean(margins(each, shift) <= 0) for each in unseen]
    return float(np.average(missed, weights=[each.importance for each in unseen]))
