"""The part of a Recognizer that fills and edits its gallery."""

import os
from typing import Any, Self

from polarface.detection.face import Face
from polarface.enrolment.edits import Edits
from polarface.errors import UsageError
from polarface.gallery.store import Store
from polarface.methods.matcher import StagedMatcher
from polarface.methods.registry import Method, get_matcher
from polarface.search.describer import Describer, Machines
from polarface.search.searcher import Searcher
from polarface.sightings.store.file import SightingStore
from polarface.sources.folders import Sources
from polarface.workers.base import Progress, no_progress
lazy from polarface.enrolment.results import Doubt, Enrolment
lazy from polarface.enrolment.review import Reviewer
lazy from polarface.enrolment.run import Request, enroll_photos
lazy from polarface.sightings.edits import SightingEdits
lazy from polarface.sightings.guesses.guesser import Guesser


class GalleryManager(Edits):
    """Enrols, lists, renames and removes."""

    def __init__(
        self,
        gallery: str | os.PathLike[str] | None = None,
        *,
        method: Method = None,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        if not isinstance(gallery, str | os.PathLike | None):
            raise UsageError(f"`gallery` is the path of a file, not {type(gallery).__name__}.")
        self.store = Store(gallery)
        self.sightings = SightingStore.beside(self.store)
        self._method = method
        self._machines = Machines(workers, scheduler)
        self._searchers: dict[str, Searcher] = {}

    def searcher(self, method: Method = None) -> Searcher:
        """Return the search of the gallery by a method, or else by this object's own."""
        matcher = get_matcher(self._method if method is None else method)
        searcher = self._searchers.get(matcher.id)
        if searcher is None or searcher.matcher is not matcher:
            searcher = self._searchers[matcher.id] = Searcher(
                self.store, matcher, self._machines.workers
            )
        return searcher

    def guesser(self) -> Guesser:
        """Return the search of the gallery for its sightings."""
        return Guesser(
            self.sightings, self.searcher(self._stored_matcher()), self._machines.workers
        )

    @property
    def _follower(self) -> SightingEdits:
        return SightingEdits(self.sightings, self.guesser)

    def _stored_matcher(self) -> StagedMatcher[Any]:
        """Return the matcher that enrols: elastic, for a method that stores no templates."""
        matcher = get_matcher(self._method)
        stored = matcher if isinstance(matcher, StagedMatcher) else get_matcher("elastic")
        assert isinstance(stored, StagedMatcher)
        return stored

    def enroll(
        self,
        photos: Sources,
        name: str | None = None,
        *,
        face: int | None = None,
        cropped: bool = False,
        min_face: float | None = None,
        sync: bool = False,
        dry_run: bool = False,
        force: bool = False,
        progress: Progress = no_progress,
    ) -> list[Enrolment]:
        """Add photos, folders of them or faces that `detect` found, and say what became of each.

        Parameters
        ----------
        name : str, optional
            Whose they all are. Without it, a subfolder or else a file's stem gives the name.
        face : int, optional
            Which face of a group photo to take, from 1, as `identify` numbers them.
        cropped : bool
            Each picture is the face, so nothing is detected.
        min_face : float, optional
            The fewest pixels between the eyes of a face that is sought.
        sync : bool
            Also remove or move what was enrolled from these folders and has since left or moved.
        dry_run : bool
            Say what would happen, and change nothing.
        force : bool
            Enrol faces that look misnamed, and let a sync remove or rename most people.
        """
        describer = Describer.of(self._stored_matcher(), cropped, min_face)
        request = Request(name, face, sync, dry_run, force)
        searcher = self.searcher(describer.matcher)
        return enroll_photos(photos, request, searcher, describer, self._machines, progress)

    def enroll_face(self, face: Face, name: str, *, force: bool = False) -> Enrolment:
        """Add a face that `detect` found. With `force`, even if it clearly is someone else."""
        if not isinstance(face, Face):
            raise UsageError("`face` takes one that `detect` returns. For a photo, call `enroll`.")
        return self.enroll(face, name, force=force)[0]

    def check(self) -> None:
        """Read the gallery and its sightings, and raise DamagedGalleryError at any damage."""
        self.store.check()
        if self.sightings.exists():
            self.sightings.check()

    def review(self, *, progress: Progress = no_progress) -> list[Doubt]:
        """Return the photos that are unlike their person's others, or clearly someone else."""
        matcher = self._stored_matcher()
        return Reviewer(self.searcher(matcher), matcher).doubts(self._machines.workers, progress)

    def close(self) -> None:
        self.store.close()
        self.sightings.close()
        self._searchers = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_searchers": {}}
