"""The People screen's routes. Names travel in queries and bodies, which keep any text whole."""

import unicodedata
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from polarface.enrolment.names import checked_name
from polarface.enrolment.results import Edit, EnrolledPhoto
from polarface.errors import UsageError
from polarface.recognizer import Recognizer
from polarface.service.context import EDIT, LISTING, Shared
from polarface.service.failures import Code, RequestError
from polarface.service.pictures import thumbnail

router = APIRouter()
_PAGE = 48
_SUGGESTIONS = 8

Offset = Annotated[int, Query(ge=0, lt=2**31)]
Text = Annotated[str, Body(embed=True)]


@router.get("/people", dependencies=LISTING)
def list_people(service: Shared, search: str = "", offset: Offset = 0) -> dict[str, Any]:
    counts = service.recognizer.people()
    names = _matching(counts, search)
    people = [
        {"name": name, "photos": counts[name], "thumbnail": _cover(service.recognizer, name)}
        for name in names[offset : offset + _PAGE]
    ]
    return {"people": people, "found": len(names), "total": len(counts)}


@router.get("/cover", dependencies=LISTING)
def show_cover(service: Shared, name: str) -> dict[str, str | None]:
    return {"thumbnail": _cover(service.recognizer, name)}


@router.get("/names", dependencies=LISTING)
def suggest_names(service: Shared, search: str = "") -> dict[str, Any]:
    counts = service.recognizer.people()
    return {"names": _matching(counts, search)[:_SUGGESTIONS], "total": len(counts)}


@router.get("/photos", dependencies=LISTING)
def list_photos(service: Shared, name: str, offset: Offset = 0) -> dict[str, Any]:
    recognizer = service.recognizer
    photos = _photos_of(recognizer, name)
    listed = [
        {"id": photo.id, "thumbnail": thumbnail(recognizer.picture(photo.id))}
        for photo in photos[offset : offset + _PAGE]
    ]
    return {"photos": listed, "found": len(photos)}


@router.post("/rename", dependencies=EDIT)
def rename(
    service: Shared, name: Text, new_name: Text, merge: Annotated[bool, Body()] = False
) -> Edit:
    _photos_of(service.recognizer, name)
    if not merge and name != checked_name(new_name) in service.recognizer.people():
        raise RequestError(Code.SUBJECT_EXISTS, f'"{new_name}" is already in the gallery.')
    return service.recognizer.rename(name, new_name, merge=merge)


@router.post("/remove-person", dependencies=EDIT)
def remove_person(service: Shared, name: Text) -> Edit:
    _photos_of(service.recognizer, name)
    return service.recognizer.remove(name)


@router.post("/move-photo", dependencies=EDIT)
def move_photo(service: Shared, id: Text, new_name: Text) -> Edit:
    photo = _photo(service.recognizer, id)
    return service.recognizer.move(photo.name, photo.id, new_name)


@router.post("/remove-photo", dependencies=EDIT)
def remove_photo(service: Shared, id: Text) -> Edit:
    photo = _photo(service.recognizer, id)
    return service.recognizer.remove(photo.name, photo.id)


def _matching(counts: dict[str, int], search: str) -> list[str]:
    wanted = _folded(search.strip())
    return [name for key, name in sorted((_folded(n), n) for n in counts) if wanted in key]


def _folded(text: str) -> str:
    """Return a text without case or accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _cover(recognizer: Recognizer, name: str) -> str | None:
    with suppress(UsageError):  # removed meanwhile
        for photo in recognizer.photos(name, limit=1):
            return thumbnail(recognizer.picture(photo.id))
    return None


def _photos_of(recognizer: Recognizer, name: str) -> list[EnrolledPhoto]:
    try:
        return recognizer.photos(name)
    except UsageError as error:
        message = f'"{name}" is no longer in the gallery.'
        raise RequestError(Code.SUBJECT_NOT_FOUND, message) from error


def _photo(recognizer: Recognizer, id: str) -> EnrolledPhoto:
    """Only a stored id may go on to `move` and `remove`, which would take other text as a path."""
    if photo := recognizer.photo(id):
        return photo
    raise RequestError(Code.EXAMPLE_NOT_FOUND, "This photo is no longer in the gallery.")
