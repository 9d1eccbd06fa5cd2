"""Routes that list people and photos. Names travel in queries and bodies, which keep any text."""

from math import inf
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel

from polarface.detection.face import Face
from polarface.errors import UsageError
from polarface.imaging.aligned import FRAME
from polarface.service.context import LISTING, Keys, OpensArchive, Service, Shared
from polarface.service.page.lookup import (
    archive_state,
    cover,
    folded,
    matching,
    namesake,
    state_of,
    stored_photo,
)
from polarface.service.page.sealing import unseal
from polarface.service.pictures import thumbnail
from polarface.sources.decoder import reads_heic

router = APIRouter(dependencies=LISTING)
_PAGE = 48
_SUGGESTIONS = 4

Offset = Annotated[int, Query(ge=0, lt=2**31)]


@router.get("/state")
def show_state(service: Shared, archive: OpensArchive) -> dict[str, Any]:
    """The page asks this every few seconds, and reloads what it shows when the revision changes."""
    state = {**state_of(service.recognizer), **archive_state(service.recognizer)}
    return {**state, "reads_heic": reads_heic(), "opens_archive": archive}


@router.get("/people")
def list_people(service: Shared, search: str = "", offset: Offset = 0) -> dict[str, Any]:
    counts = service.recognizer.people()
    names = matching(counts, search)
    people = [_card(service, name, counts) for name in names[offset : offset + _PAGE]]
    return {"people": people, "found": len(names), "total": len(counts)}


@router.get("/photos")
def list_photos(service: Shared, name: str, offset: Offset = 0) -> dict[str, Any]:
    recognizer = service.recognizer
    try:
        photos = recognizer.photos(name)
    except UsageError:
        return {"photos": [], "found": 0, "exists": False}
    listed = [
        {"id": photo.id, "thumbnail": thumbnail(recognizer.picture(photo.id))}
        for photo in photos[offset : offset + _PAGE]
    ]
    return {"photos": listed, "found": len(photos), "exists": True}


class Question(BaseModel):
    """Who is this? It is about a sealed `face`, an enrolled `photo`, or only the typed text."""

    search: str = ""
    face: str | None = None
    photo: str | None = None
    without: str | None = None
    first: str | None = None
    """Whom to list first, where the page knows who is likeliest."""


@router.post("/suggest")
def suggest(service: Shared, access: Keys, question: Question) -> dict[str, Any]:
    """The very name comes first, then the people most like the face, then the rest by name."""
    counts = service.recognizer.people()
    counts.pop(question.without or "", None)
    faces = [unseal(question.face, access)] if question.face else []
    if question.photo:
        picture = service.recognizer.picture(stored_photo(service.recognizer, question.photo).id)
        faces = [Face(picture, FRAME.pose, inf, (FRAME.width, FRAME.height))]
    try:
        rows = [row for _, row in service.identify(faces, _SUGGESTIONS + 1)]
    except UsageError:  # a method that needs more people must not keep them from being named
        rows = []
    ranks = {each.name: rank for row in rows for rank, each in enumerate(row.candidates)}
    ranks |= {question.first: 0} if question.first else {}

    wanted = folded(question.search)
    is_about_someone = faces or question.without or "first" in question.model_fields_set
    names = matching(counts, wanted) if wanted or is_about_someone else []
    names.sort(key=lambda name: (folded(name) != wanted, ranks.get(name, inf)))
    people = [
        {**_card(service, name, counts), "recognised": any(row.name == name for row in rows)}
        for name in names[:_SUGGESTIONS]
    ]
    return {"people": people, "more": len(names) - len(people), "taken": namesake(wanted, names)}


def _card(service: Service, name: str, counts: dict[str, int]) -> dict[str, Any]:
    return {"name": name, "photos": counts[name], "thumbnail": cover(service.recognizer, name)}
