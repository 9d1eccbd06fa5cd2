from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from polarface.evaluation.labels import Labelled
from polarface.evaluation.splits import Rounds, assign_folds
from polarface.sources.folders import PhotoSource

crowds = st.lists(st.sampled_from("abcdefghijklmn"), min_size=2, max_size=60)


def labelled(names):
    return [Labelled(PhotoSource("", ""), {"name": name}) for name in names]


@given(crowds, st.sampled_from(["one-photo", "k-fold", "leave-one-out"]), st.integers(2, 6))
def test_no_probe_is_enrolled_and_a_strangers_person_is_not_either(names, split, folds):
    photos = labelled(names)
    rounds = Rounds(photos, assign_folds(photos, split, folds, seed=0))

    for enrolled, known, strangers in rounds:
        people = {names[row] for row in enrolled}
        assert not set(enrolled) & {*known, *strangers}
        assert all(names[row] in people for row in known)
        assert not any(names[row] in people for row in strangers)

    expected = [row for row, name in enumerate(names) if names.count(name) > 1]
    if split == "one-photo":
        expected = [row for row in expected if names.index(names[row]) != row]
    assert sorted(row for each in rounds for row in each.known) == expected


@given(crowds, st.integers(2, 6))
def test_each_person_is_spread_evenly_over_the_folds(names, folds):
    assigned = assign_folds(labelled(names), "k-fold", folds, seed=1)

    for name in set(names):
        sizes = np.bincount(assigned[np.equal(names, name)], minlength=folds)
        assert sizes.max() - sizes.min() <= 1


def test_each_probe_is_a_stranger_once_in_one_of_few_galleries():
    photos = labelled([str(row % 25) for row in range(100)])

    rounds = list(Rounds(photos, assign_folds(photos, "leave-one-out", 0, 0)))

    assert Counter(row for each in rounds for row in each.strangers) == Counter(range(100))
    assert sum(bool(each.strangers) for each in rounds) == 10
