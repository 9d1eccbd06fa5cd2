"""The terms of the score in many galleries, drawn from each set's pairs of faces."""

from collections import defaultdict
from math import inf
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from samples import Sample, index_of, verdicts
from sets import family_of

from fusion.sources import FittingSet
from polarface.arrays import Floats, Numbers
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT, RIVALS, search_rate
from polarface.methods.fused import FusedMatcher
from polarface.methods.fused.calibration import FITTED_PEOPLE, FusedCalibration, terms
from polarface.methods.fused.population import Population
from polarface.search.memory import Member
from polarface.search.ranking import templates_of
from polarface.workers.threads import Threads

_MOST_ENROLLED = 130
_CROWD = 50
"""Strangers also meet one of their own set among this many of `lfw`."""
_RERANKED, _MOST_RERANKED = 0.01, 100
"""The share of the pairs of strangers, the best, that the search is run on."""
_KEPT = 0.08
"""The share of the pairs of strangers that could come near any threshold."""


class Searches(NamedTuple):
    """The leaders of one set's searches in one kind of gallery."""

    source: str
    kind: tuple[str, str]
    cosines: Floats
    terms: dict[str, Floats]
    count: int
    """With the searches whose leaders are too low to be listed."""
    allowed: float = 0
    """For strangers, how many may be named."""
    importance: float = 0
    """For enrolled people, what missing all counts for."""


def searches_in(own: FittingSet, sets: list[FittingSet], population: Population) -> list[Searches]:
    matcher = FusedMatcher(population=population)
    matcher.calibration = FusedCalibration(reranked=(-inf, inf))
    first = own.enrolled[: 2 * _MOST_ENROLLED]
    known = {each.person for each in first}
    faces = _described(first + [x for x in own.probes if x.person in known or not first], matcher)
    crowd = _described(sets[0].enrolled[:_CROWD], matcher)
    is_first = np.arange(len(faces)) < len(first)
    columns = np.flatnonzero([each.member is not None for each in faces])
    later = columns[~is_first[columns]]
    step = 1 if own.same_light else len(later) // max(_MOST_ENROLLED - len(first), 1) + 1
    columns = np.r_[columns[is_first[columns]], later[::step]]

    names = np.array([each.person for each in faces])
    families = np.array(list(map(family_of, names))) if own.name == "families" else names
    true = (names[:, None] == names[columns]) & is_first[columns] & ~is_first[:, None]
    strange = (families[:, None] != families[columns]) & [[each.face.sure] for each in faces]
    if own.same_light:
        lamps = np.array([Path(each.face.path).name for each in faces])
        strange &= lamps[:, None] == lamps[columns]
    raw = _reranked(faces, [faces[column] for column in columns], true, strange, matcher)
    beside = _first_pass(faces, crowd, matcher)

    rng, scores = np.random.default_rng(0), _scores(raw, matcher)
    leaders: dict[str, list[NDArray[np.void]]] = defaultdict(list)  # each before its rivals
    kept = strange & (scores >= np.quantile(scores[strange], 1 - _KEPT))
    for row, column in np.argwhere(kept):
        leaders["one"].append(raw[row, [column]])
        if own.source != "lfw":
            leaders["one in a crowd"].append(np.r_[raw[row, [column]], beside[row]])
    for row in range(len(faces)):
        for side in is_first[columns], ~is_first[columns]:
            pool = _one_each(np.flatnonzero(strange[row] & side), names[columns], rng)
            tens = [pool[start : start + RIVALS] for start in range(0, min(len(pool), 40), RIVALS)]
            galleries = [("ten", ten) for ten in tens if len(ten) >= 5] + [("all", pool)]
            for kind, gallery in galleries[: len(galleries) - (len(pool) <= RIVALS)]:
                leaders[kind].append(raw[row, gallery[np.argsort(-scores[row, gallery])]])
        others = _one_each(np.flatnonzero(strange[row] & is_first[columns]), names[columns], rng)
        for column in np.flatnonzero(true[row]):
            leaders["known"].append(raw[row, np.r_[column, others]])
            leaders["known at home"].append(np.r_[raw[row, [column]], beside[row, :2]])
    return [_gathered(own, kind, found, int(strange.sum())) for kind, found in leaders.items()]


def _described(found: list[Sample], matcher: FusedMatcher) -> list[Sample]:
    def describe(sample: Sample) -> Sample:
        description = matcher.describe(sample.face.aligned)
        member = sample.member and Member.of("", sample.face.aligned, matcher, description)
        return sample._replace(description=description, member=member)

    with Threads(None) as threads:
        return list(threads.map(describe, found))


def _first_pass(
    faces: list[Sample], enrolled: list[Sample], matcher: FusedMatcher
) -> NDArray[np.void]:
    templates = templates_of(matcher, [each.member for each in enrolled if each.member])
    with Threads(None) as threads:
        rows = threads.map(lambda face: matcher.compare([face.description], templates), faces)
        return np.concatenate(list(rows))


def _reranked(
    faces: list[Sample],
    enrolled: list[Sample],
    true: NDArray[np.bool_],
    strange: NDArray[np.bool_],
    matcher: FusedMatcher,
) -> NDArray[np.void]:
    """Return every pair's evidence: by the real search where it may matter."""
    raw = _first_pass(faces, enrolled, matcher)
    scores = _scores(raw, matcher)
    count = min(int(_RERANKED * strange.sum()) + 1, _MOST_RERANKED)
    clear = matcher.calibration.threshold(DEFAULT_FALSE_ACCEPT, 1) + 0.2
    pairs = np.argwhere(
        (strange & (scores >= np.sort(scores[strange])[-count])) | (true & (scores < clear))
    )
    searches = [(index_of([enrolled[column]], matcher), faces[row]) for row, column in pairs]
    for (row, column), verdict in zip(pairs, verdicts(searches), strict=True):
        raw[row, column] = verdict.matches[0].raw
    return raw


def _scores(raw: NDArray[np.void], matcher: FusedMatcher) -> Floats:
    return matcher.calibration.pair_scores(raw.ravel(), raw[:0]).reshape(raw.shape)


def _one_each(columns: Numbers, names: NDArray[np.str_], rng: Generator) -> Numbers:
    shuffled = rng.permutation(columns)
    firsts = shuffled[np.unique(names[shuffled], return_index=True)[1]]
    return rng.permutation(firsts)[:FITTED_PEOPLE]


def _gathered(
    own: FittingSet, kind: str, galleries: list[NDArray[np.void]], pairs: int
) -> Searches:
    rows = []
    for raw in galleries:
        rivals = raw[1:][np.argsort(-raw["cosine"][1:])[:RIVALS]]
        rows.append(terms(raw[:1], rivals, len(raw)))
    columns = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
    cosines = np.array([raw["cosine"][0] for raw in galleries])
    # The altered sets of `caltech` are too small to be judged one by one.
    label = own.source if own.source == "caltech" else own.name
    found = Searches(own.source, (label, kind), cosines, columns, len(rows))
    if kind.startswith("known"):
        among_all, at_home = (0.1, 1) if own.source in ("ages", "families") else (1, 0.5)
        weight = among_all if kind == "known" else at_home
        return found._replace(importance=own.importance * weight)
    if kind.startswith("one"):
        return found._replace(count=pairs, allowed=pairs * search_rate(DEFAULT_FALSE_ACCEPT, 1))
    return found._replace(allowed=sum(search_rate(DEFAULT_FALSE_ACCEPT, len(x)) for x in galleries))
