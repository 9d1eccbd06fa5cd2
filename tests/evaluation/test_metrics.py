import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import binomtest
from sklearn.metrics import roc_curve, top_k_accuracy_score

from polarface.evaluation.metrics import confidence_interval, cumulative_match, trade_off


@pytest.mark.parametrize("decimals", [0, 1, 6], ids=["mostly ties", "some ties", "no ties"])
def test_the_curve_and_its_readings_agree_with_scikit_learn(decimals):
    rng = np.random.default_rng(decimals)
    genuine, impostors = (
        rng.normal(2, 1, 200).round(decimals),
        rng.normal(0, 1, 900).round(decimals),
    )
    false, true, _ = roc_curve(
        [1] * 200 + [0] * 900, np.concatenate([genuine, impostors]), drop_intermediate=False
    )

    curve = trade_off(genuine, impostors)

    np.testing.assert_allclose([curve.false, curve.true], [false, true])
    for rate in 0, 0.01, 0.1, 1:
        assert curve.true_at(rate) == true[false <= rate].max()
    crossing = brentq(lambda rate: 1 - rate - np.interp(rate, false, true), 0, 1)
    assert curve.equal_error() == pytest.approx(crossing)


def test_an_attempt_without_a_score_passes_no_threshold():
    curve = trade_off([3, 2, 2, -np.inf], [1, 2.5], attempts=10)

    assert [curve.true_at(rate) for rate in (0, 0.1, 1)] == [0.25, 0.75, 0.75]
    assert curve.false[-1] == 0.2


def test_cumulative_match_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    scores, people = rng.random((300, 8)), rng.integers(8, size=300)
    ranks = (scores >= scores[np.arange(300), people, None]).sum(axis=1)

    expected = [top_k_accuracy_score(people, scores, k=k) for k in range(1, 8)]
    np.testing.assert_allclose(cumulative_match(ranks, 7), expected)


@pytest.mark.parametrize("hits", [0, 380, 400])
def test_the_interval_is_wilsons_when_each_probe_is_another_person(hits):
    wilson = binomtest(hits, 400).proportion_ci(method="wilson")

    interval = confidence_interval(np.arange(400) < hits, np.arange(400))

    assert interval == pytest.approx(tuple(wilson), abs=1e-4)


def test_the_interval_still_covers_when_some_people_are_harder_than_others():
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(30), 20)

    def covers(right, people):
        low, high = confidence_interval(right, people)
        return low < 0.8 < high

    trials = [rng.random(600) < rng.beta(2, 0.5, 30)[people] for _ in range(300)]

    assert np.mean([covers(right, people) for right in trials]) > 0.92
    assert np.mean([covers(right, np.arange(600)) for right in trials]) < 0.7
