"""Fit the default method's weights and threshold, on the first half of each set's people.

    PYTHONPATH=benchmarks python tools/fit_fusion.py    # about five minutes on two cores

It names as many probes as it can, while in every set and at every gallery size strangers stay
below `SAFETY` of the promised rate. It writes polarface/fitted/fusion.json.
"""

import json
from collections import Counter
from collections.abc import Iterator
from math import log
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from samples import Sample, samples
from scipy.optimize import minimize
from scipy.special import expit
from sets import SHARED_PATTERNS, STUDIO_ALTERATIONS, Sets

from polarface import Face
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT, RIVALS, Evidence, search_rate
from polarface.methods.fused import FusedFeatures, FusedMatcher
from polarface.methods.fused.calibration import FITTED_PEOPLE, terms
from polarface.methods.matcher import Templates
from polarface.networks import FITTED
from polarface.workers.threads import Threads

IMPORTANCE = {
    "lfw": 14,
    "tilted": 5,
    **dict.fromkeys(("crops", "scenes"), 2),
    **dict.fromkeys(("muct", "london", "caltech", "yale", "orl", "crops-32", "rendered"), 0.5),
    **dict.fromkeys(("night", "mask", "wired-glass", "stretched"), 0.75),
    **{f"{kind}-both": 1.5 for kind in SHARED_PATTERNS},
    **{f"muct-{kind}": 0.25 for kind in STUDIO_ALTERATIONS},
}
"""What a missed probe of each set counts for. `webcam` is too small to split, and is left out."""
MOST_PROBES = 560
OTHER_PROBES = 20
"""Strangers also meet this many probes as enrolled photos, which share their light."""
CROWD = 50
"""Strangers also meet a few people of their own set among this many of another."""
LEADERS = 3
"""A probe is registered to so many of each kind of stranger, the nearest by cosine."""
SAFETY = 0.8
HEADROOM = 0.006
"""Added to the threshold, since other people's strangers score higher than those fitted to."""
STRANGER_SOFTNESS, PROBE_SOFTNESS = 0.015, 0.025
"""Scores are blurred by this much, which extends the strangers' tail beyond the sample."""
MATCHER = FusedMatcher()


class Search(NamedTuple):
    """The faces that might lead one search."""

    group: tuple[str, int, str]
    """The set, and the gallery's size and kind."""
    known: bool
    cosines: NDArray[np.float32]
    terms: NDArray[np.float32]


