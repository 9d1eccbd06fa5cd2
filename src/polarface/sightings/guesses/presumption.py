"""Which stale faces need a search, when there are too many to search them all.

The faces that an example may have changed are put in order of their likeness to it. A face that
ranks above `RUN` searched ones that all match the example's person is presumed to match too. One
that ranks below `RUN` that the example left alone keeps its guess. Likeness only gives the order:
each decision comes from the score.
"""

import numpy as np

from polarface.arrays import Numbers
from polarface.sightings.names import Mask, people_of
from polarface.sightings.store.contents import Changes, Contents
from polarface.sightings.store.schema import Level, Stage

RUN = 12


def presume(changes: Changes) -> None:
    guesses = changes.guesses
    ids = _in_order(changes, (Stage.STALE, Stage.SEARCHED))
    ranked = guesses[ids]
    is_theirs = people_of(ranked["candidate"], changes) == people_of(ranked["cause"], changes)
    matches = is_theirs & (ranked["level"] >= Level.MATCH)
    affected = (is_theirs & (ranked["level"] >= Level.NEAR)) | (ranked["level"] == Level.TIED)
    searched = np.flatnonzero(ranked["stage"] == Stage.SEARCHED)
    stale = np.flatnonzero(ranked["stage"] == Stage.STALE)
    if len(searched) < RUN:
        return

    def all_in_run(first: Numbers, holds: Mask) -> Mask:
        start = first.clip(0, len(searched) - RUN)
        counts = np.concatenate([[0], np.cumsum(holds[searched])])
        causes = ranked["cause"][searched[start]], ranked["cause"][searched[start + RUN - 1]]
        is_own = (causes[0] == ranked["cause"][stale]) & (causes[0] == causes[1])
        return (start == first) & is_own & (counts[start + RUN] - counts[start] == RUN)

    below = np.searchsorted(searched, stale)
    is_rival = ~is_theirs[stale] & (ranked["level"][stale] >= Level.TIED)
    is_named = all_in_run(below, matches) & ~is_rival
    named = ids[stale[is_named]]
    unchanged = ids[stale[all_in_run(below - RUN, ~affected) & ~affected[stale]]]
    guesses["stage"][unchanged] = guesses["stage"][named] = Stage.PRESUMED
    guesses["candidate"][named] = guesses["cause"][named]
    guesses["level"][named] = Level.MATCH
    guesses["score"][named] = ranked["score"][searched[below[is_named]]]


def next_to_search(contents: Contents, count: int) -> Numbers:
    """Return stale faces from all along the order, and more of them from its top."""
    ids = _in_order(contents, (Stage.STALE,))
    if len(ids) <= count:
        return np.sort(ids)
    causes = contents.guesses["cause"][ids]
    _, starts, cause, sizes = np.unique(causes, True, True, True)
    rank, size = np.arange(len(ids)) - starts[cause] + 1, sizes[cause]
    weights = 1 / (rank * np.log1p(size)) + 1 / size
    random = np.random.default_rng(len(ids))
    return np.sort(random.choice(ids, count, replace=False, p=weights / weights.sum()))


def _in_order(contents: Contents, stages: tuple[Stage, ...]) -> Numbers:
    """Return the faces at these stages that share a cause with a stale one, the likest first."""
    stage, cause = contents.guesses["stage"], contents.guesses["cause"]
    open_causes = np.unique(cause[stage == Stage.STALE])
    ids = np.flatnonzero(np.isin(stage, stages) & np.isin(cause, open_causes))
    return ids[np.lexsort((-contents.guesses["likeness"][ids], cause[ids]))]
