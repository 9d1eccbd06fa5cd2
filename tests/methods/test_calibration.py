import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polarface.methods.calibration import RIVALS, Evidence, ExponentialTail, evidence_of
from polarface.methods.elastic.calibration import ElasticCalibration, light_weights
from polarface.methods.fused.calibration import FusedCalibration
from polarface.methods.registry import METHODS

ELASTIC = "similarity", "light_weight", "shape_similarity", "shared_occlusion"
ORDINARY = {
    "cosine": 0.5,
    "distinctiveness": 0,
    "correlation": 0,
    "shape_similarity": 0.3,
    "hard_light": 0.2,
    "greyness": 0,
    "turn_gap": 0,
}


def evidence(raw, cohort=None):
    people = len(raw)
    made_up = raw[:0] if cohort is None else cohort
    if raw.ndim == 2:
        raw, made_up = (evidence_of(**dict(zip(ELASTIC, x.T, strict=True))) for x in (raw, made_up))
    return Evidence(raw, np.arange(people), np.ones(people), made_up, people)


def fused(*faces):
    """Return the evidence of faces, each given by how it differs from an ordinary one."""
    columns = {
        kind: np.float32([face.get(kind, x) for face in faces]) for kind, x in ORDINARY.items()
    }
    return evidence(evidence_of(**columns))


def fused_score(leader, rival=None):
    rivals = [{"cosine": 0.1} | rival] * RIVALS if rival is not None else []
    return FusedCalibration().scores(fused(leader, *rivals))[0]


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
    def passes(correlation, cosine):
        score = fused_score({"correlation": correlation, "cosine": cosine})
        return score > FusedCalibration().threshold(0.01, 1)

    assert [passes(1, 0.2), passes(0, 0.38), passes(0.25, 0.38)] == [False, False, True]


@pytest.mark.parametrize("kind", ["shape_similarity", "hard_light", "greyness"])
def test_what_makes_strangers_alike_lowers_the_fused_score(kind):
    assert fused_score({kind: 0.7}) < fused_score({})


def test_a_difference_in_turn_raises_the_fused_score_only_as_far_as_was_fitted():
    scores = [fused_score({"turn_gap": degrees}) for degrees in (0, 15, 30, 90)]
    assert scores[0] < scores[1] < scores[2] == scores[3]


def test_faces_that_resemble_many_people_score_lower():
    assert fused_score({"distinctiveness": -0.2}) < fused_score({})


def test_only_rivals_who_are_unusually_alike_lower_the_fused_score():
    assert fused_score({}, {"cosine": 0.3}) < fused_score({}, {"cosine": 0}) == fused_score({})


def test_greyness_counts_for_less_where_the_rivals_are_grey_too():
    assert fused_score({"greyness": 1}, {}) < fused_score({"greyness": 1}, {"greyness": 1})


def random_faces(count, seed=0):
    values = np.random.default_rng(seed).random((count, len(ORDINARY)))
    return [dict(zip(ORDINARY, row, strict=True)) for row in sorted(values.tolist(), reverse=True)]


def test_a_fused_score_ignores_those_beyond_the_rivals():
    """So a shortlist gives the score that the whole gallery would."""
    faces = random_faces(200)
    shortlist = fused(*faces[: RIVALS + 1])._replace(gallery_people=200)

    whole, short = (FusedCalibration().scores(each) for each in (fused(*faces), shortlist))

    assert short == pytest.approx(whole[: RIVALS + 1])


@given(st.integers(0, 999))
def test_a_pair_scores_as_a_gallery_of_one_does(seed):
    faces = random_faces(5, seed)
    raw = fused(*faces).raw

    assert FusedCalibration().pair_scores(raw, raw[:0]) == pytest.approx(
        list(map(fused_score, faces))
    )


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
