"""Who each face is. A tag outranks another program's name, which outranks a guess."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Numbers
from polarface.detection.face import SURE
from polarface.gallery.records import short_id
from polarface.sightings.store.contents import Contents
from polarface.sightings.store.schema import Act, Kind, Level

type Mask = NDArray[np.bool_]


class Names(NamedTuple):
    """An entry for each face. People are numbers, and 0 is nobody."""

    person: Numbers
    confirmed: Mask
    ignored: Mask
    suggested: Numbers
    """Whom an unknown face nearly matches."""
    present: Mask
    """It counts as a face, and its photo is not missing. A doubtful one counts once it is named."""

    @property
    def unknown(self) -> Mask:
        return self.present & ~self.ignored & (self.person == 0)


def key_of(face_id: str) -> int:
    """Return the number by which a store knows a gallery's face."""
    return int(short_id(face_id), 16)


def people_of(keys: NDArray[Any], contents: Contents) -> Numbers:
    """Return whose examples these are, and 0 for a key that no example has."""
    examples = contents.examples  # in the order of their keys
    if not len(examples):
        return np.zeros(len(keys), np.intp)
    places = np.searchsorted(examples["key"], keys).clip(max=len(examples) - 1)
    return np.where(examples["key"][places] == keys, examples["person"][places], 0).astype(np.intp)


def stated(contents: Contents) -> tuple[Numbers, Mask]:
    """Return whom a person has said that each face is, and which faces are ignored."""
    tags, ids = contents.tags, np.arange(len(contents.faces))
    person, ignored = contents.faces["imported"].astype(np.intp), np.zeros(len(ids), bool)
    person[_refused(ids, person, contents)] = 0
    # Of a face's tags, the last that names or ignores it holds. A later refusal cancels a name.
    places = np.flatnonzero(tags["act"] != Act.NOT)
    places = places[_last_places(tags["face"][places])]
    holding = tags[places[np.isin(places, _last_places(_pairs(tags["face"], tags["person"])))]]
    person[holding["face"]] = holding["person"]
    ignored[holding["face"]] = holding["act"] == Act.IGNORE
    return person, ignored


def resolve(contents: Contents) -> Names:
    faces, guesses = contents.faces, contents.guesses
    person, ignored = stated(contents)
    confirmed = person > 0
    ids = np.flatnonzero((guesses["level"] >= Level.NEAR) & ~confirmed & ~ignored)
    candidates = people_of(guesses["candidate"][ids], contents)
    allowed = (candidates > 0) & ~_refused(ids, candidates, contents)
    ids, candidates = ids[allowed], candidates[allowed]
    level = guesses["level"][ids]

    # As in `identify`, a name goes to its best face in a photo, and to others only if certain.
    in_photo = _pairs(faces["source"][ids], candidates)
    order = np.lexsort((guesses["score"][ids], level >= Level.MATCH))
    is_best = np.zeros(len(ids), bool)
    is_best[order[_last_places(in_photo[order])]] = True
    is_best &= ~np.isin(in_photo, _pairs(faces["source"][confirmed], person[confirmed]))
    matches = (level == Level.CERTAIN) | (is_best & (level == Level.MATCH))
    near = is_best & (level < Level.MATCH)

    suggested = np.zeros_like(person)
    person[ids[matches]], suggested[ids[near]] = candidates[matches], candidates[near]
    is_face = (faces["confidence"] >= SURE) | (faces["imported"] > 0) | (person > 0) | ignored
    is_face[contents.tags["face"]] = True
    is_here = (faces["kind"] != Kind.ERASED) & (faces["kind"] != Kind.MISSING)
    return Names(person, confirmed, ignored, suggested, is_face & is_here)


def _refused(ids: Numbers, people: Numbers, contents: Contents) -> Mask:
    refusals = contents.tags[contents.tags["act"] == Act.NOT]
    return np.isin(_pairs(ids, people), _pairs(refusals["face"], refusals["person"]))


def _pairs(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.int64]:
    return first.astype(np.int64) << 32 | second


def _last_places(values: NDArray[Any]) -> Numbers:
    """Return where each distinct value stands last."""
    return len(values) - 1 - np.unique(values[::-1], return_index=True)[1]
