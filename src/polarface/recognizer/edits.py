"""Listing, renaming, moving and removing what is enrolled."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from polarface.errors import PhotoError, UsageError, option
from polarface.gallery.catalogue import Catalogue
from polarface.gallery.editor import Editor
from polarface.gallery.records import StoredFace
from polarface.gallery.store import Store
from polarface.recognizer.names import canonical, checked_name, fault_in
from polarface.recognizer.results import Edit, EnrolledPhoto
from polarface.sources.folders import person_in
from polarface.sources.origins import absolute, digest_of
from polarface.sources.reading import Source, label_of


def as_photo(face: StoredFace) -> EnrolledPhoto:
    return EnrolledPhoto(face.name, face.id, sorted({o.path for o in face.origins if o.path}))


def list_photos(
    store: Store, name: str | None, offset: int, limit: int | None
) -> list[EnrolledPhoto]:
    if offset < 0 or (limit or 0) < 0:
        raise UsageError(f"{option('offset')} and {option('limit')} cannot be negative.")

    def from_offset(people: dict[str, int], skip: int) -> Iterator[StoredFace]:
        for person, count in people.items():
            if skip < count:
                yield from catalogue.faces_of(person)[skip:]
            skip = max(0, skip - count)

    with store.reading() as catalogue:
        if name is not None:
            faces = catalogue.faces_of(_enrolled(name, catalogue, store))[offset:][:limit]
        else:
            most = None if limit is None else min(limit, catalogue.state.faces)
            faces = list(islice(from_offset(catalogue.people(), offset), most))
    return list(map(as_photo, faces))


def rename(store: Store, name: str, new_name: str, *, merge: bool) -> Edit:
    new_name = checked_name(new_name)
    with store.editing() as editor:
        name = _enrolled(name, editor, store)
        if new_name != name and not merge and editor.person(new_name) is not None:
            raise UsageError(
                f'{store.label}: "{new_name}" is already enrolled. '
                f"Choose another name, or pass {option('merge')} if they are one person."
            )
        faces = editor.faces_of(name)
        editor.drop_person(name)  # one without a face, whom no move would rename
        editor.add_person(new_name)
        for face in faces:
            editor.move(face, new_name)
    return _edit(faces, new_name)


def move(store: Store, name: str, photo: Source, new_name: str) -> Edit:
    new_name, digest = checked_name(new_name), _digest_if_readable(photo)
    with store.editing() as editor:
        faces = _faces_from(label_of(photo), digest, _enrolled(name, editor, store), editor)
        for face in faces:
            editor.move(face, new_name)
    return _edit(faces, new_name)


def remove_photo(store: Store, name: str, photo: Source, *, keep_person: bool) -> Edit:
    digest = _digest_if_readable(photo)
    with store.editing() as editor:
        faces = _faces_from(label_of(photo), digest, _enrolled(name, editor, store), editor)
        editor.drop(*faces, keep_person=keep_person)
    return _edit(faces, None)


def remove_photos(store: Store, ids: Iterable[str], *, keep_people: bool) -> list[EnrolledPhoto]:
    ids = _listed(ids)
    with store.editing() as editor:
        faces = list(dict.fromkeys(filter(None, map(editor.face_by_id, ids))))
        editor.drop(*faces, keep_person=keep_people)
    return list(map(as_photo, faces))


def remove_people(store: Store, names: Iterable[str], *, keep_people: bool) -> Edit:
    names, faces = _listed(names), []
    with store.editing() as editor:
        for name in [_enrolled(name, editor, store) for name in names]:
            faces += _remove_person(name, editor, keep_person=keep_people)
    return _edit(faces, None)


def _remove_person(name: str, editor: Editor, *, keep_person: bool) -> list[StoredFace]:
    faces = editor.faces_of(name)
    editor.drop(*faces, keep_person=True)
    if not keep_person:
        editor.drop_person(name)
    return faces


def _listed(texts: Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _enrolled(name: str, catalogue: Catalogue, store: Store) -> str:
    """Return a name as it is stored, or raise if nobody has it."""
    if fault_in(name) or catalogue.person(canonical(name)) is None:
        raise UsageError(f'{store.label}: nobody is enrolled as "{name}". `list` shows the names.')
    return canonical(name)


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
