"""Every search that a split calls for, by the index that `identify` uses."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats, Numbers
from polarface.evaluation.samples import Sample
from polarface.evaluation.splits import Rounds
from polarface.imaging.aligned import AlignedFace
from polarface.methods.matcher import Matcher, StagedMatcher, Templates
from polarface.search.index import Index, open_index
from polarface.search.memory import MemoryGallery
from polarface.search.results import Status

RANKS = 10
"""How deep the CMC goes."""
_RATES = [float(f"{digits}e{power}") for power in range(-13, -1) for digits in range(10, 100)]
"""Every false-accept rate of two digits from 1e-12 to 0.99, in ascending order."""


@dataclass(frozen=True, slots=True)
class Attempt:
    """One probe, searched for in one gallery."""

    photo: int
    name: str
    known: bool
    """Whether the split put its person in the gallery."""
    status: Status
    leader: str | None
    rank: float
    """Of its own person, from 1; infinite if they were no candidate."""
    scores: Floats
    """The candidates', best first; none if no face was compared."""
    highest_refusing_rate: float
    """The highest false-accept rate whose threshold the leader does not pass; 0 if none."""
    people: int
    """How many the gallery held."""
    enrolled: Numbers
    """The photos that the split put in the gallery."""

    @property
    def top_score(self) -> float:
        return float(self.scores[0]) if len(self.scores) else -inf

    @property
    def own_score(self) -> float:
        return float(self.scores[int(self.rank) - 1]) if self.rank < inf else -inf


@dataclass(frozen=True)
class Searches:
    """One method's searches among labelled photos."""

    names: Sequence[str]
    samples: Sequence[Sample]
    matcher: Matcher[Any]
    false_accept: float

    def over(self, rounds: Rounds) -> Iterator[Callable[[], Attempt]]:
        """Yield each search, for any thread to run. Galleries are made as they are reached."""
        staged = isinstance(self.matcher, StagedMatcher)
        matcher = self.matcher if staged else _Predescribed(self.matcher, self.samples)
        for enrolled, known, strangers in rounds:
            members = [member for row in enrolled if (member := self.samples[row].member)]
            index = open_index(MemoryGallery(members), matcher)
            top = RANKS if staged else index.gallery.people
            for photos, is_known in (known, True), (strangers, False):
                for photo in photos:
                    yield partial(self._attempt, index, top, enrolled, photo, is_known)

    def _attempt(
        self, index: Index, top: int, enrolled: Numbers, photo: int, known: bool
    ) -> Attempt:
        face, refusal, description, _ = self.samples[photo]
        name, people = self.names[photo], index.gallery.people
        verdict = face and index.search(
            face, top=top, false_accept=self.false_accept, description=description
        )
        status: Status = "no_face"
        candidates = []
        if verdict and verdict.status != "no_face":
            status, candidates = verdict.status, verdict.candidates
        elif refusal and refusal.status in ("too_dark", "unreadable"):
            status = refusal.status
        names = [each.name for each in candidates]
        return Attempt(
            photo,
            name,
            known,
            status,
            next(iter(names), None),
            names.index(name) + 1 if name in names else inf,
            np.array([each.score for each in candidates], np.float32),
            self._highest_refusing_rate(candidates[0].score, people) if names else _RATES[-1],
            people,
            enrolled,
        )

    def _highest_refusing_rate(self, score: float, people: int) -> float:
        threshold = self.matcher.calibration.threshold
        refusing = bisect_left(_RATES, True, key=lambda rate: score > threshold(rate, people))
        return _RATES[refusing - 1] if refusing else 0


class _Predescribed(Matcher[Any]):
    """Looks up the samples' descriptions, which an index would make again for each gallery."""

    def __init__(self, matcher: Matcher[Any], samples: Sequence[Sample]) -> None:
        self.id, self.calibration = matcher.id, matcher.calibration
        self._matcher = matcher
        self._descriptions = {each.face.aligned: each.description for each in samples if each.face}

    def describe(self, face: AlignedFace) -> object:
        return self._descriptions[face]

    def compare(self, probes: Sequence[object], templates: Templates) -> NDArray[Any]:
        return self._matcher.compare(probes, templates)

    def template(self, description: object) -> Templates:
        return self._matcher.template(description)

    def fit(self, templates: Templates, people: Numbers) -> Matcher[Any]:
        return self._matcher.fit(templates, people)
