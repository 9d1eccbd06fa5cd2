"""The Visits screen's routes: the cameras, and their history."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request

from polarface.service import pictures
from polarface.service.context import LISTING, PICTURES, Shared
from polarface.service.door.cameras import WatchedCamera
from polarface.service.door.running import Door
from polarface.service.page.lookup import matching
from polarface.service.page.people import Offset
from polarface.service.page.photos import Id
from polarface.sightings import finding, review, upkeep
from polarface.sightings.history import listing
from polarface.sightings.names import resolve
from polarface.sightings.store.contents import Contents
from polarface.sources.frames import VideoError
from polarface.sources.reading import Photo

router = APIRouter()
_PAGE = 12
_CAMERA_SIDE = 400


async def _door(request: Request) -> Door | None:
    return request.app.state.door


TheDoor = Annotated[Door | None, Depends(_door)]


@router.get("/cameras", dependencies=PICTURES)
def list_cameras(door: TheDoor) -> dict[str, Any]:
    if door is None:
        return {"cameras": [], "problems": []}
    return {"cameras": list(map(_camera, door.cameras)), "problems": door.problems}


@router.get("/visits", dependencies=LISTING)
def list_visits(
    service: Shared,
    door: TheDoor,
    day: str = "",
    name: str = "",
    unknown: bool = False,
    camera: str = "",
    offset: Offset = 0,
) -> dict[str, Any]:
    """An item is a visit, or all of one stranger's. `people` and `cameras` are those with any."""
    recognizer = service.recognizer
    if not recognizer.sightings.exists():
        return {"items": [], "found": 0, "visits": 0, "people": [], "cameras": []}
    upkeep.follow_gallery(recognizer.guesser())
    query = finding.Query(
        [name] if name else [], unknown, False, camera or None, *[day or None] * 2
    )
    open_visits = door.open_visits if door else set()
    with recognizer.sightings.reading() as contents:
        names = resolve(contents)
        last, ids = listing.last_visits(contents, names), listing.visits(contents, names, query)
        together = listing.by_stranger(contents, names, ids)
        items = [
            {
                "ids": each.tolist(),
                "name": review.item(contents, names, each).name,
                "unknown": bool(names.unknown[each[0]]),
                "confirmed": bool(names.confirmed[each[0]]),
                "last": _visit(contents, int(each[0]), open_visits),
            }
            for each in together[offset : offset + _PAGE]
        ]
    choices = {"people": matching(last.by_name, ""), "cameras": matching(last.by_camera, "")}
    return {"items": items, "found": len(together), "visits": len(ids), **choices}


@router.get("/snapshot", dependencies=PICTURES)
def show_snapshot(service: Shared, id: Id) -> dict[str, Any]:
    """`picture` is null for a visit that has expired, and for a face that is no visit's."""
    with service.recognizer.sightings.reading() as contents:
        number = int(contents.faces["source"][id]) if contents.has_picture(id) else 0
        jpeg = contents.snapshots[number]
    return {"picture": pictures.data_address(jpeg) if jpeg else None}


def _camera(camera: WatchedCamera) -> dict[str, Any]:
    frame, failure, picture = camera.latest, camera.failure, None
    if frame and frame.pixels:
        with suppress(VideoError):  # which is then its failure too
            picture = pictures.preview(Photo(frame.pixels()), side=_CAMERA_SIDE)
    return {
        "name": camera.name,
        "state": "down" if failure else "up" if frame else "connecting",
        "failure": failure and failure.removeprefix(f"{camera.name}: "),
        "picture": picture,
        "time": frame and frame.clock,
    }


def _visit(contents: Contents, id: int, open_visits: set[int]) -> dict[str, Any]:
    source = contents.sources[contents.faces["source"][id]]
    return {
        "camera": source.place,
        "started": source.time,
        "ended": source.ended or None,
        "is_open": id in open_visits and not source.ended,
    }
