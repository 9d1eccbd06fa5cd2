"""Which guesses a change of the gallery may have altered, going by the faces' vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Numbers
from polarface.sightings.names import people_of
from polarface.sightings.store import sketches
from polarface.sightings.store.contents import Changes
from polarface.sightings.store.rows import Records
from polarface.sightings.store.schema import Level, Stage

_WEAKEST = 50
"""So many of the weakest matches are searched again when a new rival may have lowered them."""


def change_examples(changes: Changes, examples: Records) -> None:
    """Put the gallery's faces in the place of the earlier ones, and mark the stale guesses."""
    guesses, before = changes.guesses, changes.examples
    forget_examples(changes, np.setdiff1d(before["key"], examples["key"]))
    changes.examples = examples
    # A tie may end, or begin, when a face changes hands.
    moved = before[people_of(before["key"], changes) != before["person"]]
    is_touched = np.isin(guesses["candidate"], moved["key"]) & (guesses["level"] < Level.CERTAIN)
    is_touched |= (guesses["level"] == Level.TIED) & bool(len(moved))
    if len(np.setdiff1d(examples["person"], before["person"])):
        matches = np.flatnonzero(guesses["level"] == Level.MATCH)
        is_touched[matches[np.argsort(guesses["score"][matches])[:_WEAKEST]]] = True
    guesses["stage"][is_touched & (guesses["stage"] > Stage.STALE)] = Stage.STALE
    added = examples[~np.isin(examples["key"], before["key"])]
    _compare(changes, np.flatnonzero(guesses["stage"] >= Stage.STALE), added)
    place(changes, np.flatnonzero(guesses["stage"] == Stage.UNPLACED))


def forget_examples(changes: Changes, keys: NDArray[Any]) -> None:
    """Drop examples, and the guesses that rest on them."""
    guesses = changes.guesses
    changes.examples = changes.examples[~np.isin(changes.examples["key"], keys)]
    unnamed, unplaced = (np.isin(guesses[field], keys) for field in ("candidate", "cause"))
    for field in "candidate", "level", "score":
        guesses[field][unnamed] = 0
    guesses["cause"][unnamed | unplaced] = 0
    guesses["stage"][unnamed | unplaced] = Stage.UNPLACED


def place(changes: Changes, ids: Numbers) -> None:
    """Compare faces with every example. They become stale, unless there is none."""
    guesses = changes.guesses
    guesses["nearest"][ids] = guesses["likeness"][ids] = -np.inf
    guesses["stage"][ids] = Stage.STALE if len(changes.examples) else Stage.SEARCHED
    _compare(changes, ids, changes.examples)


def _compare(changes: Changes, ids: Numbers, examples: Records) -> None:
    """Mark as stale the faces that have one of these examples among their two nearest."""
    if not len(examples) or not len(ids):
        return
    best, nearest = [], []
    for chunk, vectors in changes.vectors.in_chunks(ids):
        products = sketches.products(examples["vector"], vectors)
        best.append(products.argmax(axis=0))
        both = np.vstack([products, changes.guesses["nearest"][chunk].T])
        first = both.max(axis=0)
        both[both.argmax(axis=0), np.arange(len(chunk))] = -np.inf
        nearest.append(np.stack([products.max(axis=0), both.max(axis=0), first]))
    likeness, second, first = np.hstack(nearest)
    cause, guesses = examples[np.concatenate(best)], changes.guesses
    guesses["nearest"][ids] = np.column_stack([first, second])

    is_waiting = guesses["stage"][ids] == Stage.STALE
    is_theirs = (guesses["level"][ids] >= Level.MATCH) & (
        people_of(guesses["candidate"][ids], changes) == cause["person"]
    )
    stale = np.where(
        is_waiting, likeness > guesses["likeness"][ids], (likeness >= second) & ~is_theirs
    )
    guesses["stage"][ids[stale]] = Stage.STALE
    guesses["cause"][ids[stale]] = cause["key"][stale]
    guesses["likeness"][ids[stale]] = likeness[stale]
