"""Whether faces are clearly one person's, or clearly not. Both go by the search's thresholds."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from polarface.detection.face import Face
from polarface.imaging.aligned import AlignedFace
from polarface.methods.matcher import StagedMatcher
from polarface.search.index import Index, open_index
from polarface.search.memory import Member, MemoryGallery

CLEARLY_SAME = 1e-4
"""The false-accept rate at which a match is clear."""
POSSIBLY_SAME = 0.9
"""The rate at which a face that does not match is probably someone else's."""
_MOST_GROUPS = 10


class Probe(NamedTuple):
    """A face, ready to search with and to be searched."""

    member: Member
    description: object

    @classmethod
    def of(cls, name: str, face: AlignedFace, matcher: StagedMatcher[Any]) -> "Probe":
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


def group_by_person(faces: Sequence[Probe], matcher: StagedMatcher[Any]) -> list[list[int]]:
    """Return the faces' positions in groups that may each be one person, the largest first.

    Each face joins the group that it matches best, so one wrong match misplaces only that face.
    """
    groups: list[list[int]] = []

    def group_of(position: int, among: list[list[int]]) -> int | None:
        members = (
            faces[each].member._replace(name=str(number))
            for number, group in enumerate(among[:_MOST_GROUPS])
            for each in group
        )
        matched = names_matched(faces[position], index_of(members, matcher), POSSIBLY_SAME)
        return int(matched[0]) if matched else None

    for position in range(len(faces)):
        if (number := group_of(position, groups)) is None:
            groups.append([position])
        else:
            groups[number].append(position)
        groups.sort(key=len, reverse=True)
    # A group that began before the photos that link it to the largest is joined to that now.
    for group in groups[1:]:
        if 2 * sum(group_of(each, groups[:1]) is not None for each in group) >= len(group):
            groups[0] += group
            groups.remove(group)
    return groups


def are_several_people(group_sizes: Sequence[int]) -> bool:
    """Say whether too many faces lie outside the largest group for bad photos to explain it."""
    total = sum(group_sizes)
    others = total - max(group_sizes)
    return others >= 2 and 3 * others > total
