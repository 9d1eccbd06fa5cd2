"""What the house is told."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from polarface.detection.portraits import portrait
from polarface.recognizer import Recognizer
from polarface.service.compreface.similarity import similarity
from polarface.sightings.finding import Sighting
from polarface.sightings.history.listing import last_visits
from polarface.sightings.names import resolve
from polarface.video.visits import Event, iso

type VisitMessage = Mapping[str, Any]

STALE_SECONDS = 10.0
"""An event that has waited for this long is not sent: the house would act at the wrong time."""


def visit_message(event: Event, id: int | None) -> VisitMessage:
    """`id` is the sighting's, or None if it could not be stored."""
    visit = event.visit
    score, threshold, is_match = visit.score, visit.threshold or 0, visit.name is not None
    return {
        "type": event.type,
        "id": id,
        "camera": visit.camera,
        "status": visit.status,
        "name": visit.name,
        "similarity": 0.0 if score is None else similarity(is_match, score, threshold),
        "started": iso(visit.started),
        "ended": iso(visit.ended) if event.type == "left" else None,
    }


class LastSeen(NamedTuple):
    """Each camera's last visit and its face, and each enrolled person's last visit."""

    cameras: Mapping[str, tuple[Sighting, bytes]]
    people: Mapping[str, Sighting | None]


def last_seen(recognizer: Recognizer) -> LastSeen:
    people = recognizer.people()
    with recognizer.sightings.reading() as contents:
        last = last_visits(contents, resolve(contents))
        faces = {name: contents.face(each.id) for name, each in last.by_camera.items()}
    cameras = {name: (each, portrait(faces[name])) for name, each in last.by_camera.items()}
    return LastSeen(cameras, {name: last.by_name.get(name) for name in people})
