"""The weights that name most probes while strangers stay below the promised rate in every set."""

from math import log, log10
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from polarface.arrays import Floats
from polarface.calibrating.trials import Searches
from polarface.methods.calibration import threshold_at

SAFETY = 0.8
"""A trial may name this share of the strangers that the promise allows."""
STRANGER_SOFTNESS, PROBE_SOFTNESS = 0.01, 0.025
"""Scores are blurred by this much, which extends the strangers' tail beyond the sample."""
DECAY = 0.02
UNLIKE = 0.05
RESERVE = 4
"""A user's own photos are held to a rate that is this many times lower."""


def fit(found: list[Searches], by_chance: int = 0, unlike_in: str = "") -> dict[str, float]:
    """Return the weights, the threshold and its slopes.

    Each trial may name `by_chance` more strangers than its share. `unlike_in` is the label of the
    trials whose strangers say when two faces are two people.
    """
    weights = fit_terms(found, list(found[0].terms), by_chance)
    fitted = weights | _slopes([margins(each, weights) for each in found if each.allowed])
    fitted["unlike"] = _unlike([x for x in found if x.kind == (unlike_in, "one")], weights)
    return {name: round(float(value), 3) for name, value in fitted.items()}


def fit_with_reserve(found: list[Searches]) -> dict[str, float]:
    """Return `fit` for one set of photos, which is seldom as hard as what is met later."""
    fitted = fit(found)
    return fitted | {"threshold": round(threshold_at(fitted, log10(RESERVE)), 3)}


def holding(searches: Searches, weights: dict[str, float]) -> Searches:
    """Return the searches with these terms added at these weights, so that a fit leaves them."""
    added = sum(weight * searches.terms[name] for name, weight in weights.items())
    free = {name: term for name, term in searches.terms.items() if name not in weights}
    return searches._replace(cosines=searches.cosines + added, terms=free)


def margins(searches: Searches, weights: dict[str, float]) -> NDArray[Any]:
    """Return the scores less the threshold."""
    added = sum(weights.get(name, 0) * term for name, term in searches.terms.items())
    return searches.cosines + added - weights["threshold"]


def fit_terms(found: list[Searches], names: list[str], by_chance: int) -> dict[str, float]:
    """Return the weights of these terms, and the threshold."""
    strangers, known = [x for x in found if x.allowed], [x for x in found if x.importance]
    kinds = np.unique([str(each.kind) for each in strangers], return_inverse=True)[1]
    allowed = SAFETY * np.bincount(kinds, [each.allowed for each in strangers]) + by_chance
    groups = np.repeat(kinds, [len(each.cosines) for each in strangers])
    worth = np.concatenate([np.full(each.total, each.importance / each.total) for each in known])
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
    rows = np.concatenate(
        [np.column_stack([x.cosines, *(x.terms[n] for n in names)]) for x in found]
    )
    return np.column_stack([rows, -np.ones(len(rows))])


def _unlike(strangers: list[Searches], weights: dict[str, float]) -> float:
    """Return the score that `UNLIKE` of the pairs of strangers pass."""
    scores = np.sort(np.concatenate([margins(each, weights) for each in strangers]))
    return scores[-int(UNLIKE * sum(each.total for each in strangers))] + weights["threshold"]


def _slopes(strangers: list[Floats]) -> dict[str, float]:
    """Return the change in score over which strangers grow ten times rarer.

    It differs between sets: a higher rate is safe with a small one, a lower with a large one.
    """
    fewest = min(500, max(map(len, strangers)))
    tails = [np.sort(scores)[-len(scores) // 10 :] for scores in strangers if len(scores) >= fewest]
    fall, rise = log(10) * np.quantile([tail.mean() - tail[0] for tail in tails], (0.05, 0.5))
    return {"tenfold rate": fall, "tenth of the rate": rise}
