"""The part of a Recognizer that fills and edits its gallery."""

import os
from collections.abc import Iterable
from contextlib import closing, nullcontext
from functools import partial
from numbers import Integral
from typing import Any, Self

from polarface.detection.face import Face
from polarface.errors import UsageError, option
from polarface.gallery.store import Store
from polarface.imaging.aligned import AlignedFace
from polarface.methods.matcher import StagedMatcher
from polarface.methods.registry import Method, get_matcher
from polarface.recognizer import edits
from polarface.recognizer.detection import Progress, no_progress, photo_workers, settings_for
from polarface.recognizer.enrolment import Enroller
from polarface.recognizer.identification import Searcher
from polarface.recognizer.names import checked_name
from polarface.recognizer.results import Doubt, Edit, EnrolledPhoto, Enrolment
from polarface.recognizer.review import Reviewer, once_for_each_pair
from polarface.recognizer.roots import follow_renamed_roots
from polarface.recognizer.submissions import submit
from polarface.recognizer.sync import Sync
from polarface.sources.folders import Sources, each_source, find_photos
from polarface.sources.reading import Source
from polarface.workers.threads import Threads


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
        face: int | None = None,
        cropped: bool = False,
        min_face: float | None = None,
        sync: bool = False,
        dry_run: bool = False,
        force: bool = False,
        progress: Progress = no_progress,
    ) -> list[Enrolment]:
        """Add photos, or folders of them, and say what became of each.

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
        name = None if name is None else checked_name(name)
        _check_face_number(face, sync)
        sources = each_source(photos)
        with closing(self.store.copy()) if dry_run else nullcontext(self.store) as store:
            syncing = Sync(store, sources) if sync else None
            found = find_photos(sources)
            if name is None and not all(photo.path for photo in found):
                raise UsageError(
                    f"A photo in memory has no file name to go by. Pass {option('name')}."
                )
            matcher = self._stored_matcher()
            settings = settings_for(matcher, cropped, min_face)
            with photo_workers(len(found), self._workers, self._scheduler, matcher) as workers:
                store.create()
                offered = map(partial(submit, store=store, name=name, number=face), found)
                submissions, leaving = syncing.start(offered, force) if syncing else (offered, ())
                searcher = Searcher(store, matcher) if dry_run else self.searcher(matcher)
                enroller = Enroller(searcher, matcher, force=force, leaving=leaving)
                arrivals = enroller.prepare(submissions, settings, workers)
                outcomes = enroller.enroll(progress(arrivals, len(found)))
            if syncing:
                return syncing.finish(outcomes)
            follow_renamed_roots([each.submission for each in outcomes], store)
            return [each.enrolment for each in outcomes]

    def enroll_face(self, face: Face, name: str, *, force: bool = False) -> Enrolment:
        """Add a face that `detect` found. With `force`, even if it clearly is someone else."""
        if not isinstance(face, Face):
            raise UsageError("`face` takes one that `detect` returns. For a photo, call `enroll`.")
        name, matcher = checked_name(name), self._stored_matcher()
        self.store.create()
        return Enroller(self.searcher(matcher), matcher, force=force).enroll_face(face, name)

    def add_person(self, name: str) -> bool:
        """Add a person without a photo, and return whether they are new."""
        name = checked_name(name)
        self.store.create()
        with self.store.editing() as editor:
            is_new = editor.person(name) is None
            editor.add_person(name)
        return is_new

    def people(self) -> dict[str, int]:
        """Return each enrolled name, in order, with its number of photos."""
        with self.store.reading() as catalogue:
            return catalogue.people()

    def photos(
        self, name: str | None = None, *, offset: int = 0, limit: int | None = None
    ) -> list[EnrolledPhoto]:
        """Return the enrolled photos of one person or of everyone, by name and then by age."""
        return edits.list_photos(self.store, name, offset, limit)

    def photo(self, id: str) -> EnrolledPhoto | None:
        """Return the enrolled photo with this id, if there is one."""
        with self.store.reading() as catalogue:
            face = catalogue.face_by_id(str(id))
        return face and edits.as_photo(face)

    def picture(self, id: str) -> AlignedFace:
        """Return the stored face of the photo with this id."""
        with self.store.reading() as catalogue:
            if face := catalogue.face_by_id(str(id)):
                return catalogue.picture(face)
        raise UsageError(f"{self.store.label}: no photo has the id {id!r}. `photos` lists them.")

    def rename(self, name: str, new_name: str, *, merge: bool = False) -> Edit:
        """Give a person another name. Only with `merge` may someone have that name already."""
        return edits.rename(self.store, name, new_name, merge=merge)

    def move(self, name: str, photo: Source, new_name: str) -> Edit:
        """Give one of a person's photos to another: the photo itself, its former path or its id."""
        return edits.move(self.store, name, photo, new_name)

    def remove(self, name: str, photo: Source | None = None, *, keep_person: bool = False) -> Edit:
        """Erase a person, or one of their photos: itself, its former path, or its id.

        With `keep_person`, the name stays even if it has no photo left.
        """
        if photo is None:
            return self.remove_people([name], keep_people=keep_person)
        return edits.remove_photo(self.store, name, photo, keep_person=keep_person)

    def remove_people(self, names: Iterable[str], *, keep_people: bool = False) -> Edit:
        """Erase all of these people, or none if one is not enrolled."""
        return edits.remove_people(self.store, names, keep_people=keep_people)

    def remove_photos(
        self, ids: Iterable[str], *, keep_people: bool = False
    ) -> list[EnrolledPhoto]:
        """Erase the photos that have these ids, and return them."""
        return edits.remove_photos(self.store, ids, keep_people=keep_people)

    def check(self) -> None:
        """Read the whole gallery, and raise DamagedGalleryError if any part of it is damaged."""
        self.store.check()

    def review(self, *, progress: Progress = no_progress) -> list[Doubt]:
        """Return the photos that are unlike their person's others, or clearly someone else."""
        names, matcher = list(self.people()), self._stored_matcher()
        reviewer = Reviewer(self.searcher(matcher), matcher)
        with Threads[str](self._workers, len(names)) as threads:
            by_name = progress(threads.map(reviewer.doubts_about, names), len(names))
            return once_for_each_pair([doubt for doubts in by_name for doubt in doubts])

    def close(self) -> None:
        self.store.close()
        self._searchers = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_searchers": {}}


def _check_face_number(face: int | None, sync: bool) -> None:
    if face is not None and (not isinstance(face, Integral) or face < 1):
        raise UsageError(f"{option('face')} counts from 1, as identify does, so {face!r} is none.")
    if face is not None and sync:
        raise UsageError(
            f"{option('face')} chooses within a photo, and {option('sync')} follows a folder. "
            "Enrol the chosen face first: a later sync keeps it."
        )
