"""Naming a face by one of the papers' methods, or saying that it is unknown.

The papers always name the nearest person. Here that person must also be clearly nearer than the
runner-up: the score is the logarithm of the ratio of the two distances.
"""

import random
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from math import log10
from weakref import WeakKeyDictionary

import numpy as np

from polarface.arrays import Floats, Grey
from polarface.detection.faces import Face
from polarface.errors import UsageError
from polarface.gallery.snapshot import Snapshot
from polarface.matching.subspace import Doubles, fit_lda, fit_nlda
from polarface.search.paper_classifiers import (
    Distances,
    People,
    as_blocks,
    as_polar,
    fit_correlation,
    fit_discriminant,
)
from polarface.search.verdicts import Candidate, Verdict

MOST_PHOTOS = 2500
"""Fitting takes cubic time, and null-space LDA needs fewer photos than `as_polar` has pixels."""
_FEW_PEOPLE = 10
_HEADROOM = 0.2  # steps; the tail starts a little above a score of 0
_NO_DISTANCE = 1e-6  # so that an enrolled photo's own score is finite


@dataclass(frozen=True)
class _Method:
    """A classifier, and the scores that strangers reach with it.

    Those scores have an exponential tail, so each tenfold fall in the false-accept rate costs one
    step of score. The step shrinks as rivals grow in number: ``floor + spread / rivals ** 0.7``.
    The constants cover the worst of ORL, Yale, Extended Yale B, Caltech and LFW.
    """

    describe: Callable[[Grey], Floats]
    fit: Callable[[Floats, People], Distances]
    floor: float
    spread: float
    fewest_people: int = 3
    stand_in: float | None = None
    """The distance that stands in for a rival's among few people, if distances have a
    scale of their own."""

    def scores(self, distances: Doubles) -> Doubles:
        """Return how much nearer each person is than their nearest rival, as a log ratio."""
        if self.stand_in and len(distances) < _FEW_PEOPLE:
            return np.log(self.stand_in / distances)
        first, second = np.partition(distances, 1)[:2]
        return np.log(np.where(distances == first, second, first) / distances)

    def cut(self, false_accept: float, people: int) -> float:
        """As with the default method, no one person gets more than a tenth of the rate."""
        if self.stand_in and people < _FEW_PEOPLE:  # then each person is one more chance
            return self.cut(false_accept / _FEW_PEOPLE, _FEW_PEOPLE)
        rate = false_accept * min(1, people / _FEW_PEOPLE)
        return (_HEADROOM - log10(rate)) * (self.floor + self.spread / (people - 1) ** 0.7)


_METHODS = {
    "local-correlation": _Method(as_blocks, fit_correlation, 0.16, 1.35, 1, stand_in=0.01),
    "polar-lda": _Method(as_polar, partial(fit_discriminant, fit_lda), 0.14, 2.8),
    "polar-nlda": _Method(as_polar, partial(fit_discriminant, fit_nlda), 0.095, 2.25),
}


@dataclass(frozen=True)
class _Classifier:
    names: list[str]
    people: People
    distances: Distances


@dataclass
class _Fitting:
    """One method's classifier for one snapshot, which the threads that need it make together."""

    faces: dict[int, Floats] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
    classifier: _Classifier | None = None


_fittings: WeakKeyDictionary[Snapshot, dict[_Method, _Fitting]] = WeakKeyDictionary()


def search_by_paper(
    snapshot: Snapshot, face: Face, method: str, top: int, false_accept: float
) -> Verdict:
    """Return who the face is by one of the papers' methods, with the `top` nearest people."""
    check_gallery_size(method, snapshot.people, len(snapshot))
    if not face.sure:
        return Verdict("no_face", [])
    chosen = _METHODS[method]
    classifier = _classifier(snapshot, chosen)
    distances = np.full(len(classifier.names), np.inf)
    np.minimum.at(distances, classifier.people, classifier.distances(chosen.describe(face.crop)))
    scores = chosen.scores(np.maximum(distances, _NO_DISTANCE))
    ranked = np.argsort(-scores, kind="stable")[:top]
    candidates = [Candidate(classifier.names[each], float(scores[each])) for each in ranked]
    is_clear = candidates[0].score > chosen.cut(false_accept, len(scores))
    return Verdict("match" if is_clear else "unknown", candidates)


def check_gallery_size(method: str, people: int, photos: int) -> None:
    """Raise a UsageError if one of the papers' methods cannot work on a gallery of this size."""
    if photos > MOST_PHOTOS:
        raise UsageError(
            f"{method} takes a gallery of at most {MOST_PHOTOS:,} photos, and this one has "
            f"{photos:,}. Use the method elastic, which has no such limit."
        )
    if people < (fewest := _METHODS[method].fewest_people):
        raise UsageError(
            f"{method} learns what tells people apart, so it needs a gallery of at least {fewest} "
            f"people, and this one has {people}. Enrol more, or use the method elastic."
        )


def _classifier(snapshot: Snapshot, method: _Method) -> _Classifier:
    fitting = _fittings.setdefault(snapshot, {}).setdefault(method, _Fitting())
    if fitting.classifier is None:
        # All reading comes before the lock: a thread may wait for it while holding the gallery.
        rows = range(len(snapshot))
        for row in random.Random().sample(rows, len(rows)):  # so that threads share the rows out
            if row not in fitting.faces:
                fitting.faces[row] = method.describe(snapshot.faces([row])[0].crop)
        enrolled = [entry.name for entry in snapshot.entries(rows)]
        with fitting.lock:
            if fitting.classifier is None:
                names, people = np.unique(enrolled, return_inverse=True)
                faces = np.stack([fitting.faces[row] for row in rows])
                fitting.classifier = _Classifier(names.tolist(), people, method.fit(faces, people))
    return fitting.classifier
