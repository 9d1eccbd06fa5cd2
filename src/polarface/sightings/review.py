"""The faces that are worth a person's attention, the most rewarding first."""

from typing import NamedTuple

import numpy as np

from polarface.arrays import Numbers
from polarface.sightings.guesses.groups import groups_of
from polarface.sightings.names import Names
from polarface.sightings.store.contents import Contents


class Item(NamedTuple):
    """Faces that one answer can settle, and who they may be."""

    ids: Numbers
    name: str | None


def unknown_groups(contents: Contents, names: Names) -> list[Numbers]:
    """Return the groups of several unknown faces, the largest first."""
    ids, sizes = _grouped(contents, names)
    return groups_of(contents, ids[sizes > 1])


def single_faces(contents: Contents, names: Names) -> Numbers:
    """Return the unknown faces that are like no other, the clearest first."""
    ids, sizes = _grouped(contents, names)
    ids = ids[sizes == 1]
    return ids[np.argsort(-contents.faces["quality"][ids], kind="stable")]


def near_misses(contents: Contents, names: Names) -> Numbers:
    """Return the unknown faces that nearly match someone, the nearest first."""
    ids = np.flatnonzero(names.unknown & (names.suggested > 0))
    return ids[np.argsort(-contents.guesses["score"][ids], kind="stable")]


def guesses(contents: Contents, names: Names) -> list[Numbers]:
    """Return each person's guessed faces, the least sure first: those teach the most."""
    ids = np.flatnonzero(names.present & (names.person > 0) & ~names.confirmed)
    ids = ids[np.lexsort((contents.guesses["score"][ids], names.person[ids]))]
    starts = np.unique(names.person[ids], return_index=True)[1]
    return np.split(ids, starts)[1:]


def item(contents: Contents, names: Names, ids: Numbers) -> Item:
    """Name the faces after whomever most of them are guessed to be, or nearly match."""
    votes = np.bincount(np.maximum(names.person[ids], names.suggested[ids]))
    return Item(ids, contents.header.people[votes.argmax()] or None)


def _grouped(contents: Contents, names: Names) -> tuple[Numbers, Numbers]:
    """Return the unknown faces that have a group, and the size of each one's."""
    ids = np.flatnonzero(names.unknown & (contents.guesses["group"] > 0))
    group = contents.guesses["group"][ids]
    return ids, np.bincount(group)[group]
