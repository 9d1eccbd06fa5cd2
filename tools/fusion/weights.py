"""The weights that name most probes while strangers stay below the promised rate in every set."""

from collections.abc import Sequence
from math import log

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from fusion.searches import Searches
from polarface.arrays import Floats

SAFETY, BY_CHANCE = 0.8, 2
"""A set may name this share of the strangers that the promise allows, and so many more."""
STRANGER_SOFTNESS, PROBE_SOFTNESS = 0.01, 0.025
"""Scores are blurred by this much, which extends the strangers' tail beyond the sample."""
DECAY = 0.02
UNLIKE = 0.01


def fit(found: list[Searches]) -> dict[str, float]:
    names = list(found[0].terms)
    weights = _fit(found, names)
    fitted = weights | _slopes([_scores(each, weights) for each in found if each.allowed])
    fitted["unlike"] = _unlike(found, weights)
    return {name: round(float(value), 3) for name, value in fitted.items()}


def missed_on_unseen(
    found: list[Searches], folds: Sequence[Sequence[str]], without: str | None
) -> float:
    """Score each fold by weights fitted on the others, without one term. Return the share of the
    probes, by importance, that is missed at the threshold at which all folds keep the promise.
    """
    names, unseen = [name for name in found[0].terms if name != without], []
    for fold in folds:
        weights = _fit([each for each in found if each.source not in fold], names)
        own = (each for each in found if each.source in fold)
        unseen += [each._replace(cosines=_scores(each, weights)) for each in own]
    shift = _fit(unseen, [])
    missed = [np.mean(_scores(each, shift) <= 0) for each in unseen]
    return float(np.average(missed, weights=[each.importance for each in unseen]))


def _scores(searches: Searches, weights: dict[str, float]) -> Floats:
    """Return the scores less the threshold."""
    added = sum(weights.get(name, 0) * term for name, term in searches.terms.items())
    return searches.cosines + added - weights["threshold"]


def _fit(found: list[Searches], names: list[str]) -> dict[str, float]:
    strangers, known = [x for x in found if x.allowed], [x for x in found if x.importance]
    kinds = np.unique([str(each.kind) for each in strangers], return_inverse=True)[1]
    allowed = SAFETY * np.bincount(kinds, [each.allowed for each in strangers]) + BY_CHANCE
    groups = np.repeat(kinds, [len(each.cosines) for each in strangers])
    worth = np.concatenate([np.full(each.count, each.importance / each.count) for each in known])
    others, probes = _table(strangers, names), _table(known, names)
    # The terms are standardised, so that the optimiser's steps suit them all.
    mean, scale = (
        np.r_[0, others[:, 1:-1].mean(axis=0), 0],
        10 * np.r_[0.1, others[:, 1:-1].std(axis=0) + 1e-3, 1],
    )
    others, probes = (others - mean) / scale, (probes - mean) / scale

    def loss(free: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        factors = np.r_[1, free]
        passed = expit(others @ factors / STRANGER_SOFTNESS)
        missed = expit(-(probes @ factors) / PROBE_SOFTNESS)
        named = np.bincount(groups, passed) + 1e-12
        excess = np.maximum(np.log(named / allowed), 0)
        slope = (2 * excess / named)[groups] * passed * (1 - passed) / STRANGER_SOFTNESS
        gradient = slope @ others - worth * missed * (1 - missed) @ probes / PROBE_SOFTNESS
        decay = DECAY * np.r_[free[:-1], 0]
        return excess @ excess + worth @ missed + decay @ free, gradient[1:] + 2 * decay

    start = np.r_[np.zeros(len(names)), scale[-1] * np.quantile(others[:, 0], 0.97)]
    weights = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-9).x / scale[1:]
    weights[-1] += weights @ mean[1:]
    return dict(zip([*names, "threshold"], weights, strict=True))


def _table(found: list[Searches], names: list[str]) -> NDArray[np.float64]:
    """Return rows of the cosine, the terms and -1."""
    columns = ([x.cosines, *map(x.terms.get, names), -np.ones(len(x.cosines))] for x in found)
    return np.concatenate(list(map(np.column_stack, columns)))


def _unlike(found: list[Searches], weights: dict[str, float]) -> float:
    """Return the score that `UNLIKE` of the pairs of strangers in one studio pass."""
    (studio,) = (each for each in found if each.kind == ("london", "one"))
    return np.sort(_scores(studio, weights))[-int(UNLIKE * studio.count)] + weights["threshold"]


def _slopes(strangers: list[Floats]) -> dict[str, float]:
    """Return the change in score over which strangers grow ten times rarer.

    It differs between sets: a higher rate is safe with a small one, a lower with a large one.
    """
    tails = [np.sort(scores)[-len(scores) // 10 :] for scores in strangers if len(scores) >= 500]
    fall, rise = log(10) * np.quantile([tail.mean() - tail[0] for tail in tails], (0.05, 0.5))
    return {"tenfold rate": fall, "tenth of the rate": rise}
