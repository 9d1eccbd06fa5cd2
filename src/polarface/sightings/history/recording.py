"""Writing each visit to the store when it arrives, and again when it changes."""

from io import BytesIO
from typing import NamedTuple

import numpy as np
from PIL import Image

from polarface.sightings.guesses.guesser import Guess, Guesser
from polarface.sightings.store.contents import Changes
from polarface.sightings.store.crops import Crop
from polarface.sightings.store.schema import Kind, Level, Source
from polarface.video.visits import Event, Visit, iso
from polarface.workers.threads import run_job

_SNAPSHOT_QUALITY = 75


class Entry(NamedTuple):
    """A visit as it was last written."""

    id: int
    source: Source


def record(guesser: Guesser, event: Event, entry: Entry | None) -> Entry:
    """Add a live source's visit, or update its `entry`. One that was erased stays erased."""
    visit, face = event.visit, event.best.face
    assert event.best.snapshot is not None
    source = Source(Kind.VISIT, visit.camera or "", iso(visit.started) or "", *face.photo_size)
    if event.type == "left":
        source = source._replace(ended=iso(visit.ended) or "")
    description = event.best.description if event.best.matcher is guesser.matcher else None
    guess = _as_announced(run_job(guesser.guess, face, description), visit)
    crop, snapshot = Crop.of(face), BytesIO()
    Image.fromarray(event.best.snapshot).save(snapshot, "JPEG", quality=_SNAPSHOT_QUALITY)
    with guesser.store.editing() as changes:
        if entry is None:
            (id,) = changes.add_faces([(changes.sources.add(source), crop)]).tolist()
        elif not _is_there(entry, changes):
            return entry
        else:
            id = entry.id
            changes.update_source(int(changes.faces["source"][id]), source)
            if id in changes.tags["face"]:  # a person has spoken of that very face
                return Entry(id, source)
            changes.replace_face(id, crop)
        changes.snapshots[int(changes.faces["source"][id])] = snapshot.getvalue()
        guesser.record(changes, np.array([id]), [guess])
    return Entry(id, source)


def _is_there(entry: Entry, changes: Changes) -> bool:
    """A store from a backup may have given the id to another face."""
    id = entry.id
    return changes.has_picture(id) and changes.sources[changes.faces["source"][id]] == entry.source


def _as_announced(guess: Guess, visit: Visit) -> Guess:
    """The visit's name rests on several frames and the server's rate, so it outranks one search."""
    if visit.name is None:
        return guess._replace(level=min(guess.level, Level.NEAR))
    return guess._replace(level=Level.MATCH) if guess.level == Level.NEAR else guess
