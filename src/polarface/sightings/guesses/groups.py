"""Unknown faces in groups of one person each, a batch at a time. The groups are stored."""

from collections.abc import Iterator
from statistics import mode

import numpy as np

from polarface.arrays import Numbers
from polarface.grouping.linkage import link
from polarface.search.pairs import Comparable
from polarface.sightings.guesses.guesser import Guesser
from polarface.sightings.names import Names, resolve
from polarface.sightings.store import sketches
from polarface.sightings.store.contents import Contents
from polarface.sightings.store.schema import Stage
from polarface.workers.threads import run_job


def ungrouped(contents: Contents, names: Names) -> Numbers:
    guesses = contents.guesses
    return np.flatnonzero(
        names.unknown & (guesses["group"] == 0) & (guesses["stage"] > Stage.UNDESCRIBED)
    )


def groups_of(contents: Contents, ids: Numbers) -> list[Numbers]:
    """Return the faces by group, the largest first. One that has no group yet stands alone."""
    group = contents.guesses["group"][ids].astype(np.int64)
    group = np.where(group > 0, group, -ids)
    order = np.argsort(group, kind="stable")
    starts, sizes = np.unique(group[order], return_index=True, return_counts=True)[1:]
    ranked, ordered = np.lexsort((order[starts], -sizes)), ids[order]
    bounds = zip(starts[ranked].tolist(), sizes[ranked].tolist(), strict=True)
    return [ordered[start : start + size] for start, size in bounds]


def group_batch(guesser: Guesser, size: int) -> Iterator[int]:
    """Group up to `size` more faces, and yield each as it is described.

    Each brings along the nearest face that has a group, through which it can join that group.
    """
    store, matcher = guesser.store, guesser.matcher
    with store.reading() as contents:
        names, method = resolve(contents), contents.header.method
        new = ungrouped(contents, names)[:size]
        grouped = np.flatnonzero(names.unknown & (contents.guesses["group"] > 0))
        ids = [*new.tolist(), *_nearest(contents, new, grouped).tolist()]
        sources = contents.faces["source"]

    faces, is_new = {}, set(new.tolist())
    described = guesser.map_stored(
        lambda face, start: Comparable.of(matcher, matcher.describe_again(face.aligned, start)), ids
    )
    for id, face in described:
        faces[id] = face
        if id in is_new:
            yield id
    kept = np.array([*faces], np.intp)
    linked = run_job(link, [*faces.values()], sources[kept].tolist())
    with store.editing() as changes:
        group = changes.guesses["group"]
        free = int(group.max()) + 1
        for number, places in enumerate(linked if changes.header.method == method else [], free):
            members = kept[places][changes.faces["confidence"][kept[places]] > 0]
            earlier = group[members][group[members] > 0].tolist()
            group[members] = mode(earlier or [number])


def _nearest(contents: Contents, ids: Numbers, others: Numbers) -> Numbers:
    """Return those of the others whose vector is nearest to one of these faces'."""
    vectors = contents.vectors[ids]
    best, nearest = np.full(len(ids), -np.inf), np.zeros(len(ids), np.intp)
    for chunk, stored in contents.vectors.in_chunks(others if len(ids) else ids):
        products = sketches.products(vectors, stored)
        is_better = products.max(axis=1) > best
        nearest[is_better] = chunk[products.argmax(axis=1)[is_better]]
        best = np.maximum(best, products.max(axis=1))
    return np.unique(nearest[nearest > 0])
