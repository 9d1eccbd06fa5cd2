"""The terms of the fused score in many galleries, drawn from a trial's pairs of faces."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from polarface.arrays import Floats, Numbers
from polarface.calibrating.trials import LabelledFace, Pairs, Searches
from polarface.detection.face import Face
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT, RIVALS
from polarface.methods.fused import FusedFeatures, FusedMatcher
from polarface.methods.fused.calibration import FITTED_PEOPLE, terms
from polarface.search.index import open_index
from polarface.search.memory import Member, MemoryGallery
from polarface.search.ranking import templates_of
from polarface.search.vectors import embed_faces
from polarface.workers.threads import Threads

_RERANKED, _MOST_RERANKED = 0.01, 100
"""The share of the pairs of strangers, the best, that the search is run on."""


class _Described(NamedTuple):
    face: Face
    description: FusedFeatures
    member: Member


def vector_terms(
    pairs: Pairs, matcher: FusedMatcher, workers: int | None = None
) -> tuple[Floats, dict[str, Floats]]:
    """Return every pair's cosine, and the terms that need only the vectors."""
    rows = embed_faces(matcher, [each.face for each in pairs.faces], workers)
    return matcher.vectors.terms(rows, rows[pairs.columns])


def searches_in(pairs: Pairs, matcher: FusedMatcher, workers: int | None = None) -> list[Searches]:
    matcher = copy(matcher)
    matcher.calibration = replace(matcher.calibration, reranked=(-inf, inf))
    faces, crowd = (_described(some, matcher, workers) for some in (pairs.faces, pairs.trial.crowd))
    raw = _reranked(faces, pairs, matcher, workers)
    beside = _first_pass(faces, crowd, matcher, workers) if crowd else raw[:, :0]
    names, is_first, strange = (
        pairs.names[pairs.columns],
        pairs.is_first[pairs.columns],
        pairs.strange,
    )

    rng, scores = np.random.default_rng(0), _scores(raw, matcher)
    leaders: dict[str, list[NDArray[np.void]]] = defaultdict(list)  # each before its rivals
    for row, column in np.argwhere(pairs.nearest_strangers(scores)).tolist():
        leaders["one"].append(raw[row, [column]])
        if pairs.trial.meets_crowd:
            leaders["one in a crowd"].append(np.r_[raw[row, [column]], beside[row]])
    for row in range(len(faces)):
        for side in is_first, ~is_first:
            pool = _one_each(np.flatnonzero(strange[row] & side), names, rng)
            tens = [pool[start : start + RIVALS] for start in range(0, min(len(pool), 40), RIVALS)]
            galleries = [("ten", ten) for ten in tens if len(ten) >= 5] + [("all", pool)]
            for kind, gallery in galleries[: len(galleries) - (len(pool) <= RIVALS)]:
                leaders[kind].append(raw[row, gallery[np.argsort(-scores[row, gallery])]])
        others = _one_each(np.flatnonzero(strange[row] & is_first), names, rng)
        for column in np.flatnonzero(pairs.true[row]).tolist():
            leaders["known"].append(raw[row, np.r_[column, others]])
            leaders["known at home"].append(np.r_[raw[row, [column]], beside[row, :2]])
    return [_gathered(pairs, kind, found, matcher) for kind, found in leaders.items()]


def _described(
    faces: Sequence[LabelledFace], matcher: FusedMatcher, workers: int | None
) -> list[_Described]:
    def describe(labelled: LabelledFace) -> _Described:
        face = labelled.face
        description = matcher.describe(face.aligned)
        return _Described(face, description, Member.of("", face.aligned, matcher, description))

    with Threads[LabelledFace](workers) as threads:
        return list(threads.map(describe, faces))


def _first_pass(
    faces: list[_Described], enrolled: list[_Described], matcher: FusedMatcher, workers: int | None
) -> NDArray[np.void]:
    templates = templates_of(matcher, [each.member for each in enrolled])
    with Threads[_Described](workers) as threads:
        rows = threads.map(lambda face: matcher.compare([face.description], templates), faces)
        return np.concatenate(list(rows))


def _reranked(
    faces: list[_Described], pairs: Pairs, matcher: FusedMatcher, workers: int | None
) -> NDArray[np.void]:
    """Return every pair's evidence: by the real search where it may matter."""
    enrolled = [faces[column] for column in pairs.columns]

    def search(pair: Numbers) -> NDArray[np.void]:
        face, description, _ = faces[pair[0]]
        index = open_index(MemoryGallery([enrolled[pair[1]].member]), matcher)
        return index.search(face, top=1, description=description).matches[0].raw

    raw = _first_pass(faces, enrolled, matcher, workers)
    scores, true, strange = _scores(raw, matcher), pairs.true, pairs.strange
    count = min(int(_RERANKED * strange.sum()) + 1, _MOST_RERANKED)
    clear = matcher.calibration.threshold(DEFAULT_FALSE_ACCEPT, 1) + 0.2
    chosen = np.argwhere(
        (strange & (scores >= np.sort(scores[strange])[-count])) | (true & (scores < clear))
    )
    with Threads[Numbers](workers) as threads:
        for (row, column), evidence in zip(chosen, threads.map(search, chosen), strict=True):
            raw[row, column] = evidence
    return raw


def _scores(raw: NDArray[np.void], matcher: FusedMatcher) -> Floats:
    return matcher.calibration.pair_scores(raw.ravel(), raw[:0]).reshape(raw.shape)


def _one_each(columns: Numbers, names: NDArray[np.str_], rng: Generator) -> Numbers:
    shuffled = rng.permutation(columns)
    firsts = shuffled[np.unique(names[shuffled], return_index=True)[1]]
    return rng.permutation(firsts)[:FITTED_PEOPLE]


def _gathered(
    pairs: Pairs, kind: str, galleries: list[NDArray[np.void]], matcher: FusedMatcher
) -> Searches:
    rows = []
    for raw in galleries:
        rivals = raw[1:][np.argsort(-raw["cosine"][1:])[:RIVALS]]
        rows.append(terms(raw[:1], rivals, len(raw), matcher.strangers))
    columns = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
    cosines = np.array([raw["cosine"][0] for raw in galleries])
    return pairs.searches(kind, cosines, columns, list(map(len, galleries)))
