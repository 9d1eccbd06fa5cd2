"""What a person says of faces. Tags are a log, so the last one can be taken back."""

from collections.abc import Iterable

import numpy as np

from polarface.arrays import Numbers
from polarface.errors import UsageError
from polarface.sightings.names import stated
from polarface.sightings.store.contents import Changes, Contents
from polarface.sightings.store.schema import Act, Kind


def checked_ids(ids: Iterable[int | str], contents: Contents, label: str) -> Numbers:
    """Return the distinct ids in order, or raise if one is no sighting's."""
    kinds, numbers = contents.faces["kind"], []
    for id in ids:
        text = str(id)
        number = int(text) if text.isascii() and text.isdecimal() and len(text) < 12 else 0
        if number >= len(kinds) or kinds[number] == Kind.ERASED:
            raise UsageError(f"{label}: no sighting has the id {id}. `find` lists them.")
        numbers.append(number)
    return np.unique(np.array(numbers, np.intp))


def add(changes: Changes, ids: Numbers, act: Act, name: str | None) -> Numbers:
    """Tag faces, and return those whose last tag did not say the same."""
    before, tags = stated(changes)[0], changes.tags
    person = changes.add_person(name) if name else 0
    last = tags[_last_tags(changes, ids)]
    ids = np.setdiff1d(ids, last["face"][(last["act"] == act) & (last["person"] == person)])
    changes.add_tags(ids, act, person)
    reconsider(changes, before)
    return ids


def undo(changes: Changes, ids: Numbers) -> Numbers:
    """Take back each face's last tag, and return the faces that had one."""
    before, last = stated(changes)[0], _last_tags(changes, ids)
    undone = changes.tags["face"][last].astype(np.intp)
    changes.tags = np.delete(changes.tags, last)
    reconsider(changes, before)
    return undone


def reconsider(changes: Changes, before: Numbers) -> None:
    """Withdraw the examples whose name is no longer as `stated` gave it, and offer others."""
    faces, now = changes.faces[: len(before)], stated(changes)[0][: len(before)]
    changed = now != before
    if (withdrawn := changed & faces["teaches"]).any():
        faces["offered"] &= ~(np.isin(now, before[withdrawn]) & (faces["example"] == 0))
        changes.header.gallery = None
    faces["offered"][changed] = faces["teaches"][changed] = False


def _last_tags(contents: Contents, ids: Numbers) -> Numbers:
    places = np.flatnonzero(np.isin(contents.tags["face"], ids))[::-1]
    return places[np.unique(contents.tags["face"][places], return_index=True)[1]]
