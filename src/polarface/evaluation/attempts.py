"""Every search that a split calls for, by the path that `identify` takes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import NamedTuple, TypeAlias

import numpy as np

from polarface.arrays import Floats
from polarface.evaluation.samples import Sample, SampleGallery
from polarface.evaluation.splits import Numbers, Rounds
from polarface.recognizer.results import Status
from polarface.search.search import search

RANKS = 10
"""How deep the CMC goes. Asked for many more, the default method would search differently."""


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


Search: TypeAlias = Callable[[], list[Attempt]]
"""Makes every method's attempt at one probe in one gallery."""


class Searcher(NamedTuple):
    """Photos, and how they are to be searched for."""

    names: Sequence[str]
    samples: Sequence[Sample]
    methods: Sequence[str]
    false_accept: float

    def searches(self, rounds: Rounds) -> Iterator[Search]:
        for enrolled, known, strangers in rounds:
            gallery = SampleGallery((self.names[row], self.samples[row]) for row in enrolled)
            for photos, is_known in (known, True), (strangers, False):
                for photo in photos:
                    yield partial(self._attempts, gallery, enrolled, photo, is_known)

    def _attempts(
        self, gallery: SampleGallery, enrolled: Numbers, photo: int, known: bool
    ) -> list[Attempt]:
        name, sample = self.names[photo], self.samples[photo]
        attempts = []
        for method in self.methods:
            status: Status = sample.examined.otherwise
            names: list[str] = []
            scores: list[float] = []
            if sample.face:
                top = RANKS if method == "elastic" else gallery.people
                verdict = search(
                    gallery, sample.face, top=top, false_accept=self.false_accept, method=method
                )
                if verdict.status != "no_face":
                    status = verdict.status
                    names = [each.name for each in verdict.candidates]
                    scores = [each.score for each in verdict.candidates]
            rank = names.index(name) + 1 if name in names else inf
            leader = next(iter(names), None)
            found = status, leader, rank, np.array(scores, np.float32)
            attempts.append(Attempt(photo, name, known, *found, gallery.people, enrolled))
        return attempts
