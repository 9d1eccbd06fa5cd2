"""Listing, renaming, moving and removing what is enrolled."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Protocol

from polarface.enrolment.names import canonical, checked_name, fault_in
from polarface.enrolment.results import Edit, EnrolledPhoto
from polarface.errors import Message, PhotoError, UsageError
from polarface.gallery.catalogue import Catalogue
from polarface.gallery.records import StoredFace
from polarface.gallery.store import Store
from polarface.imaging.aligned import AlignedFace
from polarface.sources.folders import person_in
from polarface.sources.origins import absolute, digest_of
from polarface.sources.reading import Source, label_of


class Follower(Protocol):
    """What is kept beside a gallery and names its people. It is told within each transaction."""

    def knows(self, name: str) -> bool: ...
    def rename(self, name: str, new_name: str) -> None: ...
    def move(self, faces: Sequence[StoredFace], name: str) -> None: ...
    def drop(self, faces: Sequence[StoredFace]) -> None: ...

    def prepare_to_erase(self) -> None:
        """Do the slow part of `erase`, before the transaction."""

    def erase(self, names: Sequence[str]) -> tuple[int, Callable[[], list[str]]]:
        """Return how many sightings went, and the way to list the files that still name them."""


class Edits(ABC):
    """The part of a Recognizer that lists and edits people. Each edit is one transaction."""

    store: Store

    @property
    @abstractmethod
    def _follower(self) -> Follower: ...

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
        if offset < 0 or (limit or 0) < 0:
            raise UsageError(Message("{offset} and {limit} cannot be negative."))
        with self.store.reading() as catalogue:
            if name is not None:
                faces = catalogue.faces_of(self._enrolled(name, catalogue))[offset:][:limit]
            else:
                most = None if limit is None else min(limit, catalogue.state.faces)
                faces = list(islice(_faces_by_name(catalogue, offset), most))
        return list(map(_as_photo, faces))

    def photo(self, id: str) -> EnrolledPhoto | None:
        """Return the enrolled photo with this id, if there is one."""
        with self.store.reading() as catalogue:
            face = catalogue.face_by_id(str(id))
        return face and _as_photo(face)

    def picture(self, id: str) -> AlignedFace:
        """Return the stored face of the photo with this id."""
        with self.store.reading() as catalogue:
            if face := catalogue.face_by_id(str(id)):
                return catalogue.picture(face)
        raise UsageError(f"{self.store.label}: no photo has the id {id!r}. `photos` lists them.")

    def rename(self, name: str, new_name: str, *, merge: bool = False) -> Edit:
        """Give a person another name. Only with `merge` may someone have that name already."""
        new_name = checked_name(new_name)
        with self.store.editing() as editor:
            name = self._enrolled(name, editor)
            if new_name != name and not merge and self._is_known(new_name, editor):
                cause = f'{self.store.label}: "{new_name}" is already enrolled.'
                remedy = "Choose another name, or pass {merge} if they are one person."
                raise UsageError(Message("{0} " + remedy, cause))
            faces = editor.faces_of(name)
            if editor.person(name) is not None:
                editor.drop_person(name)  # one without a face, whom no move would rename
                editor.add_person(new_name)
            for face in faces:
                editor.move(face, new_name)
            self._follower.rename(name, new_name)
        return _edit(faces, new_name)

    def move(self, name: str, photo: Source, new_name: str) -> Edit:
        """Give one of a person's photos to another: the photo itself, its former path or its id."""
        new_name, digest = checked_name(new_name), _digest_if_readable(photo)
        with self.store.editing() as editor:
            faces = _faces_from(label_of(photo), digest, self._enrolled(name, editor), editor)
            for face in faces:
                editor.move(face, new_name)
            self._follower.move(faces, new_name)
        return _edit(faces, new_name)

    def remove(self, name: str, photo: Source | None = None, *, keep_person: bool = False) -> Edit:
        """Erase a person, or one of their photos: itself, its former path, or its id.

        A person's sightings go with them. With `keep_person`, those and the name stay.
        """
        if photo is None:
            return self.remove_people([name], keep_people=keep_person)
        digest = _digest_if_readable(photo)
        with self.store.editing() as editor:
            faces = _faces_from(label_of(photo), digest, self._enrolled(name, editor), editor)
            editor.drop(*faces, keep_person=keep_person)
            self._follower.drop(faces)
        return _edit(faces, None)

    def remove_people(self, names: Iterable[str], *, keep_people: bool = False) -> Edit:
        """Erase all of these people, or none if one is not enrolled."""
        names, removed = _listed(names), []
        if not keep_people:
            self._follower.prepare_to_erase()
        with self.store.editing() as editor:
            names = [self._enrolled(name, editor) for name in names]
            for name in names:
                removed += (faces := editor.faces_of(name))
                editor.drop(*faces, keep_person=True)
                if not keep_people:
                    editor.drop_person(name)
            if keep_people:
                self._follower.drop(removed)
                return _edit(removed, None)
            sightings, still_named = self._follower.erase(names)
        return replace(_edit(removed, None), sightings=sightings, still_named=still_named())

    def remove_photos(
        self, ids: Iterable[str], *, keep_people: bool = False
    ) -> list[EnrolledPhoto]:
        """Erase the photos that have these ids, and return them."""
        ids = _listed(ids)
        with self.store.editing() as editor:
            faces = list(dict.fromkeys(filter(None, map(editor.face_by_id, ids))))
            editor.drop(*faces, keep_person=keep_people)
            self._follower.drop(faces)
        return list(map(_as_photo, faces))

    def _enrolled(self, name: str, catalogue: Catalogue) -> str:
        """Return a name as it is stored, or raise if nobody has it."""
        if fault_in(name) or not self._is_known(canonical(name), catalogue):
            label = self.store.label
            raise UsageError(f'{label}: nobody is enrolled as "{name}". `list` shows the names.')
        return canonical(name)

    def _is_known(self, name: str, catalogue: Catalogue) -> bool:
        """Someone may be named in sightings only, if none of those has a face fit to enrol."""
        return catalogue.person(name) is not None or self._follower.knows(name)


def _as_photo(face: StoredFace) -> EnrolledPhoto:
    return EnrolledPhoto(face.name, face.id, sorted({o.path for o in face.origins if o.path}))


def _faces_by_name(catalogue: Catalogue, skip: int) -> Iterator[StoredFace]:
    for person, count in catalogue.people().items():
        if skip < count:
            yield from catalogue.faces_of(person)[skip:]
        skip = max(0, skip - count)


def _listed(texts: Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _digest_if_readable(photo: Source) -> bytes:
    with suppress(PhotoError):
        return digest_of(photo)
    return b""


def _faces_from(label: str, digest: bytes, name: str, catalogue: Catalogue) -> list[StoredFace]:
    """Pick a person's faces by id, else by the photo's content, else by the path that it had."""
    by_id = filter(None, [catalogue.face_by_id(label)])
    for found in by_id, catalogue.faces_from(digest), catalogue.faces_at(absolute(label)):
        if faces := [face for face in found if face.name == name]:
            return faces
    raise UsageError(
        f'{label}: this is not among the photos of "{name}". `list --photos` shows them.'
    )


def _edit(faces: list[StoredFace], name: str | None) -> Edit:
    """Note the folders that still hold one of the faces under a name other than `name`."""
    folders = {
        origin.folder
        for face in faces
        for origin in face.origins
        if origin.folder
        and origin.number is None
        and os.path.lexists(origin.path)
        and name
        != (face.name if origin.named else canonical(person_in(origin.folder, origin.path)))
    }
    return Edit(len(faces), sorted(folders))
