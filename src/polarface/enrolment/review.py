"""Looking through a gallery for misfiled photos."""

from functools import partial
from typing import Any

from polarface.enrolment.likeness import (
    CLEARLY_SAME,
    Album,
    Probe,
    index_of,
    members_in,
    names_matched,
)
from polarface.enrolment.results import Doubt
from polarface.gallery.records import StoredFace
from polarface.gallery.snapshot import Snapshot
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.matcher import StagedMatcher
from polarface.search.index import Index
from polarface.search.searcher import Searcher
from polarface.workers.base import Progress
from polarface.workers.threads import Threads


class Reviewer:
    """Any number of threads may use it."""

    def __init__(self, searcher: Searcher, matcher: StagedMatcher[Any]) -> None:
        self._searcher, self._matcher = searcher, matcher

    def doubts(self, workers: int | None, progress: Progress) -> list[Doubt]:
        with self._searcher.store.reading() as catalogue:
            names = list(catalogue.people())
        with Threads[str](workers, len(names)) as threads:
            by_name = progress(threads.map(self._doubts_about, names), len(names))
            return _once_for_each_pair([doubt for doubts in by_name for doubt in doubts])

    def _doubts_about(self, name: str) -> list[Doubt]:
        with self._searcher.store.reading() as catalogue:
            faces = catalogue.faces_of(name)
            pictures = list(map(catalogue.picture, faces))
        probes = [Probe.of(name, picture, self._matcher) for picture in pictures]
        album = Album(probes, self._matcher)
        outsiders = album.outsiders(clearly=self._matcher.knows_other_days)
        # The built-in method often misses one person's photos, so it needs the rest to agree.
        rest_agree = len(album.groups) == 2 and len(album.groups[0]) > 1
        is_reliable = self._matcher.knows_other_days or rest_agree
        doubts = [_outlier(faces[each]) for each in outsiders if is_reliable]
        for face, probe in zip(faces, probes, strict=True):
            others = self._searcher.read(partial(self._look_alikes, probe))
            doubts += [_look_alike(face, other) for other in others]
        return doubts

    def _look_alikes(self, face: Probe, index: Index) -> list[str]:
        """Return the other people whom a face clearly matches."""
        assert isinstance(index.gallery, Snapshot)
        # The face itself is in the gallery and distorts the scores, so each is tried alone too.
        return [
            name
            for name in names_matched(face, index, DEFAULT_FALSE_ACCEPT)
            if name != face.member.name
            and names_matched(face, self._alone(name, index.gallery), CLEARLY_SAME)
        ]

    def _alone(self, name: str, snapshot: Snapshot) -> Index:
        return index_of(members_in(snapshot, name, snapshot.rows_of(name)), self._matcher)


def _once_for_each_pair(doubts: list[Doubt]) -> list[Doubt]:
    """Keep one doubt for each two names, by preference about a photo that is an outlier too."""
    outliers = [doubt for doubt in doubts if doubt.kind == "outlier"]
    odd = {doubt.id for doubt in outliers}
    pairs: dict[frozenset[str | None], Doubt] = {}
    for doubt in sorted(doubts, key=lambda doubt: doubt.id not in odd):
        if doubt.kind == "look_alike":
            pairs.setdefault(frozenset([doubt.name, doubt.other]), doubt)
    return outliers + list(pairs.values())


def _outlier(face: StoredFace) -> Doubt:
    message = (
        f'{_label(face)}: this photo is unlike the others of "{face.name}". '
        "If it is someone else, `move` or `remove` it."
    )
    return Doubt("outlier", face.name, face.id, None, message)


def _look_alike(face: StoredFace, other: str) -> Doubt:
    message = (
        f'{_label(face)}: this photo of "{face.name}" looks like "{other}". If it is misfiled, '
        "`move` it; if they are one person, merge them with `rename`."
    )
    return Doubt("look_alike", face.name, face.id, other, message)


def _label(face: StoredFace) -> str:
    return next((origin.path for origin in face.origins if origin.path), face.id)
