"""Scoring a set of enrolled faces against one probe."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Numbers
from polarface.gallery.snapshot import Entry
from polarface.methods.calibration import RIVALS, Evidence, best_faces
from polarface.methods.matcher import Matcher, StagedMatcher, Templates, VectorMatcher
from polarface.search.memory import Member
from polarface.search.results import Candidate, Match

_PHOTOS_COMPARED = 3
"""Of each finalist's photos, only this many are compared in full."""
_BESIDE_RIVALS = 3
"""The fewest people whom screening adds to the rivals by cosine."""


class Comparisons(NamedTuple):
    """Some of a shortlist's faces, each compared with the description of the probe that fits it."""

    faces: Numbers
    """Places in the shortlist. The cohort's follow the enrolled ones."""
    raw: NDArray[Any]
    probes: list[Any]

    @classmethod
    def best_of(cls, several: Sequence[Comparisons], matcher: StagedMatcher[Any]) -> Comparisons:
        """Keep for each face the comparison at the pose that fits it best."""
        faces = np.concatenate([each.faces for each in several])
        raw = np.concatenate([each.raw for each in several])
        probes = [probe for each in several for probe in each.probes]
        order = np.argsort(-matcher.pose_fits(raw), kind="stable")
        kept = order[np.unique(faces[order], return_index=True)[1]]
        return cls(faces[kept], raw[kept], [probes[place] for place in kept])


class Shortlist:
    """Enrolled faces with their templates at hand."""

    def __init__(
        self,
        matcher: Matcher[Any],
        rows: Sequence[int],
        entries: Sequence[Entry],
        templates: Templates,
        gallery_people: int,
    ) -> None:
        self._gallery_people = gallery_people
        self.rows, self.entries, self.templates = rows, entries, templates
        numbers: dict[str, int] = {}
        people = [numbers.setdefault(entry.name, len(numbers)) for entry in entries]
        self.people = np.array(people, np.intp)
        self._photos = np.bincount(self.people)[self.people]
        self.matcher = matcher.fit(templates, self.people)

    def entry(self, row: int) -> Entry:
        return self.entries[self.rows.index(row)]

    def compare(self, probe: object, faces: Numbers | None = None) -> Comparisons:
        """Compare the probe with these faces, or with all."""
        templates = self.templates if faces is None else self.templates[faces]
        raw = np.asarray(self.matcher.compare([probe], templates))[0]
        return Comparisons(np.arange(len(raw)) if faces is None else faces, raw, [probe] * len(raw))

    def evidence(self, comparisons: Comparisons) -> Evidence:
        enrolled = comparisons.faces < len(self.entries)
        faces, raw = comparisons.faces[enrolled], comparisons.raw
        people, photos = self.people[faces], self._photos[faces]
        return Evidence(raw[enrolled], people, photos, raw[~enrolled], self._gallery_people)

    def rank(self, comparisons: Comparisons) -> Iterator[Match]:
        """Yield each compared person's best face, best first."""
        evidence = self.evidence(comparisons)
        scores = self.matcher.calibration.scores(evidence)
        places = np.flatnonzero(comparisons.faces < len(self.entries))
        for best in best_faces(evidence.people, scores).tolist():
            place = places[best]
            face = comparisons.faces[place]
            yield Match(
                Candidate(self.entries[face].name, float(scores[best])),
                self.rows[face],
                comparisons.raw[place],
                comparisons.probes[place],
                self.templates[face : face + 1],
            )


class StagedShortlist(Shortlist):
    """Stored templates, followed by the cohort if they are of few people."""

    matcher: StagedMatcher[Any]

    def __init__(
        self,
        matcher: StagedMatcher[Any],
        rows: Sequence[int],
        entries: Sequence[Entry],
        gallery_people: int,
    ) -> None:
        templates = templates_of(matcher, entries)
        if len({entry.name for entry in entries}) < matcher.cohort_below:
            templates = np.concatenate([templates, matcher.cohort()])
        super().__init__(matcher, rows, entries, templates, gallery_people)

    def compare_finalists(self, probe: object, people: int) -> Comparisons:
        """Compare in full `people` who are rivals or screen best, and the cohort's nearest."""
        quick, rivals = self.matcher.screen(probe, self.templates), self._rivals(probe)
        enrolled = len(self.entries)
        chosen: dict[int, list[int]] = {person: [] for person in self.people[rivals].tolist()}
        people = max(people, len(chosen) + _BESIDE_RIVALS)
        order = np.argsort(-quick[:enrolled], kind="stable")
        for face, person in zip(order.tolist(), self.people[order].tolist(), strict=True):
            if person in chosen or len(chosen) < people:
                chosen.setdefault(person, []).append(face)
        made_up = enrolled + np.argsort(-quick[enrolled:])[:RIVALS]
        finalists = [face for faces in chosen.values() for face in faces[:_PHOTOS_COMPARED]]
        return self.compare(probe, np.array([*dict.fromkeys([*finalists, *rivals]), *made_up]))

    def _rivals(self, probe: object) -> Numbers:
        """Return the nearest face of each of the nearest people by cosine, if there is one."""
        if not isinstance(self.matcher, VectorMatcher):
            return np.empty(0, np.intp)
        cosines = self.matcher.cosines(probe, self.templates[: len(self.entries)])
        return best_faces(self.people, cosines)[: RIVALS + 1]


def templates_of(matcher: StagedMatcher[Any], entries: Sequence[Entry | Member]) -> Templates:
    return np.frombuffer(b"".join(entry.template for entry in entries), matcher.template_type)
