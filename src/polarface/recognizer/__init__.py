"""The whole way of a photo, put together once."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from functools import partial
from itertools import chain
from typing import Any, Self

from polarface.errors import UsageError
from polarface.gallery.store import Store
from polarface.recognizer import editing
from polarface.recognizer.enrolling import Enroller
from polarface.recognizer.examining import Progress, examine, photo_workers
from polarface.recognizer.identifying import check_options, identify_photos, verify_pair
from polarface.recognizer.names import checked_name
from polarface.recognizer.preparing import DERIVATION, prepare
from polarface.recognizer.results import (
    Edit,
    EnrolledPhoto,
    Enrolment,
    Identification,
    Verification,
)
from polarface.recognizer.syncing import Sync, folders_to_sync
from polarface.search.search import DEFAULT_FALSE_ACCEPT, search
from polarface.sources.folders import Sources, each_source, find_photos, is_folder
from polarface.sources.reading import Source, label_of


def _unseen(results: Iterable[Any], total: int) -> Iterable[Any]:
    return results


class Recognizer:
    """Enrols people in a gallery and names the faces in photos.

    A photo is a path, a file's bytes, a Pillow image, or a grey or RGB array. A bad file among
    many is reported in its result; a bad array raises PhotoError. One Recognizer may be called
    from several threads, and sees other processes' changes to its gallery at once.

    Parameters
    ----------
    gallery : path, optional
        The gallery's file, which the first `enroll` makes. Without one, nothing is kept.
    workers : int, optional
        Threads for a call with several photos. By default, one a core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then find the faces.
    """

    def __init__(
        self,
        gallery: str | os.PathLike[str] | None = None,
        *,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        self.store = Store(gallery)
        self._workers = workers
        self._scheduler = scheduler

    def enroll(
        self,
        photos: Sources,
        name: str | None = None,
        *,
        cropped: bool = False,
        sync: bool = False,
        dry_run: bool = False,
        progress: Progress = _unseen,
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
            with photo_workers(len(found), self._workers, self._scheduler) as workers:
                store.create()
                enroller = Enroller(store, partial(prepare, cropped=cropped), name)
                outcomes = enroller.enroll(found, workers, progress)
            return syncing.finish(outcomes) if syncing else [each.enrolment for each in outcomes]

    def identify(
        self,
        photos: Sources,
        *,
        cropped: bool = False,
        top: int = 3,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        method: str = "elastic",
    ) -> list[Identification]:
        """Return a result for each face, surest first, and one for each photo without any.

        Parameters
        ----------
        cropped : bool
            Each picture is the face, so nothing is detected.
        top : int
            How many candidates to list.
        false_accept : float
            The share of strangers' photos that may be given a name.
        """
        return list(
            self.iter_identify(
                photos, cropped=cropped, top=top, false_accept=false_accept, method=method
            )
        )

    def iter_identify(
        self,
        photos: Sources,
        *,
        cropped: bool = False,
        top: int = 3,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
        method: str = "elastic",
        progress: Progress = _unseen,
    ) -> Iterator[Identification]:
        """Yield what `identify` returns, as each photo is done."""
        check_options(false_accept, top, method)
        self.store.snapshot(DERIVATION)  # a missing or damaged gallery fails now, face or no face
        found = find_photos(photos)
        ask = partial(search, top=top, false_accept=false_accept, method=method)
        rows = identify_photos(
            found,
            lambda face: self.store.consult(DERIVATION, lambda snapshot: ask(snapshot, face)),
            cropped=cropped,
            workers=self._workers,
            scheduler=self._scheduler,
        )
        return chain.from_iterable(progress(rows, len(found)))

    @staticmethod
    def verify(
        first: Source,
        second: Source,
        *,
        cropped: bool = False,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
    ) -> Verification:
        """Say whether the largest face in each of two photos is one person. Needs no gallery."""
        check_options(false_accept)
        for source in (first, second):
            if is_folder(source):
                raise UsageError(f"{label_of(source)}: this is a folder. Name two photos.")
        one, other = (examine(*find_photos(each), cropped=cropped) for each in (first, second))
        return verify_pair(one, other, false_accept)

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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
