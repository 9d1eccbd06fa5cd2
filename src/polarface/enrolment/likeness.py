"""Whether faces are clearly one person's, or clearly not. Both ask the score for a rate."""

from collections.abc import Iterable, Sequence
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from polarface.detection.face import Face
from polarface.gallery.snapshot import Snapshot
from polarface.grouping.linkage import link
from polarface.imaging.aligned import AlignedFace
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.matcher import StagedMatcher
from polarface.search.index import Index, open_index
from polarface.search.memory import Member, MemoryGallery
from polarface.search.pairs import Comparable
from polarface.search.ranking import templates_of

CLEARLY_SAME = 1e-4
"""The false-accept rate at which a face clearly is an enrolled person."""
_MATCH = DEFAULT_FALSE_ACCEPT / 10
"""The share of pairs of strangers that may match."""
_SAMPLE = 16
"""Two sets of faces are compared through this many of each."""


class Probe(NamedTuple):
    """A face, ready to search with and to be searched."""

    member: Member
    description: object

    @classmethod
    def of(cls, name: str, face: AlignedFace, matcher: StagedMatcher[Any]) -> Probe:
        description = matcher.describe(face)
        return cls(Member.of(name, face, matcher, description), description)


def names_matched(face: Probe, index: Index, false_accept: float) -> list[str]:
    """Return the few people whose score passes the threshold, best first."""
    probe = Face.stored(face.member.face)
    verdict = index.search(
        probe, false_accept=false_accept, description=face.description, rerank=False
    )
    return [name for name, score in verdict.candidates if score > (verdict.threshold or 0)]


def index_of(members: Iterable[Member], matcher: StagedMatcher[Any]) -> Index:
    return open_index(MemoryGallery(list(members)), matcher)


def members_in(snapshot: Snapshot, name: str, rows: list[int]) -> list[Member]:
    held = zip(snapshot.faces(rows), snapshot.entries(rows), snapshot.codes[rows], strict=True)
    return [Member(name, face, each.template, code.tobytes()) for face, each, code in held]


def sample_of[Item](items: Sequence[Item]) -> list[Item]:
    return list(items[:: len(items) // _SAMPLE + 1])


class Album:
    """Faces that are said to be one person's, in groups that match among themselves."""

    def __init__(self, faces: Sequence[Probe], matcher: StagedMatcher[Any]) -> None:
        self._members, self._matcher = [face.member for face in faces], matcher
        self._faces = [Comparable.of(matcher, face.description) for face in faces]
        groups = link(self._faces, range(len(faces))) if len(faces) > 1 else [[0]] * len(faces)
        self.groups = sorted(groups, key=len, reverse=True)

    def clear(self, places: Iterable[int]) -> list[int]:
        return [place for place in places if self._is_clear(self._members[place])]

    def outsiders(self, known: Sequence[Member] = (), *, clearly: bool = True) -> list[int]:
        """Return the faces of the groups that are unlike the `known` ones and all the rest.

        Without any known, the largest group counts as the person. Unless `clearly`, any face is
        evidence.
        """
        person, others = list(known), list(self.groups)
        if not person and others:
            largest = (
                max(others, key=lambda group: len(self.clear(group))) if others[1:] else others[0]
            )
            person = [self._members[place] for place in largest]
            others.remove(largest)
        while alike := next((g for g in others if not self._is_unlike(g, person, clearly)), None):
            person += [self._members[place] for place in alike]
            others.remove(alike)
        return [place for group in others for place in group]

    def _is_unlike(self, group: list[int], person: list[Member], clearly: bool) -> bool:
        """Say whether no two of their faces match, and on average they score as strangers do."""
        group, person = sample_of(group), sample_of(person)
        templates = templates_of(self._matcher, person)
        scores = np.array([self._faces[place].against(templates) for place in group])
        if scores.max() > self._faces[0].threshold(_MATCH / sqrt(scores.size)):
            return False
        if clearly:
            rows = [self._is_clear(self._members[place]) for place in group]
            scores = scores[np.ix_(rows, list(map(self._is_clear, person)))]
        return bool(scores.size and scores.mean() < self._matcher.calibration.unlike_below())

    def _is_clear(self, member: Member) -> bool:
        return self._matcher.is_clear(member.face, templates_of(self._matcher, [member]))
