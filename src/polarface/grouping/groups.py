"""Unlabelled faces to groups of one person each."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

from polarface.detection.face import Face
from polarface.detection.photos import Faceless
from polarface.detection.portraits import portrait, quality
from polarface.grouping.linkage import link
from polarface.search.describer import Described
from polarface.search.identification import Identifier, check_options
from polarface.search.pairs import Comparable, pairwise
from polarface.search.pooling import POOLED, Vote, pool
from polarface.search.results import Status
from polarface.search.searcher import Searcher
from polarface.workers.threads import Threads, run_job


@dataclass(frozen=True, slots=True)
class GroupedFace:
    """One face, or one photo without any."""

    path: str
    status: Status
    group: int | None = None
    """From 1, the largest group first; None where there is no face."""
    name: str | None = None
    """Who the group is, if the gallery knows."""
    box: tuple[int, int, int, int] | None = None
    photo: int = 0
    """The photo's place in the input, from 0."""
    face: int | None = None
    """The face's number in the photo, from 1."""
    message: str | None = None
    index: int | None = None
    """From `group_faces`, the face's place in the input, from 0."""
    picture: bytes | None = field(default=None, repr=False)
    """The face as a JPEG, if that was asked for."""


class Item(NamedTuple):
    """What is kept of a face until all have been seen."""

    row: GroupedFace
    face: Comparable
    vote: Vote
    quality: float
    sure: bool


class Grouper:
    """Groups faces, and names the groups if the gallery has people."""

    def __init__(self, searcher: Searcher, false_accept: float, pictures: bool = False) -> None:
        check_options(false_accept)
        pairwise(searcher.matcher)
        has_people = searcher.store.exists() and len(searcher.index().gallery)
        self._identifier = Identifier(searcher, false_accept=false_accept) if has_people else None
        self._matcher, self._pictures = searcher.matcher, pictures

    def group_faces(self, faces: Sequence[Face], threads: Threads[int]) -> list[GroupedFace]:
        photos = {path: n for n, path in enumerate(dict.fromkeys(face.path for face in faces))}

        def item(index: int) -> Item:
            face = faces[index]
            return self._item(face, self._matcher.describe(face.aligned), photos[face.path], index)

        return run_job(group_items, list(threads.map(item, range(len(faces)))))

    def items(self, numbered: tuple[int, Described]) -> tuple[list[Item], GroupedFace]:
        """Return a photo's items, and its row should none of them be a face."""
        photo, ((label, faces, failure), descriptions) = numbered
        items = [self._item(*each, photo) for each in zip(faces, descriptions, strict=True)]
        status = cast(Faceless, failure.status)
        return items, GroupedFace(label, status, photo=photo, message=failure.message)

    def _item(self, face: Face, description: object, photo: int, index: int | None = None) -> Item:
        row = GroupedFace(face.path, "unknown", box=face.box, photo=photo, face=face.number)
        verdict = self._identifier and self._identifier.search(face, description)
        return Item(
            replace(row, index=index, picture=portrait(face) if self._pictures else None),
            Comparable.of(self._matcher, description),
            Vote.of(verdict) if verdict else Vote(None, [], None),
            quality(face),
            face.sure,
        )


def group_photos(photos: Iterable[tuple[list[Item], GroupedFace]]) -> list[GroupedFace]:
    """Return a row for each face, and then one for each photo without any."""
    photos = list(photos)
    everyone = [item for items, _ in photos for item in items]
    rows = [row for row in run_job(group_items, everyone) if row.group]
    with_faces = {row.photo for row in rows}
    return rows + [faceless for _, faceless in photos if faceless.photo not in with_faces]


def group_items(items: Sequence[Item]) -> list[GroupedFace]:
    """Return a row for each item. A doubtful face counts only if it is like a sure or known one."""
    photos: list[Hashable] = [item.row.photo for item in items]
    linked = ([items[i] for i in places] for places in link([i.face for i in items], photos))
    groups, doubtful = [], []
    for name, members in _named(linked):
        if name is not None or any(item.sure for item in members):
            groups.append((name, members))
        else:
            doubtful += members
    groups.sort(key=lambda group: -len(group[1]))
    return [
        replace(item.row, status="unknown" if name is None else "match", group=number, name=name)
        for number, (name, members) in enumerate(groups, start=1)
        for item in sorted(members, key=lambda item: item.row.photo)
    ] + [replace(item.row, status="no_face") for item in doubtful]


def _named(groups: Iterable[list[Item]]) -> Iterator[tuple[str | None, list[Item]]]:
    """Name each group by its best faces, and join those that are one known person."""
    known: dict[str, list[Item]] = {}
    for members in sorted(groups, key=len, reverse=True):
        best = sorted(members, key=lambda item: -item.quality)[:POOLED]
        name = pool([item.vote for item in best]).name
        taken = {item.row.photo for item in known.get(name, [])} if name else set()
        if name is None or any(item.row.photo in taken for item in members):
            yield None, members  # the person is someone else in one of these photos
        else:
            known.setdefault(name, []).extend(members)
    yield from known.items()
