"""Faces from photos that were dropped on the page. The photos themselves are not kept."""

import time
from datetime import datetime, timedelta

import numpy as np

from polarface.arrays import Numbers
from polarface.detection.face import Face
from polarface.sightings.guesses.guesser import Guesser
from polarface.sightings.names import stated
from polarface.sightings.store.contents import Changes, Contents, clock_seconds
from polarface.sightings.store.crops import Crop
from polarface.sightings.store.file import SightingStore
from polarface.sightings.store.schema import Kind, Source
from polarface.workers.threads import run_job

KEPT = timedelta(days=30)
UNDO_SECONDS = 600
"""How long a face outlasts the tag that names or ignores it, so that this can be undone."""


def add(guesser: Guesser, faces: list[Face], name: str, digest: bytes) -> int:
    """Keep a photo's faces, unless it is known already. Return how many are new."""
    guesses = [run_job(guesser.guess, face) for face in faces]
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    source = Source(Kind.UPLOAD, name, now, *faces[0].photo_size, digest=digest.hex())
    with guesser.store.editing() as changes:
        known = changes.sources.of_kinds(Kind.PHOTO, Kind.UPLOAD).values()
        if any(each.digest == source.digest for each in known):
            return 0
        number = changes.sources.add(source)
        ids = changes.add_faces([(number, Crop.of(face)) for face in faces])
        guesser.record(changes, ids, guesses)
    return len(ids)


def waiting(contents: Contents) -> Numbers:
    """Return the faces that have been neither named nor ignored."""
    person, ignored = stated(contents)
    return np.flatnonzero((contents.faces["kind"] == Kind.UPLOAD) & (person == 0) & ~ignored)


def discard(changes: Changes) -> None:
    changes.erase(changes.erasable(Kind.UPLOAD))


def expire(store: SightingStore) -> None:
    with store.reading() as contents:
        is_due = len(_expired(contents))
    if is_due:
        with store.editing() as changes:
            changes.erase(_expired(changes))


def _expired(contents: Contents) -> Numbers:
    if not len(ids := contents.erasable(Kind.UPLOAD)):
        return ids
    tags = contents.tags
    is_old = contents.faces["time"][ids] < clock_seconds(datetime.now() - KEPT)
    is_done = ~np.isin(ids, waiting(contents))
    is_recent = np.isin(ids, tags["face"][tags["time"] > time.time() - UNDO_SECONDS])
    return ids[(is_old | is_done) & ~is_recent]
