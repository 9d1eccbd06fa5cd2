"""Routes that change the gallery. Each answers with the new revision, and the way to undo it."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body

from polarface.detection.face import Face
from polarface.enrolment.results import Edit
from polarface.gallery.pictures import digest_of_face
from polarface.gallery.records import StoredFace
from polarface.recognizer import Recognizer
from polarface.service.context import EDIT, Keys, OpensArchive, Shared
from polarface.service.failures import Code, RequestError
from polarface.service.page.lookup import Person, cover, gone, photos_of, state_of, stored_photo
from polarface.service.page.sealing import origin_of, unseal
from polarface.service.pictures import thumbnail
from polarface.sightings.names import stated

router = APIRouter(dependencies=EDIT)

Text = Annotated[str, Body(embed=True)]


@dataclass
class Undo:
    """What takes one edit back. The browser holds it, so the server remembers no erased name."""

    rename: tuple[str, str] | None = None
    move: dict[str, str] = field(default_factory=dict)
    """Photos' ids, each with the name that it had."""
    erase: list[str] = field(default_factory=list)
    """The ids of photos that were added."""
    keep: list[str] = field(default_factory=list)
    """People who were there without a photo."""
    tag: dict[str, list[int]] = field(default_factory=dict)
    """A name that was merged away, with the sightings that were confirmed under it."""


@router.post("/enroll")
def enroll(
    service: Shared,
    access: Keys,
    face: Text,
    person: Person,
    force: Annotated[bool, Body()] = False,
) -> dict[str, Any]:
    """Add a sealed face, or answer with a `doubt`: whom to show beside it, and why.

    Its kind is "alike" (the face clearly is someone else), "unlike" (it clearly is not this person)
    or "held" (this very photo is someone else's).
    """
    recognizer, found = service.recognizer, unseal(face, access)
    if held := _held(recognizer, found):
        if held.name == person.name:  # also when a request is sent again, its answer being lost
            return _answer(recognizer, name=held.name)
        person.checked(recognizer)
        picture = thumbnail(recognizer.picture(held.id))
        return _doubt(recognizer, "held", held.name, picture, held.id)

    name = person.checked(recognizer)
    keep = _photoless(recognizer, person)
    enrolment = recognizer.enroll_face(found, name, force=force)
    if enrolment.id is None:
        if not enrolment.forcible:
            raise RequestError(Code.REFUSED, str(enrolment.cause))
        kind, shown = ("alike", enrolment.other) if enrolment.other else ("unlike", name)
        return _doubt(recognizer, kind, shown, cover(recognizer, shown))
    if not (person.new or keep) and len(photos_of(recognizer, name)) == 1:
        # The person was removed or renamed while the face was being described.
        recognizer.remove_photos([enrolment.id])
        raise gone(name)
    with recognizer.store.editing() as editor:
        if stored := editor.face_by_id(enrolment.id):
            editor.set_origins(stored, [origin_of(face, access)])
    return _answer(recognizer, name=name, undo=Undo(erase=[enrolment.id], keep=keep))


@router.post("/rename")
def rename(service: Shared, archive: OpensArchive, name: Text, person: Person) -> dict[str, Any]:
    """A new name renames, and an existing person is merged into."""
    recognizer = service.recognizer
    photos, new_name = photos_of(recognizer, name), person.checked(recognizer, without=name)
    undo: Undo | None
    if person.new:
        undo = Undo(rename=(new_name, name))
    else:
        keep = [name, *_photoless(recognizer, person)]
        undo = Undo(move={photo.id: name for photo in photos}, keep=keep)
        if confirmed := _confirmed(recognizer, name):
            undo = replace(undo, tag={name: confirmed}) if archive else None
    edit = recognizer.rename(name, new_name, merge=not person.new)
    return _answer(recognizer, edit, name=new_name, undo=undo, gone=new_name != name)


@router.post("/move-photo")
def move_photo(service: Shared, id: Text, person: Person) -> dict[str, Any]:
    recognizer = service.recognizer
    photo, name = stored_photo(recognizer, id), person.checked(recognizer)
    undo = Undo(move={photo.id: photo.name}, keep=_photoless(recognizer, person))
    edit = recognizer.move(photo.name, photo.id, name)
    return _answer(recognizer, edit, name=name, undo=undo, gone=_is_gone(recognizer, photo.name))


@router.post("/remove-person")
def remove_person(service: Shared, name: Text) -> dict[str, Any]:
    photos_of(service.recognizer, name)
    edit = service.recognizer.remove(name)
    counts = {"erased": edit.sightings, "still_named": len(edit.still_named)}
    return _answer(service.recognizer, edit, gone=True, **counts)


@router.post("/remove-photo")
def remove_photo(service: Shared, id: Text) -> dict[str, Any]:
    recognizer = service.recognizer
    photo = stored_photo(recognizer, id)
    edit = recognizer.remove(photo.name, photo.id)
    return _answer(recognizer, edit, gone=_is_gone(recognizer, photo.name))


@router.post("/undo")
def undo(
    service: Shared, archive: OpensArchive, revision: Text, steps: Annotated[list[Undo], Body()]
) -> dict[str, Any]:
    """Take back edits, the last first, unless the gallery has changed since `revision`."""
    recognizer = service.recognizer
    if state_of(recognizer)["revision"] != revision:
        raise RequestError(Code.REFUSED, "The gallery has changed meanwhile.")
    if not archive and any(step.tag for step in steps):
        raise RequestError(Code.NOT_THE_PAGE, "Tags need a session of the page key.")
    for step in reversed(steps):
        if step.rename:
            recognizer.rename(*step.rename)
        for id, name in step.move.items():
            photo = stored_photo(recognizer, id)
            recognizer.move(photo.name, photo.id, name)
        recognizer.remove_photos(step.erase)
        for name in step.keep:
            recognizer.add_person(name)
        for name, ids in step.tag.items():
            recognizer.tag(ids, name)
    return _answer(recognizer)


def _answer(recognizer: Recognizer, edit: Edit | None = None, **fields: object) -> dict[str, Any]:
    """`name` is who got the photos, and `gone` says that the person who had them is no more."""
    return {**state_of(recognizer), "undone_by_sync": edit.undone_by_sync if edit else [], **fields}


def _doubt(
    recognizer: Recognizer, kind: str, name: str, picture: str | None, id: str | None = None
) -> dict[str, Any]:
    return _answer(recognizer, doubt={"kind": kind, "name": name, "thumbnail": picture, "id": id})


def _confirmed(recognizer: Recognizer, name: str) -> list[int]:
    if not recognizer.sightings.exists():
        return []
    with recognizer.sightings.reading() as contents:
        return np.flatnonzero(stated(contents)[0] == (contents.person(name) or -1)).tolist()


def _held(recognizer: Recognizer, face: Face) -> StoredFace | None:
    with recognizer.store.reading() as catalogue:
        return catalogue.face_with(digest_of_face(face.aligned))


def _photoless(recognizer: Recognizer, person: Person) -> list[str]:
    """Return the person, if they are there without a photo: taking one away must not erase them."""
    return [] if person.new or photos_of(recognizer, person.name) else [person.name]


def _is_gone(recognizer: Recognizer, name: str) -> bool:
    with recognizer.store.reading() as catalogue:
        return catalogue.person(name) is None
