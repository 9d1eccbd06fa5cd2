"""Choosing sightings by person, camera and time."""

import re
from calendar import monthrange
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Numbers
from polarface.errors import Message, UsageError
from polarface.sightings.names import Mask, Names
from polarface.sightings.store.contents import Contents, clock_seconds
from polarface.sightings.store.schema import Kind

type When = str | date | None
"""A year, month, day or moment. As text: 2019, 2019-07, 2019-07-04 or 2019-07-04T15:30."""
type Listing = dict[str, NDArray[Any]]
"""Sightings by column, which is far quicker than by row for a whole archive."""


@dataclass
class Sighting:
    """A face that was seen in a photo or by a camera."""

    id: int
    name: str | None
    confirmed: bool
    """Whether a person gave the name, here or in another program. If not, it is a guess."""
    time: str
    """ISO 8601. For a photo that does not say when it was taken, when its file was modified."""
    box: tuple[int, int, int, int]
    """(x, y, width, height) in the upright photo's pixels."""
    path: str | None
    camera: str | None
    group: int | None = None
    """In a list of unknown faces: from 1, the largest group first."""


class Query(NamedTuple):
    names: Sequence[str] = ()
    unknown: bool = False
    ignored: bool = False
    camera: str | None = None
    since: When = None
    until: When = None


def select(contents: Contents, names: Names, query: Query) -> Numbers:
    """Return the ids, oldest first. With several names, their faces in photos that show all."""
    faces = contents.faces
    wanted = names.present & (faces["kind"] != Kind.UPLOAD) & (names.ignored == query.ignored)
    if query.unknown:
        wanted &= names.unknown
    if query.since is not None:
        wanted &= faces["time"] >= _period(query.since, "since")[0]
    if query.until is not None:
        wanted &= faces["time"] <= _period(query.until, "until")[1]
    if query.camera is not None:
        wanted &= _seen_by(query.camera, contents)
    if query.names:
        people = [contents.person(name) or -1 for name in query.names]
        wanted &= np.isin(names.person, people)
        for person in people:
            wanted &= np.isin(faces["source"], faces["source"][wanted & (names.person == person)])
    ids = np.flatnonzero(wanted)
    return ids[np.lexsort((faces["source"][ids], faces["time"][ids]))]


def listing(contents: Contents, names: Names, ids: Numbers) -> Listing:
    faces = contents.faces
    numbers, places = np.unique(faces["source"][ids], return_inverse=True)
    sources = contents.sources.several(numbers)
    times = np.array([each.time for each in sources], object)[places]
    paths = np.array([each.place for each in sources], object)[places]
    people = np.array([name or None for name in contents.header.people], object)
    cameras, is_visit = paths.copy(), faces["kind"][ids] == Kind.VISIT
    paths[is_visit] = cameras[~is_visit] = None
    return {
        "id": ids,
        "name": people[names.person[ids]],
        "confirmed": names.confirmed[ids],
        "time": times,
        "box": faces["box"][ids],
        "path": paths,
        "camera": cameras,
    }


def listing_of_groups(contents: Contents, names: Names, groups: Sequence[Numbers]) -> Listing:
    ids = np.concatenate([np.zeros(0, np.intp), *groups])
    numbers = np.repeat(np.arange(len(groups)) + 1, list(map(len, groups)))
    return {"group": numbers, **listing(contents, names, ids)}


def empty_listing(query: Query) -> Listing:
    *columns, group = (each.name for each in fields(Sighting))
    return dict.fromkeys([group, *columns] if query.unknown else columns, np.zeros(0))


def sightings_in(found: Listing) -> list[Sighting]:
    columns = [found[each.name] for each in fields(Sighting) if each.name in found]
    values = (x.tolist() if x.ndim == 1 else zip(*x.T.tolist(), strict=True) for x in columns)
    return list(map(Sighting, *values, strict=True))


def sightings(contents: Contents, names: Names, ids: Numbers) -> list[Sighting]:
    return sightings_in(listing(contents, names, ids))


def _seen_by(camera: str, contents: Contents) -> Mask:
    sources = contents.faces["source"]
    visits = np.unique(sources[contents.faces["kind"] == Kind.VISIT]).tolist()
    return np.isin(sources, [each for each in visits if contents.sources[each].place == camera])


def _period(when: str | date, option: str) -> tuple[int, int]:
    """Return the first and the last second of a year, a month, a day or a moment."""
    text = when.isoformat() if isinstance(when, date) else str(when).strip()
    try:
        if parts := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", text):
            year, month, day = parts.groups()
            first = datetime(int(year), int(month or 1), int(day or 1))
            end = int(year), int(month or 12)
            last = datetime(*end, int(day or monthrange(*end)[1]), 23, 59, 59)
        else:
            moment = datetime.fromisoformat(text)
            first = last = moment.astimezone() if moment.tzinfo else moment
    except (ValueError, OverflowError) as error:
        advice = "Write it as 2019, 2019-07, 2019-07-04 or 2019-07-04T15:30."
        raise UsageError(Message(f"{{{option}}}: {{0!r}} is no date. {advice}", text)) from error
    return clock_seconds(first), clock_seconds(last)
