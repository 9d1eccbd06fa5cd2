"""Refusing new faces that would give someone a wrong name."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

from polarface.detection.photos import Refusal
from polarface.enrolment.likeness import (
    CLEARLY_SAME,
    Probe,
    are_several_people,
    group_by_person,
    index_of,
    names_matched,
)
from polarface.errors import Message
from polarface.methods.matcher import StagedMatcher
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

    def names_to_defer(self, newcomers: Sequence[Newcomer]) -> set[str]:
        """Compare the faces under each name. Call this once for each batch, before `refusals`."""
        by_name = defaultdict(list)
        for newcomer in newcomers:
            by_name[newcomer.face.member.name].append(newcomer)
        deferred = set()
        for name, own in by_name.items():
            groups = group_by_person([each.face for each in own], self._matcher)
            self._support |= {own[each].position: len(group) for group in groups for each in group}
            counts = [self._matcher.is_distinctive(each.face.description) for each in own]
            if are_several_people([sum(counts[each] for each in group) for group in groups]):
                self._mixed.add(name)
            elif len(groups) > 1:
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
            elif other := self._other_person(face, accepted):
                refusals[position] = _conflict(label, name, other)
            else:
                accepted.append(face.member)
        return refusals

    def _other_person(self, face: Probe, accepted: list[Member]) -> str | None:
        """Return who a face clearly is, unless it just as clearly is who it is said to be."""
        name = face.member.name
        matched = self._searcher.read(partial(names_matched, face, false_accept=CLEARLY_SAME))
        names = [each for each in matched if not self._is_leaving(each)]
        if name not in names and (names or any(each.name != name for each in accepted)):
            names += names_matched(face, index_of(accepted, self._matcher), CLEARLY_SAME)
        return names[0] if names and name not in names else None

    def _is_leaving(self, name: str) -> bool:
        with self._searcher.store.reading() as catalogue:
            faces = catalogue.faces_of(name) if self._leaving else []
        return bool(faces) and all(face.id in self._leaving for face in faces)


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
