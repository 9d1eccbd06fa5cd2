"""Searching the gallery for sightings, and storing what it says."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from math import inf
from typing import NamedTuple

import numpy as np

from polarface.arrays import Floats, Numbers
from polarface.detection.face import Face
from polarface.gallery.snapshot import Snapshot
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.matcher import StagedMatcher
from polarface.search.derivation import derivation_of
from polarface.search.index import Index
from polarface.search.searcher import Searcher
from polarface.sightings.guesses import presumption, staleness
from polarface.sightings.names import key_of
from polarface.sightings.store.contents import Changes, Contents
from polarface.sightings.store.file import SightingStore
from polarface.sightings.store.schema import EXAMPLE, Level, Stage
from polarface.sightings.store.sketches import SIZE, Sketches, sketch, start_of
from polarface.workers.base import Progress, no_progress
from polarface.workers.threads import Threads

_NEAR_MISS = 0.25
"""A near miss scores above this share of the way from "clearly someone else" to the threshold."""
_FIRST_ROUND, _LARGEST_ROUND = 16, 256  # searches between two commits


class Guess(NamedTuple):
    """What a search says of a face."""

    revision: int  # of the gallery
    vector: Sketches
    level: Level
    candidate: int
    score: float


class Guesser:
    """Runs no network inside a transaction. Several may work on one store at once."""

    def __init__(self, store: SightingStore, searcher: Searcher, workers: int | None) -> None:
        self.store, self.searcher, self.workers = store, searcher, workers
        assert isinstance(searcher.matcher, StagedMatcher)
        self.matcher = searcher.matcher
        calibration = self.matcher.calibration
        threshold = calibration.threshold(DEFAULT_FALSE_ACCEPT, 1)
        unlike = calibration.unlike_below()
        self._near = unlike + _NEAR_MISS * (threshold - unlike)
        # A refitted score keeps its templates' version, but not its thresholds.
        self._method = f"{derivation_of(self.matcher).id} {threshold:.4f} {self._near:.4f}"

    def guess(self, face: Face, description: object = None) -> Guess:
        if description is None:
            description = self.matcher.describe(face.aligned)
        return self.searcher.read(partial(self._search, face, description))

    def map_stored[Result](
        self, work: Callable[[Face, Floats], Result], ids: Sequence[int]
    ) -> Iterator[tuple[int, Result]]:
        """Yield each id with the work on its face, but for faces that are erased meanwhile.

        The work is also given the start of the face's vector, which is empty if it has none.
        """

        def job(id: int) -> list[tuple[int, Result]]:
            with self.store.reading() as contents:
                if not contents.has_picture(id):
                    return []
                face, start = contents.face(id), np.empty(0, np.float32)
                has_vector = contents.guesses["stage"][id] > Stage.UNDESCRIBED
                if has_vector and contents.header.method == self._method:
                    start = start_of(contents.vectors[np.array([id])][0])
            return [(id, work(face, start))]

        with Threads[int](self.workers, len(ids)) as threads:
            yield from chain.from_iterable(threads.map(job, ids))

    def is_current(self) -> bool:
        """Say whether the store knows the gallery as it is now."""
        with self.searcher.store.reading() as catalogue, self.store.reading() as contents:
            known = contents.header.method, contents.header.gallery
            return known == (self._method, catalogue.state.revision)

    def follow(self) -> None:
        """Show the store the gallery's faces, and mark the guesses that they may alter."""
        gallery, vectors = self.searcher.store, dict[int, Sketches]()
        self.searcher.index()  # which may store templates, and so change the revision
        while True:
            with gallery.reading() as catalogue, self.store.editing() as changes:
                faces = {key_of(face.id): face for face in catalogue.faces()}
                if changes.header.method == self._method:
                    examples = changes.examples
                    vectors |= zip(examples["key"].tolist(), examples["vector"], strict=True)
                if not (new := [face for key, face in faces.items() if key not in vectors]):
                    self._adopt_method(changes)
                    rows = [(key, faces[key].name, vectors[key]) for key in sorted(faces)]
                    _show_examples(changes, rows)
                    changes.header.gallery = catalogue.state.revision
                    return
            with Threads[str](self.workers, len(new)) as threads:
                described = threads.map(self._vector_of_example, [face.id for face in new])
                vectors |= zip((key_of(face.id) for face in new), described, strict=True)

    def settle(
        self, slack: float = 0, seconds: float = 0, progress: Progress = no_progress
    ) -> None:
        """Search until at most the share `slack` of faces is left, and for at least `seconds`."""
        with self.store.reading() as contents:
            left, spared = pending(contents), slack * np.count_nonzero(contents.faces["confidence"])
        if left > spared or (left and seconds):
            for _ in progress(self._rounds(left, spared, time.monotonic() + seconds), left):
                pass

    def record(self, changes: Changes, ids: Numbers, guesses: Sequence[Guess]) -> None:
        """Store the guesses of faces that still exist. One from another revision stays stale."""
        if not len(ids) or changes.header.method != self._method:
            return
        exists = changes.faces["confidence"][ids] > 0
        is_new = exists & (changes.guesses["stage"][ids] == Stage.UNDESCRIBED)
        vectors = np.stack([each.vector for each in guesses])
        changes.vectors[ids[is_new]] = vectors[is_new]
        staleness.place(changes, ids[is_new])
        for id, (revision, _, *verdict) in zip(ids.tolist(), guesses, strict=True):
            if changes.has_picture(id) and revision == changes.header.gallery:
                row = changes.guesses[id]
                row["level"], row["candidate"], row["score"] = verdict
                row["stage"] = Stage.SEARCHED

    def describe(self, ids: Numbers) -> None:
        """Give a vector to those of these faces that have had none since a change of method."""
        with self.store.reading() as contents:
            lacking = np.intersect1d(ids, _undescribed(contents)).tolist()
        if guesses := self._guesses(lacking):
            with self.store.editing() as changes:
                self.record(changes, np.array([*guesses]), [*guesses.values()])

    def _rounds(self, left: int, spared: float, due: float) -> Iterator[None]:
        """Yield once for each face that is settled.

        What can be presumed is stored only at the end, because that rewrites most rows.
        """
        size = _FIRST_ROUND
        self.matcher.preload()
        while True:
            is_due = time.monotonic() > due
            with self.store.reading() as stored:
                contents = presumption.presumed(stored)
            left, before = pending(contents), left
            yield from [None] * (before - left)
            if not left or (left <= spared and is_due):
                break
            ids = _undescribed(contents)[:size]
            ids = ids if len(ids) else presumption.next_to_search(contents, size)
            guesses = self._guesses(ids.tolist())
            if not self.is_current():
                return  # the caller follows the change, and comes back
            with self.store.editing() as changes:
                self.record(changes, np.array([*guesses], np.intp), [*guesses.values()])
            if time.monotonic() > due:
                size = min(size + size // 4, _LARGEST_ROUND)
        with self.store.editing() as changes:
            presumption.presume(changes)

    def _guesses(self, ids: Sequence[int]) -> dict[int, Guess]:
        def search(face: Face, start: Floats) -> Guess:
            return self.guess(face, self.matcher.describe_again(face.aligned, start))

        return dict(self.map_stored(search, ids))

    def _search(self, face: Face, description: object, index: Index) -> Guess:
        gallery = index.gallery
        assert isinstance(gallery, Snapshot)
        verdict = index.search(face, top=1, description=description)
        known = gallery.state.revision, sketch(self.matcher.vector(description))
        score = -inf if verdict.score is None else verdict.score
        if verdict.name is not None:
            level = Level.CERTAIN if verdict.certain else Level.MATCH
        elif verdict.message:
            level = Level.TIED
        elif face.sure and score > self._near:
            level = Level.NEAR
        else:
            return Guess(*known, Level.FAR, 0, 0)
        (example,) = gallery.entries([verdict.matches[0].row])
        return Guess(*known, level, key_of(example.id), score)

    def _vector_of_example(self, id: str) -> Sketches:
        with self.searcher.store.reading() as catalogue:
            if (face := catalogue.face_by_id(id)) is None:  # removed meanwhile
                return np.zeros(SIZE, np.int8)
            picture = catalogue.picture(face)
        return sketch(self.matcher.vector(self.matcher.describe(picture)))

    def _adopt_method(self, changes: Changes) -> None:
        """Drop all that another method or version derived. The pictures give it anew."""
        if changes.header.method != self._method:
            changes.header.method = self._method
            changes.guesses[:] = 0
            changes.examples = np.zeros(0, EXAMPLE)
            changes.vectors.clear()


def pending(contents: Contents) -> int:
    """Return how many faces may have an outdated guess."""
    is_open = contents.guesses["stage"] <= Stage.STALE
    return int(np.count_nonzero(is_open & (contents.faces["confidence"] > 0)))


def _undescribed(contents: Contents) -> Numbers:
    is_new = contents.guesses["stage"] == Stage.UNDESCRIBED
    return np.flatnonzero(is_new & (contents.faces["confidence"] > 0))


def _show_examples(changes: Changes, rows: list[tuple[int, str, Sketches]]) -> None:
    people = {name: changes.add_person(name) for name in dict.fromkeys(row[1] for row in rows)}
    numbered = [(key, people[name], vector) for key, name, vector in rows]
    staleness.change_examples(changes, np.array(numbered, EXAMPLE))
