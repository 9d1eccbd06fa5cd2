"""Refusing new faces that would give someone a wrong name."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

from polarface.detection.photos import Refusal
from polarface.enrolment.likeness import (
    CLEARLY_SAME,
    Album,
    Probe,
    index_of,
    members_in,
    names_matched,
    sample_of,
)
from polarface.errors import Message
from polarface.gallery.snapshot import Snapshot
from polarface.methods.matcher import StagedMatcher
from polarface.search.index import Index
from polarface.search.memory import Member
from polarface.search.searcher import Searcher


class Newcomer(NamedTuple):
    """A face that the gallery does not hold."""

    position: int  # of its photo in the input
    label: str
    face: Probe


class Screener:
    """Checks the new faces of one run, a batch at a time.

    A name whose faces disagree is deferred until the others are enrolled. Otherwise a misfiled
    photo that came early would be accepted, and its owner's own photos refused.
    """

    def __init__(
        self, searcher: Searcher, matcher: StagedMatcher[Any], leaving: Collection[str]
    ) -> None:
        """`leaving` holds the ids of enrolled faces that are about to be removed."""
        self._searcher, self._matcher, self._leaving = searcher, matcher, leaving
        self._support: dict[int, int] = {}  # by position: how many faces of its name agree with it
        self._mixed: set[str] = set()  # the names that are several people
        self._outsiders: set[int] = set()  # the positions of faces that clearly are not their name

    def names_to_defer(self, newcomers: Sequence[Newcomer]) -> set[str]:
        """Compare the faces under each name. Call this once for each batch, before `refusals`."""
        by_name = defaultdict(list)
        for newcomer in newcomers:
            by_name[newcomer.face.member.name].append(newcomer)
        deferred = set()
        for name, own in by_name.items():
            album = Album([each.face for each in own], self._matcher)
            self._support |= {own[each].position: len(g) for g in album.groups for each in g}
            known = self._searcher.read(partial(self._enrolled, name))
            outsiders = album.outsiders(known)
            self._outsiders.update(own[each].position for each in outsiders)
            count = len(album.clear(outsiders))
            if not known and count >= 2 and 3 * count > len(album.clear(range(len(own)))):
                self._mixed.add(name)
            elif album.outsiders(clearly=False):
                deferred.add(name)
        return deferred

    def refusals(self, newcomers: Sequence[Newcomer]) -> dict[int, Refusal]:
        """Return the refusals by position. Faces that others agree with are accepted first."""
        refusals: dict[int, Refusal] = {}
        accepted: list[Member] = []
        for position, label, face in sorted(newcomers, key=lambda n: -self._support[n.position]):
            name = face.member.name
            if name in self._mixed:
                refusals[position] = _several_people(label, name)
            elif (matched := self._people_matched(face, accepted)) and name not in matched:
                refusals[position] = _conflict(label, name, matched[0])
            elif not matched and position in self._outsiders:
                refusals[position] = _mismatch(label, name)
            else:
                accepted.append(face.member)
        return refusals

    def _people_matched(self, face: Probe, accepted: list[Member]) -> list[str]:
        """Return who a face clearly is, in the gallery or among the other new faces."""
        name = face.member.name
        matched = self._searcher.read(partial(names_matched, face, false_accept=CLEARLY_SAME))
        names = [each for each in matched if not self._leaving or self._staying(each)]
        if name not in names and (names or any(each.name != name for each in accepted)):
            names += names_matched(face, index_of(accepted, self._matcher), CLEARLY_SAME)
        return names

    def _enrolled(self, name: str, index: Index) -> list[Member]:
        """Return a sample of the faces that a person has, and will keep."""
        assert isinstance(index.gallery, Snapshot)
        staying = index.gallery.rows_of(name, without=self._leaving)
        return members_in(index.gallery, name, sample_of(staying)) if staying else []

    def _staying(self, name: str) -> bool:
        with self._searcher.store.reading() as catalogue:
            return any(face.id not in self._leaving for face in catalogue.faces_of(name))


def _mismatch(label: str, name: str) -> Refusal:
    return Refusal(
        "mismatch",
        f'{label}: not enrolled as "{name}", because this face clearly is not the one in their '
        "other photos.",
        Message("If it is someone else, give them another name. If not, pass {force}."),
        forcible=True,
    )


def _conflict(label: str, name: str, other: str) -> Refusal:
    return Refusal(
        "conflict",
        f'{label}: not enrolled as "{name}", because this face clearly is "{other}".',
        Message("Check the name. If they are two people, such as twins, pass {force}."),
        other,
        forcible=True,
    )


def _several_people(label: str, name: str) -> Refusal:
    return Refusal(
        "several_people",
        f'{label}: not enrolled as "{name}", because the photos under that name show several '
        "people.",
        Message(
            "The folder may be one level too high: enrol the one that has a subfolder or a photo "
            "for each person, without {name}. If they are one person, pass {force}."
        ),
        forcible=True,
    )
