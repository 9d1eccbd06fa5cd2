import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polarface.methods.calibration import RIVALS, Evidence, ExponentialTail, evidence_of
from polarface.methods.elastic.calibration import ElasticCalibration, light_weights
from polarface.methods.fused.calibration import FusedCalibration
from polarface.methods.registry import METHODS

FIELDS = (
    *("similarity", "light_weight", "shape_similarity", "shared_occlusion"),
    *("shared_degradation", "shared_greyness", "shared_softness", "cosine"),
)


def evidence(raw, cohort=None):
    people = len(raw)
    made_up = raw[:0] if cohort is None else cohort
    if raw.ndim == 2:
        raw, made_up = (evidence_of(**dict(zip(FIELDS, x.T, strict=False))) for x in (raw, made_up))
    return Evidence(raw, np.arange(people), np.ones(people), made_up, people)


@given(st.floats(-1, 1), st.integers(1, 50))
def test_elastic_scores_mostly_ignore_what_lifts_every_similarity_alike(lift, people):
    raw = np.random.default_rng(people).random((people + 10, 4), np.float32)
    lifted = raw + np.float32([lift, 0, 0, 0])

    before, after = (
        ElasticCalibration().scores(evidence(each[:people], each[people:]))
        for each in (raw, lifted)
    )

    assert after == pytest.approx(before + lift / 4, abs=1e-5)
    assert after.argmax() == raw[:people, 0].argmax()


@pytest.mark.parametrize("method", METHODS)
@given(st.floats(1e-6, 0.5), st.integers(3, 10**6))
def test_a_lower_false_accept_rate_raises_the_threshold(method, rate, people):
    strict, loose = (METHODS[method].calibration.threshold(r, people) for r in (rate / 2, rate))

    assert strict > loose > 0


def test_a_margin_counts_for_less_when_two_faces_share_their_shadows():
    left = np.tile(np.float32([1, -1]), 28)

    same, milder, even, opposite = light_weights(left, np.outer([1, 0.5, 0, -1], left))

    assert same == pytest.approx(1)
    assert milder < 1.1 < even < opposite < 3


def test_no_correlation_names_a_face_that_the_embedding_rejects():
    calibration, cohort = FusedCalibration(), np.zeros((10, len(FIELDS)), np.float32)

    def passes(similarity, cosine):
        raw = np.float32([[similarity, 1, 0, 0, 0.05, 0, 0, cosine]])
        return calibration.scores(evidence(raw, cohort))[0] > calibration.threshold(0.01, 1)

    assert [passes(1, 0.2), passes(0, 0.4), passes(0.25, 0.4)] == [False, False, True]


def test_a_likeness_in_shape_alone_lowers_the_fused_score():
    cohort = np.zeros((10, len(FIELDS)), np.float32)

    def score(shape):
        raw = np.float32([[0, 1, shape, 0, 0.05, 0, 0, 0.5]])
        return FusedCalibration().scores(evidence(raw, cohort))[0]

    assert score(0.7) < score(0.4) < score(0.2) == score(0)


def test_rivals_who_are_alike_in_cosine_or_shape_lower_the_fused_score():
    def score(cosine, shape):
        leader, rival = [0.3, 1, 0.3, 0, 0.05, 0, 0, 0.6], [0.3, 1, shape, 0, 0.05, 0, 0, cosine]
        return FusedCalibration().scores(evidence(np.float32([leader] + [rival] * RIVALS)))[0]

    assert max(score(0.3, 0.3), score(0, 0.5)) < score(0, 0.3) == score(-0.2, 0.3)


def test_a_fused_score_ignores_those_beyond_the_rivals():
    """So a shortlist gives the score that the whole gallery would."""
    raw = np.random.default_rng(0).random((200, len(FIELDS)), np.float32)
    raw = raw[np.argsort(-raw[:, -1])]
    everyone = evidence(raw)
    shortlist = evidence(raw[: RIVALS + 1])._replace(gallery_people=200)

    whole, short = (FusedCalibration().scores(each) for each in (everyone, shortlist))

    assert short == pytest.approx(whole[: RIVALS + 1])


def test_two_blurred_faces_gain_less_from_their_correlation():
    cohort = np.zeros((10, len(FIELDS)), np.float32)

    def score(softness):
        raw = np.float32([[0.25, 1, 0, 0, 0.05, 0, softness, 0.4]])
        return FusedCalibration().scores(evidence(raw, cohort))[0]

    assert score(1) < score(0)


def test_rivals_who_differ_widely_lower_the_elastic_score():
    def score(spread):
        similarities = [0.45, *np.linspace(0.32 - spread, 0.32 + spread, 10)]
        raw = np.float32([[each, 1, 0.3, 0] for each in similarities])
        return ElasticCalibration().scores(evidence(raw))[0]

    assert score(0.02) < score(0.01) < score(0)


def test_a_little_of_a_shared_pattern_lowers_the_elastic_score():
    def score(hidden):
        raw = np.float32([[0.45, 1, 0.3, hidden]] + [[0.32, 1, 0.3, 0]] * RIVALS)
        return ElasticCalibration().scores(evidence(raw))[0]

    assert score(0.9) == score(0.2) < score(0.05) < score(0)


@pytest.mark.parametrize("people", [3, 10, 200])
@pytest.mark.parametrize(("distribution", "least"), [("exponential", 0.8), ("normal", 0)])
def test_the_default_calibration_keeps_its_rate_on_any_scale(people, distribution, least):
    calibration, rng = ExponentialTail(), np.random.default_rng(0)
    strangers = 50 + 7 * getattr(rng, distribution)(size=(1500, people))
    allowed = 0.2 * min(1, people / 10)

    leaders = [calibration.scores(evidence(raw)).max() for raw in strangers]

    assert (
        least * allowed
        < np.mean(np.greater(leaders, calibration.threshold(0.2, people)))
        < 1.25 * allowed
    )


def test_a_lead_over_rivals_who_all_tie_names_nobody():
    assert ExponentialTail().scores(evidence(np.float32([1, 0, 0, 0]))).max() == 0
