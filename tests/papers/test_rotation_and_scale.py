import cv2
import numpy as np
import paper_steps
import pytest

from polarface.imaging.polar import to_polar
from polarface.locating.axis import estimate_axis
from polarface.locating.rotation import estimate_rotation, undo_rotation
from polarface.locating.scale import SCALES, estimate_scale, scale_correlations

POLE = (60, 60)


def symmetric(seed=0, degrees=0, scale=1):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((121, 121), np.float32), (0, 0), 2)
    move = cv2.getRotationMatrix2D(POLE, degrees, scale)
    picture = (noise + noise[:, ::-1] - 1) * 4 + 0.5
    return cv2.warpAffine(picture, move, (121, 121), borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize("rounds", [1, 3])
def test_algorithm_1_equals_the_literal_loop(rounds):
    polars = to_polar(paper_steps.pictures(10), (40, 50), 30)

    expected = [paper_steps.literal_rotation(polar, rounds=rounds) for polar in polars]

    np.testing.assert_array_equal(estimate_rotation(polars, rounds=rounds), expected)
    assert len(set(expected)) > 5


def test_algorithm_2_equals_the_literal_loop():
    *means, target = to_polar(paper_steps.pictures(4), (40, 50), 40, rays=90)
    expected = paper_steps.literal_scale(target, np.array(means))
    person, scale = np.unravel_index(expected.argmax(), expected.shape)

    np.testing.assert_allclose(scale_correlations(target, means), expected, atol=1e-4)
    assert estimate_scale(target, means) == (person, SCALES[scale])


@pytest.mark.parametrize("rays", [360, 180])
@pytest.mark.parametrize("degrees", [-28, 0, 12])
def test_algorithm_1_finds_and_undoes_a_turn(degrees, rays):
    upright, turned = to_polar([symmetric(), symmetric(degrees=degrees)], POLE, 50, rays=rays)

    found = estimate_rotation(turned)

    assert found == degrees
    np.testing.assert_allclose(undo_rotation(turned, found), upright, atol=0.05)


def test_repeating_algorithm_1_removes_the_pull_towards_upright():
    # Compensation makes the rays' means symmetric about the axis that it assumes.
    shading = np.cos(2 * np.deg2rad(np.arange(360) - 10))
    polar = to_polar(symmetric(degrees=10), POLE, 50) + shading

    once, repeated = (abs(estimate_rotation(polar, rounds=rounds) - 10) for rounds in (1, 5))

    assert 0 == repeated < once


@pytest.mark.parametrize("degrees", [-28, 0, 12.5])
def test_the_improved_axis_survives_side_light_and_a_misplaced_pole(degrees):
    side_light = np.geomspace(1, 0.02, 121, dtype=np.float32)

    found = estimate_axis(symmetric(degrees=degrees) * side_light, (POLE[0] + 3, POLE[1]))

    assert found == pytest.approx(degrees, abs=0.5)


def test_algorithm_2_finds_the_person_and_the_scale():
    means = to_polar([symmetric(seed) for seed in range(3)], POLE, 40, rays=90)
    targets = [symmetric(2, scale=0.6), symmetric(0, scale=1.0), symmetric(1, scale=1.37)]

    people, scales = estimate_scale(to_polar(targets, POLE, 60, rays=90), means)

    np.testing.assert_array_equal(people, [2, 0, 1])
    np.testing.assert_allclose(scales, [0.6, 1.0, 1.37], atol=0.011)


@pytest.mark.parametrize("level", [0, 0.3])
def test_a_blank_picture_is_upright_and_like_nobody(level):
    blank = np.full((60, 360), level, np.float32)

    assert estimate_rotation(blank) == 0
    assert estimate_axis(blank, (30, 30)) == 0
    assert not scale_correlations(blank, to_polar([symmetric()], POLE, 30)).round(6).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: estimate_rotation(np.ones((4, 90))), "divides by 4"),
        (lambda: estimate_rotation(np.ones((4, 360)), limit=90), "under 90"),
        (lambda: estimate_axis(np.ones((50, 50)), (2, 2)), "inside it"),
        (lambda: estimate_scale(np.ones((4, 90)), np.ones((2, 4, 360))), "same rays"),
        (lambda: estimate_scale(np.ones((4, 8)), np.ones((2, 4, 8)), [0]), "positive"),
    ],
)
def test_bad_arguments_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