def searches(name: str, sets: Sets, crowd: list[Sample]) -> list[Search]:
    trial = sets[name]
    gallery, probes = trial.among(trial.fitted)[:2]
    probes = probes[:: -(-len(probes) // MOST_PROBES)]
    enrolled = [each for each in samples(gallery, trial, MATCHER) if each.member]
    probed = [each for each in samples(probes, trial, MATCHER) if each.member]

    def of_probe(number: int) -> list[Search]:
        rng, probe = np.random.default_rng(number), probed[number]
        own = [each for each in enrolled if each.person == probe.person]
        others = _one_each(enrolled, probe, FITTED_PEOPLE - 1, rng)
        alike = _one_each(probed, probe, OTHER_PROBES, rng)
        return list(_galleries(name, probe, own, others, alike, crowd, rng))

    with Threads(None, len(probed)) as threads:
        return [each for some in threads.map(of_probe, range(len(probed))) for each in some]


def _one_each(pool: list[Sample], probe: Sample, count: int, rng: Generator) -> list[Sample]:
    shuffled = (pool[place] for place in rng.permutation(len(pool)))
    return list({each.person: each for each in shuffled if each.person != probe.person}.values())[
        :count
    ]


def _galleries(
    name: str,
    probe: Sample,
    own: list[Sample],
    others: list[Sample],
    alike: list[Sample],
    crowd: list[Sample],
    rng: Generator,
) -> Iterator[Search]:
    """Compare the probe with everyone once, as reranking would, and draw galleries from that."""
    faces = own + others + alike + crowd
    templates = np.frombuffer(
        b"".join(each.member.template for each in faces), MATCHER.template_type
    )
    cohort = MATCHER.cohort()
    cohort = cohort[np.argsort(-MATCHER.screen(probe.description, cohort))[:RIVALS]]
    leader = MATCHER.screen(probe.description, templates).argmax()
    like = faces[leader].face.aligned.framing
    variants = MATCHER.variants(probe.face, probe.description, templates[[leader]], like)
    raw = MATCHER.compare(variants, np.concatenate([templates, cohort]))
    raw = raw[raw["similarity"].argmax(axis=0), np.arange(raw.shape[1])]

    first, middle, last = np.cumsum([len(own), len(others), len(alike)])
    for pool in np.split(np.arange(last), [first, middle]):
        for row in pool[np.argsort(-raw["cosine"][pool])[:LEADERS]]:
            as_leader = _registered(probe.face, variants[0], probe.description, templates[[row]])
            raw[row] = max(raw[row], as_leader, key=lambda evidence: evidence["similarity"])

    def search(rows: NDArray[np.intp], known: bool, kind: str) -> Search:
        """Return the search of these faces. Of a crowd, none is near enough to lead."""
        everyone = np.r_[rows, last : len(faces)] if kind == "crowd" else rows
        size = len(everyone)
        made_up = raw[len(faces) :][: RIVALS * (size < MATCHER.cohort_below)]
        added = terms(
            Evidence(raw[everyone], np.arange(size), np.ones(size), made_up, size),
            MATCHER.elastic.calibration,
        )
        leaders = (
            [0] if known else list({raw[rows][by].argmax() for by in ("similarity", "cosine")})
        )
        chosen = np.stack(list(added.values()), axis=1)[leaders]
        return Search((name, size, kind), known, raw["cosine"][rows][leaders], chosen)

    enrolled, probes = np.arange(first, middle), np.arange(middle, last)
    for kind, pool in ("enrolled", enrolled), ("probes", probes):
        for size, draws in {1: 20, 3: 6, 10: 3, len(pool): 1}.items():
            yield from (search(rows, False, kind) for rows in _draws(pool, size, draws, rng))
    if crowd:
        few = _draws(np.r_[enrolled, probes], 6, 3, rng)
        yield from (search(rows, False, "crowd") for rows in few)
    for size in (0, min(9, len(others)), len(others)) if own else ():
        yield search(np.arange(size + 1), True, "enrolled")


def _registered(
    face: Face, reranked: FusedFeatures, first: FusedFeatures, template: Templates
) -> NDArray[np.float32]:
    """Return the evidence for an enrolled face in a gallery that it leads."""
    features = MATCHER.elastic.registered(face, first.elastic, template["elastic"])
    probe = reranked._replace(elastic=features._replace(light=first.elastic.light))
    return MATCHER.compare([probe], template)[0, 0]


def _draws(pool: NDArray[np.intp], size: int, most: int, rng: Generator) -> NDArray[np.intp]:
    count = min(most, len(pool) // size)
    return rng.permutation(pool)[: count * size].reshape(count, size)


def fit(found: list[Search]) -> dict[str, float]:
    known, strangers = ([each for each in found if each.known == side] for side in (True, False))
    probes, probe_groups, probe_weights = _table(known)
    others, groups, weights = _table(strangers)
    probe_weights *= [
        IMPORTANCE[name] * (0.4 if size == 1 else 0.5) for name, size, _ in probe_groups
    ]
    weights /= [SAFETY * search_rate(DEFAULT_FALSE_ACCEPT, size) for _, size, _ in groups]
    numbers = np.unique([str(group) for group in groups], return_inverse=True)[1]
    scale = np.append(others[:, 1:-1].std(axis=0), 1) * 10

    def loss(scaled: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        factors = np.append(1, scaled / scale)
        passed = expit(others @ factors / STRANGER_SOFTNESS)
        missed = expit(-(probes @ factors) / PROBE_SOFTNESS)
        shares = np.bincount(numbers, weights * passed) + 1e-12  # of what each group is allowed
        excess = np.maximum(np.log(shares), 0)
        slope = (2 * excess / shares)[numbers] * weights * passed * (1 - passed) / STRANGER_SOFTNESS
        gradient = slope @ others - probe_weights * missed * (1 - missed) @ probes / PROBE_SOFTNESS
        decay = 0.002 * np.append(scaled[:-1], 0)
        value = excess @ excess + probe_weights @ missed + decay @ scaled
        return value, gradient[1:] / scale + 2 * decay

    names = [*_term_names(), "threshold"]
    start = [{"rivals' cosine": -1, "threshold": 0.5}.get(name, 0) for name in names]
    factors = minimize(loss, start * scale, jac=True, method="L-BFGS-B", tol=1e-12).x / scale
    scores = others @ np.append(1, factors)
    fitted = dict(zip(names, factors, strict=True)) | _slopes(scores, numbers)
    fitted["threshold"] += HEADROOM
    return {name: round(float(value), 3) for name, value in fitted.items()}


def _table(found: list[Search]) -> tuple[NDArray[np.float64], list[tuple], NDArray[np.float64]]:
    """Return rows (cosine, terms, -1), each row's group, and 1 over that group's searches."""
    rows = np.concatenate([np.column_stack([each.cosines, each.terms]) for each in found])
    groups = [each.group for each in found for _ in each.cosines]
    counts = Counter(each.group for each in found)
    return (
        np.column_stack([rows, -np.ones(len(rows))]),
        groups,
        1 / np.array([counts[g] for g in groups]),
    )


def _term_names() -> list[str]:
    return list(MATCHER.weights)[:-3]


def _slopes(scores: NDArray[np.float64], groups: NDArray[np.intp]) -> dict[str, float]:
    """Return the change in score over which strangers grow ten times rarer.

    It differs between groups: a higher rate is safe with a small one, a lower with a large one.
    """
    tails = (
        np.sort(scores[groups == group]) for group in np.flatnonzero(np.bincount(groups) >= 500)
    )
    tails = [tail[-len(tail) // 20 :] for tail in tails]
    fall, rise = log(10) * np.quantile([tail.mean() - tail[0] for tail in tails], (0.02, 0.5))
    return {"tenfold rate": fall, "tenth of the rate": rise}


def all_searches(sets: Sets) -> Iterator[Search]:
    lfw = sets["lfw"].among(sets["lfw"].fitted)
    crowd = [each for each in samples(lfw.gallery[:CROWD], lfw, MATCHER) if each.member]
    for name in IMPORTANCE:
        yield from searches(name, sets, [] if name == "lfw" else crowd)


def main() -> None:
    weights = fit(list(all_searches(Sets())))
    (FITTED / "fusion.json").write_text(json.dumps(weights, indent=2) + "\n")
    print(weights)


if __name__ == "__main__":
    main()
