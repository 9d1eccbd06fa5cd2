"""The part of a Recognizer that fills and edits its gallery."""

import os
from contextlib import closing, nullcontext
from functools import partial
from typing import Any, Self

from polarface.errors import UsageError
from polarface.gallery.store import Store
from polarface.methods.matcher import StagedMatcher
from polarface.methods.registry import Method, get_matcher
from polarface.recognizer import editing
from polarface.recognizer.detection import Progress, no_progress, photo_workers, settings_for
from polarface.recognizer.enrolling import Enroller
from polarface.recognizer.identification import Searcher
from polarface.recognizer.names import checked_name
from polarface.recognizer.preparing import prepare
from polarface.recognizer.results import Edit, EnrolledPhoto, Enrolment
from polarface.recognizer.syncing import Sync, folders_to_sync
from polarface.search.memory import derivation_of
from polarface.sources.folders import Sources, each_source, find_photos
from polarface.sources.reading import Source


class GalleryManager:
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
        self._method = method
        self._workers = workers
        self._scheduler = scheduler
        self._searchers: dict[str, Searcher] = {}

    def searcher(self, method: Method = None) -> Searcher:
        """Return the search of the gallery by a method, or else by this object's own."""
        matcher = get_matcher(self._method if method is None else method)
        searcher = self._searchers.get(matcher.id)
        if searcher is None or searcher.matcher is not matcher:
            searcher = self._searchers[matcher.id] = Searcher(self.store, matcher)
        return searcher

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
        cropped: bool = False,
        sync: bool = False,
        dry_run: bool = False,
        progress: Progress = no_progress,
    ) -> list[Enrolment]:
        """Add photos, or folders of them, and say what became of each.

        Parameters
        ----------
        name : str, optional
            Whose they all are. Without it, a subfolder or else a file's stem gives the name.
        cropped : bool
            Each picture is the face, so nothing is detected.
        sync : bool
            Also remove or move what was enrolled from these folders and has since left or moved.
        dry_run : bool
            Say what would happen, and change nothing.
        """
        name = None if name is None else checked_name(name)
        sources = each_source(photos)
        with closing(self.store.copy()) if dry_run else nullcontext(self.store) as store:
            syncing = Sync(store, folders_to_sync(sources)) if sync else None
            found = find_photos(sources)
            if name is None and not all(photo.path for photo in found):
                raise UsageError("A photo in memory has no file name to go by. Pass `name`.")
            matcher = self._stored_matcher()
            settings, derivation = settings_for(matcher, cropped), derivation_of(matcher)
            assert derivation is not None
            with photo_workers(len(found), self._workers, self._scheduler, matcher) as workers:
                store.create()
                enroller = Enroller(
                    store, partial(prepare, settings=settings, derivation=derivation), name
                )
                outcomes = enroller.enroll(found, workers, progress)
            return syncing.finish(outcomes) if syncing else [each.enrolment for each in outcomes]

    def people(self) -> dict[str, int]:
        """Return each enrolled name, in order, with its number of photos."""
        with self.store.reading() as catalogue:
            return catalogue.people()

    def photos(self, name: str | None = None) -> list[EnrolledPhoto]:
        """Return the enrolled photos of one person, or of everyone."""
        return editing.list_photos(self.store, name)

    def rename(self, name: str, new_name: str, *, merge: bool = False) -> Edit:
        """Give a person another name. Only with `merge` may someone have that name already."""
        return editing.rename(self.store, name, new_name, merge=merge)

    def remove(self, name: str, photo: Source | None = None) -> Edit:
        """Erase a person, or one of their photos: itself, its former path, or its id."""
        return editing.remove(self.store, name, photo)

    def check(self) -> None:
        """Read the whole gallery, and raise DamagedGalleryError if any part of it is damaged."""
        self.store.check()

    def close(self) -> None:
        self.store.close()
        self._searchers = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_searchers": {}}
