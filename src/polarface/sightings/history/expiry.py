"""Erasing the visits that are too old, or that take too much room."""

from datetime import datetime
from typing import NamedTuple

import numpy as np

from polarface.arrays import Numbers
from polarface.sightings.store.contents import Contents, clock_seconds
from polarface.sightings.store.file import SightingStore
from polarface.sightings.store.schema import Kind

_SECONDS_A_DAY = 86_400


class Retention(NamedTuple):
    days: float = 30
    megabytes: float = 1000


def expire(store: SightingStore, retention: Retention) -> None:
    """A visit whose face teaches the gallery loses only its snapshot."""
    with store.reading() as contents:
        is_due = len(_expired(contents, retention))
    if is_due:
        with store.editing() as changes:
            ids = _expired(changes, retention)
            for number in changes.faces["source"][ids].tolist():
                changes.snapshots[number] = b""
            changes.erase(np.intersect1d(ids, changes.erasable(Kind.VISIT)))


def _expired(contents: Contents, retention: Retention) -> Numbers:
    faces = contents.faces
    ids = np.flatnonzero(faces["kind"] == Kind.VISIT)[::-1]  # the newest first
    sizes = contents.snapshots.sizes(faces["source"][ids])
    sizes += contents.pictures.sizes(ids) * np.isin(ids, contents.erasable(Kind.VISIT))
    age = clock_seconds(datetime.now()) - faces["time"][ids]
    is_over = (age > retention.days * _SECONDS_A_DAY) | (sizes.cumsum() > retention.megabytes * 1e6)
    return ids[is_over & (sizes > 0)]
