"""The Review screen's routes. All that it shows and does is kept in the store of sightings."""

from collections.abc import Sequence
from pathlib import PurePath, PurePosixPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body

from polarface.arrays import Numbers
from polarface.errors import PhotoError
from polarface.service.context import (
    EDIT,
    LISTING,
    PICTURES,
    PhotoToRecognize,
    Shared,
    refusal,
    turn,
)
from polarface.service.page.faces import why_unreadable
from polarface.service.page.lookup import Person, archive_state, cover, state_of
from polarface.service.page.people import Offset
from polarface.service.pictures import thumbnail
from polarface.service.uploads import describe_body
from polarface.sightings import review, upkeep, uploads
from polarface.sightings.names import resolve
from polarface.sightings.store.schema import Kind
from polarface.sources.decoder import starts_as_picture
from polarface.sources.folders import has_photo_name, is_passed_over, may_be_photo
from polarface.sources.origins import digest_of

router = APIRouter()
_PAGES = {"groups": 8, "guesses": 8, "questions": 24, "singles": 24}

Ids = Annotated[list[int], Body(embed=True)]


@router.get("/review", dependencies=LISTING)
def list_review(
    service: Shared, part: Literal["groups", "questions", "guesses", "singles"], offset: Offset = 0
) -> dict[str, Any]:
    recognizer = service.recognizer
    if not recognizer.sightings.exists():
        return {"items": [], "found": 0}
    upkeep.follow_gallery(recognizer.guesser())
    with recognizer.sightings.reading() as contents:
        names = resolve(contents)
        every: Sequence[Numbers] | Numbers
        if part in ("groups", "guesses"):
            every = (review.unknown_groups if part == "groups" else review.guesses)(contents, names)
        else:
            listing = review.near_misses if part == "questions" else review.single_faces
            every = listing(contents, names)[:, None]
        items = [review.item(contents, names, ids) for ids in every[offset : offset + _PAGES[part]]]
    covers = {name: cover(recognizer, name) for name in {each.name for each in items} if name}
    listed = [
        {"ids": ids.tolist(), "name": name, "thumbnail": covers.get(name or "")}
        for ids, name in items
    ]
    return {"items": listed, "found": len(every)}


@router.post("/faces", dependencies=PICTURES)
def show_faces(
    service: Shared, ids: Annotated[list[int], Body(embed=True, max_length=100)]
) -> dict[str, Any]:
    """`photo` is the id of a face's photo, if a scan recorded that."""
    with service.recognizer.sightings.reading() as contents:
        numbers = {id: int(contents.faces["source"][id]) for id in ids if contents.has_picture(id)}
        found = [(id, contents.face(id), n, contents.sources[n]) for id, n in numbers.items()]
    faces = [
        {
            "id": id,
            "thumbnail": thumbnail(face.aligned),
            "file": PurePath(source.place).name.encode(errors="replace").decode(),
            "time": source.time,
            "photo": number if source.kind == Kind.PHOTO else None,
        }
        for id, face, number, source in found
    ]
    return {"faces": faces}


@router.post("/tag", dependencies=EDIT)
def tag(
    service: Shared,
    ids: Ids,
    person: Person | None = None,
    not_name: Annotated[str | None, Body()] = None,
    ignore: Annotated[bool, Body()] = False,
    undo: Annotated[bool, Body()] = False,
) -> dict[str, Any]:
    """`ids` in the answer are the faces that an undo must take back."""
    recognizer = service.recognizer
    name = person.checked(recognizer) if person else None
    done = recognizer.tag(ids, name, not_name=not_name, ignore=ignore, undo=undo)
    return {**state_of(recognizer), **archive_state(recognizer), "name": name, "ids": done}


@router.post("/work", dependencies=[turn("upkeep")])
def work(service: Shared) -> dict[str, Any]:
    """Search or group for a moment. The page asks again for as long as faces are `left`."""
    recognizer, left, dropped = service.recognizer, 0, 0
    if recognizer.sightings.exists():
        left = upkeep.take_a_step(recognizer.guesser())
        with recognizer.sightings.reading() as contents:
            dropped = len(uploads.waiting(contents))
    return {**state_of(recognizer), **archive_state(recognizer), "left": left, "dropped": dropped}


@router.post("/wanted", dependencies=LISTING)
def choose_wanted(paths: Annotated[list[str], Body(embed=True)]) -> dict[str, Any]:
    """Say which files of a dropped folder a command would look at, before any is sent."""
    files = map(PurePosixPath, paths)
    return {
        "wanted": [may_be_photo(x.name) and not any(map(is_passed_over, x.parts)) for x in files]
    }


@router.post("/drop", openapi_extra=describe_body("file"))
def drop(service: Shared, form: PhotoToRecognize) -> dict[str, Any]:
    """Keep a photo's faces for review. `message` says why it is of no use, if it is not."""
    (photo,), recognizer = form.photos, service.recognizer
    try:
        _, detected, failure = service.detect(photo)
    except PhotoError as error:
        is_photo = has_photo_name(photo.label) or starts_as_picture(photo.open())
        message = f"{photo.label}: {why_unreadable(photo, error)}"
        return {"faces": 0, "message": message if is_photo else None}
    if not (faces := [face for face in detected if face.sure]):
        return {"faces": 0, "message": refusal(failure).detail}
    recognizer.create_sightings()
    upkeep.follow_gallery(guesser := recognizer.guesser())
    return {"faces": uploads.add(guesser, faces, photo.label, digest_of(photo.content))}


@router.post("/discard", dependencies=EDIT)
def discard(service: Shared) -> dict[str, Any]:
    """Erase the faces of dropped photos, but for those that the gallery has learnt."""
    with service.recognizer.sightings.editing() as changes:
        uploads.discard(changes)
    return {**state_of(service.recognizer), **archive_state(service.recognizer)}
