"""Visits, the newest first. Their ids give the order, since the clock on the wall can go back."""

from typing import NamedTuple

import numpy as np

from polarface.arrays import Numbers
from polarface.sightings import finding
from polarface.sightings.finding import Sighting
from polarface.sightings.guesses.groups import groups_of
from polarface.sightings.names import Names
from polarface.sightings.store.contents import Contents
from polarface.sightings.store.schema import Kind


class LastVisits(NamedTuple):
    by_camera: dict[str, Sighting]
    by_name: dict[str, Sighting]


def visits(contents: Contents, names: Names, query: finding.Query) -> Numbers:
    ids = finding.select(contents, names, query)
    return np.sort(ids[contents.faces["kind"][ids] == Kind.VISIT])[::-1]


def by_stranger(contents: Contents, names: Names, ids: Numbers) -> list[Numbers]:
    """Return each named visit alone, and one stranger's together, in the place of the last."""
    is_unknown = names.unknown[ids]
    together = [*groups_of(contents, ids[is_unknown]), *ids[~is_unknown, None]]
    return sorted(together, key=lambda each: -each[0])


def last_visits(contents: Contents, names: Names) -> LastVisits:
    last = LastVisits({}, {})
    for each in finding.sightings(contents, names, visits(contents, names, finding.Query())):
        last.by_camera.setdefault(each.camera or "", each)
        if each.name is not None:
            last.by_name.setdefault(each.name, each)
    return last
