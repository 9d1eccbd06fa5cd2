"""Visits, the newest first. Their ids give the order, since the clock on the wall can go back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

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
    ids = visits(contents, names, finding.Query())
    cameras = [contents.sources[each].place for each in contents.faces["source"][ids].tolist()]

    def first_of_each(keys: ArrayLike) -> list[Sighting]:
        return finding.sightings(contents, names, ids[np.unique(keys, return_index=True)[1]])

    return LastVisits(
        {each.camera: each for each in first_of_each(cameras) if each.camera},
        {each.name: each for each in first_of_each(names.person[ids]) if each.name},
    )
