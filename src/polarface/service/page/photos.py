"""The Photos screen's routes. A photo is asked for by its id, and never by a path."""

from itertools import groupby
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query

from polarface.service import pictures
from polarface.service.context import LISTING, PICTURES, Shared
from polarface.service.failures import Code, RequestError
from polarface.service.page.lookup import matching
from polarface.service.page.people import Offset
from polarface.sightings import finding, upkeep
from polarface.sightings.archive.metadata import upright_photo
from polarface.sightings.names import resolve
from polarface.sightings.store.contents import Contents
from polarface.sightings.store.schema import Kind, Source

router = APIRouter()
_PAGE = 36
_TILE_SIDE = 360

Id = Annotated[int, Query(ge=0, lt=2**32)]


@router.get("/people", dependencies=LISTING)
def list_people_in_photos(service: Shared) -> dict[str, Any]:
    """`photos` counts the photos that have a face."""
    recognizer = service.recognizer
    if not recognizer.sightings.exists():
        return {"people": [], "photos": 0}
    upkeep.follow_gallery(recognizer.guesser())
    with recognizer.sightings.reading() as contents:
        names = resolve(contents)
        shown = names.present & (contents.faces["kind"] == Kind.PHOTO)
        people = [contents.header.people[each] for each in np.unique(names.person[shown]) if each]
    return {
        "people": matching(people, ""),
        "photos": len(np.unique(contents.faces["source"][shown])),
    }


@router.get("/photos", dependencies=LISTING)
def list_scanned_photos(
    service: Shared,
    name: Annotated[list[str], Query(default_factory=list)],
    until: str | None = None,
    offset: Offset = 0,
) -> dict[str, Any]:
    """The photos that show all of these people, the newest first."""
    recognizer = service.recognizer
    if not recognizer.sightings.exists():
        return {"items": [], "found": 0}
    upkeep.follow_gallery(recognizer.guesser())
    with recognizer.sightings.reading() as contents:
        ids = finding.select(contents, resolve(contents), finding.Query(name, until=until or None))
        sources = contents.faces["source"][ids[contents.faces["kind"][ids] == Kind.PHOTO]][::-1]
        numbers = [number for number, _ in groupby(sources.tolist())]
        items = [
            {"id": number, "time": contents.sources[number].time}
            for number in numbers[offset : offset + _PAGE]
        ]
    return {"items": items, "found": len(numbers)}


@router.get("/picture", dependencies=PICTURES)
def show_picture(service: Shared, id: Id, small: bool = False) -> dict[str, Any]:
    with service.recognizer.sightings.reading() as contents:
        source = _photo(contents, id)
    photo, transposes = upright_photo(source)
    return {"picture": pictures.preview(photo, transposes, _TILE_SIDE if small else None)}


@router.get("/photo", dependencies=LISTING)
def show_photo(service: Shared, id: Id) -> dict[str, Any]:
    """A photo's faces, with their boxes as shares of it."""
    upkeep.follow_gallery(service.recognizer.guesser())
    with service.recognizer.sightings.reading() as contents:
        source, names, ids = _photo(contents, id), resolve(contents), contents.faces_in(id)
        faces = [
            {
                "id": each.id,
                "name": each.name,
                "confirmed": each.confirmed,
                "ignored": bool(names.ignored[each.id]),
                "box": np.divide(each.box, 2 * (source.width, source.height)).tolist(),
                "thumbnail": _thumbnail(contents, each.id),
            }
            for each in finding.sightings(contents, names, ids[names.present[ids]])
        ]
    path = source.place.encode(errors="replace").decode()  # a file's name need not be UTF-8
    return {"path": path, "time": source.time, "faces": faces}


def _photo(contents: Contents, id: int) -> Source:
    source = contents.sources.get(id) if id < contents.header.sources else None
    if source is None or source.kind != Kind.PHOTO:
        raise RequestError(Code.IMAGE_NOT_FOUND, "This photo is no longer in the archive.")
    return source


def _thumbnail(contents: Contents, id: int) -> str | None:
    return pictures.thumbnail(contents.face(id).aligned) if contents.has_picture(id) else None
