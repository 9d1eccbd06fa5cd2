"""Which stale faces need a search, when there are too many to search them all.

The faces that an example may have changed are put in order of their likeness to it. A face that
ranks above `RUN` searched ones that all match the example's person is presumed to match too. One
that ranks below `RUN` that the example left alone keeps its guess. Likeness only gives the order:
each decision comes from the score.
"""

from copy import copy

import numpy as np

from polarface.arrays import Numbers
from polarface.sightings.names import Mask, people_of
from polarface.sightings.store.contents import Contents
from polarface.sightings.store.rows import Records, writable
from polarface.sightings.store.schema import Level, Stage

RUN = 12
_AT_A_CHANGE = 60
"""Stale faces between two outcomes get this many times the searches of those within one."""


def presumed(contents: Contents) -> Contents:
    """Return the contents as `presume` would leave them."""
    draft = copy(contents)
    draft.guesses = writable(contents.guesses)
    presume(draft)
    return draft


def presume(contents: Contents) -> None:
    guesses = contents.guesses
    ids = _in_order(contents)
    ranked = guesses[ids]
    is_theirs, matches, affected = _outcomes(ranked, contents)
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
    """Return stale faces, most of them from where the order's searched faces change outcome."""
    ids = _in_order(contents)
    ranked = contents.guesses[ids]
    is_stale = ranked["stage"] == Stage.STALE
    if is_stale.sum() <= count:
        return np.sort(ids[is_stale])
    _, matches, affected = _outcomes(ranked, contents)
    outcomes = matches.astype(int) + affected  # 2 for a match, 1 for a near miss or a tie, or 0
    is_boundary = ranked["cause"][1:] != ranked["cause"][:-1]
    starts, ends = np.r_[True, is_boundary], np.r_[is_boundary, True]
    # Each example's order starts as if below a match, and ends as if above an unaffected face.
    above = np.where(starts, 2, np.roll(outcomes, 1))
    below = np.where(ends, 0, np.roll(outcomes, -1))
    firsts = np.flatnonzero(is_stale & (starts | ~np.roll(is_stale, 1)))
    lasts = np.flatnonzero(is_stale & (ends | ~np.roll(is_stale, -1)))
    sizes = lasts - firsts + 1
    shares = np.log1p(sizes) * np.where(above[firsts] == below[lasts], 1, _AT_A_CHANGE)
    weights = np.repeat(shares / sizes, sizes)
    random = np.random.default_rng(len(weights))
    return np.sort(random.choice(ids[is_stale], count, replace=False, p=weights / weights.sum()))


def _outcomes(ranked: Records, contents: Contents) -> tuple[Mask, Mask, Mask]:
    """Return whose candidate is the example's person, which match them, and which it affected."""
    is_theirs = people_of(ranked["candidate"], contents) == people_of(ranked["cause"], contents)
    matches = is_theirs & (ranked["level"] >= Level.MATCH)
    affected = (is_theirs & (ranked["level"] >= Level.NEAR)) | (ranked["level"] == Level.TIED)
    return is_theirs, matches, affected


def _in_order(contents: Contents) -> Numbers:
    """Return the stale faces, and the searched ones that share a cause, the likest first."""
    stage, cause = contents.guesses["stage"], contents.guesses["cause"]
    open_causes = np.unique(cause[stage == Stage.STALE])
    is_ranked = np.isin(stage, (Stage.STALE, Stage.SEARCHED))
    ids = np.flatnonzero(is_ranked & np.isin(cause, open_causes))
    return ids[np.lexsort((-contents.guesses["likeness"][ids], cause[ids]))]
