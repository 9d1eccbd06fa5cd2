"""Listing, renaming and removing what is enrolled."""

import os
from contextlib import suppress

from polarface.errors import PhotoError, UsageError
from polarface.gallery.catalogue import Catalogue
from polarface.gallery.records import StoredFace
from polarface.gallery.store import Store
from polarface.recognizer.names import canonical, checked_name, fault_in
from polarface.recognizer.results import Edit, EnrolledPhoto
from polarface.sources.folders import person_in
from polarface.sources.origins import absolute, digest_of
from polarface.sources.reading import Source, label_of


def list_photos(store: Store, name: str | None) -> list[EnrolledPhoto]:
    with store.reading() as catalogue:
        return [
            EnrolledPhoto(
                face.name,
                face.id,
                sorted(origin.path for origin in face.origins if origin.path),
            )
            for person in (catalogue.people() if name is None else [name])
            for face in _faces_of(person, catalogue, store.label)
        ]


def rename(store: Store, name: str, new_name: str, *, merge: bool) -> Edit:
    new_name = checked_name(new_name)
    with store.editing() as editor:
        faces = _faces_of(name, editor, store.label)
        if new_name != faces[0].name and not merge and editor.faces_of(new_name):
            raise UsageError(
                f'{store.label}: "{new_name}" is already enrolled. '
                "Choose another name, or pass --merge if they are one person."
            )
        edit = Edit(len(faces), _folders_that_disagree(faces, new_name))
        for face in faces:
            editor.move(face, new_name)
    return edit


def remove(store: Store, name: str, photo: Source | None) -> Edit:
    with store.editing() as editor:
        faces = _faces_of(name, editor, store.label)
        if photo is not None:
            faces = _faces_from(photo, faces, editor)
        editor.drop(*faces)
    return Edit(len(faces), _folders_that_disagree(faces, None))


def _faces_of(name: str, catalogue: Catalogue, label: str) -> list[StoredFace]:
    if not fault_in(name) and (faces := catalogue.faces_of(canonical(name))):
        return faces
    raise UsageError(f'{label}: nobody is enrolled as "{name}". `list` shows the names.')


def _faces_from(photo: Source, faces: list[StoredFace], catalogue: Catalogue) -> list[StoredFace]:
    """Pick faces by their id, else by the photo's content, else by the path that it had."""
    label = label_of(photo)
    if by_id := [face for face in faces if face == catalogue.face_by_id(label)]:
        return by_id
    with suppress(PhotoError):
        if by_content := [face for face in catalogue.faces_from(digest_of(photo)) if face in faces]:
            return by_content
    at_path = catalogue.faces_at(absolute(label))
    if by_path := [face for face in faces if face in at_path]:
        return by_path
    raise UsageError(
        f'{label}: this is not among the photos of "{faces[0].name}". `list --photos` shows them.'
    )


def _folders_that_disagree(faces: list[StoredFace], name: str | None) -> list[str]:
    """Return the folders that still hold one of the faces under a name other than `name`."""
    origins = (origin for face in faces for origin in face.origins)
    return sorted(
        {
            origin.folder
            for origin in origins
            if origin.folder
            and os.path.lexists(origin.path)
            and canonical(person_in(origin.folder, origin.path)) != name
        }
    )
