"""With many stale sightings, few are searched for, and the rest follow from those."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from polarface import Recognizer
from polarface.sightings.guesses import presumption
from polarface.sightings.store.rows import writable
from polarface.sightings.store.schema import EXAMPLE, Level, Stage

FACES = 5000


@settings(max_examples=10)
@given(st.integers(0, FACES), st.integers(0, 2**16))
def test_presumed_guesses_are_those_of_a_search_and_spare_most_searches(theirs, seed):
    random = np.random.default_rng(seed)
    is_theirs = np.arange(FACES + 1) <= theirs
    likeness = random.normal(np.where(is_theirs, 0.6, 0.1), 0.08)
    matches = likeness + random.normal(0, 0.03, FACES + 1) > 0.35  # what a search would say
    with Recognizer() as recognizer:
        recognizer.create_sightings()
        with recognizer.sightings.editing() as changes:
            changes.faces = writable(changes.faces, FACES)
            changes.guesses = guesses = writable(changes.guesses, FACES)
            changes.examples = np.array([(7, changes.add_person("Ann"), 0)], EXAMPLE)
            guesses["stage"], guesses["cause"], guesses["likeness"] = Stage.STALE, 7, likeness

            while len(ids := presumption.next_to_search(changes, 16)):
                guesses["stage"][ids], guesses["candidate"][ids] = Stage.SEARCHED, 7 * matches[ids]
                guesses["level"][ids] = np.where(matches[ids], Level.MATCH, Level.FAR)
                presumption.presume(changes)

    assert np.mean((guesses["level"] == Level.MATCH) == matches) > 0.998
    assert np.mean(guesses["stage"] == Stage.SEARCHED) < 0.1
