import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import exposure, transform

from polarface.imaging.equalise import equalise_histogram
from polarface.imaging.polar import (
    from_polar,
    inscribed_radius,
    mean_pole,
    sample_polar,
    to_polar,
)
from polarface.imaging.symmetry import compensate_symmetry

POLE = (40.0, 47.5)
seeds = st.integers(0, 2**32 - 1)


def smooth(seed):
    picture = cv2.GaussianBlur(np.random.default_rng(seed).random((100, 80), np.float32), (0, 0), 3)
    return (picture - picture.min()) / np.ptp(picture)


@given(seeds, st.integers(-180, 180))
def test_a_rotation_about_the_pole_is_a_circular_shift(seed, degrees):
    picture = smooth(seed)
    turn = cv2.getRotationMatrix2D(POLE, degrees, 1)  # counter-clockwise on screen
    turned = cv2.warpAffine(picture, turn, (80, 100), flags=cv2.INTER_CUBIC)

    shifted = np.roll(to_polar(picture, POLE, 35), degrees, axis=1)

    np.testing.assert_allclose(to_polar(turned, POLE, 35), shifted, atol=0.03)
    assert np.abs(shifted - np.roll(shifted, 10, axis=1)).max() > 0.1


@pytest.mark.parametrize(("kernel", "order", "error"), [("linear", 1, 1e-4), ("cubic", 3, 0.015)])
def test_transform_agrees_with_scikit_image(kernel, order, error):
    picture = smooth(0)
    theirs = transform.warp_polar(picture, POLE[::-1], radius=36, order=order, clip=False)
    counter_clockwise = theirs.T[:, -np.arange(360)]

    ours = to_polar(picture, POLE, 36, interpolation=kernel)

    np.testing.assert_allclose(ours, counter_clockwise, atol=error)


def test_points_outside_the_picture_are_zero():
    polar = to_polar(np.ones((100, 80), np.uint8), (40, 65), 70)

    assert polar.shape == (70, 360)
    assert polar.dtype == np.float32
    np.testing.assert_allclose(polar[:60, 90], 1, atol=1e-5)  # up, where there is room
    assert not polar[38:, 270].any()


def test_any_sampling_picks_the_same_points():
    picture = smooth(1)
    full = to_polar(picture, POLE, 40)

    np.testing.assert_allclose(to_polar(picture, POLE, 40, rings=20, rays=90), full[::2, ::4])
    np.testing.assert_allclose(
        sample_polar(picture, POLE, [1, 4, 16], [90]), full[[1, 4, 16], 90:91]
    )


def test_a_stack_of_views_is_transformed_picture_by_picture():
    stack = np.stack([smooth(seed) for seed in range(6)]).reshape(2, 3, 100, 80)[..., ::-1]

    polar = to_polar(stack, POLE, 20)

    np.testing.assert_array_equal(polar[1, 2], to_polar(stack[1, 2].copy(), POLE, 20))
    assert to_polar(stack[:0], POLE, 20).shape == (0, 3, 20, 360)


@pytest.mark.parametrize("rings", [36, 72])
def test_inverse_restores_the_disc_and_blanks_the_rest(rings):
    picture = smooth(2)
    y, x = np.indices(picture.shape)
    distance = np.hypot(x - POLE[0], y - POLE[1])

    back = from_polar(to_polar(picture, POLE, 36, rings=rings), POLE, picture.shape, radius=36)

    np.testing.assert_allclose(back[distance < 35], picture[distance < 35], atol=0.03)
    assert not back[distance > 36].any()


def test_pole_and_radius_from_nose_tips():
    pole = mean_pole([(38, 66), (42, 64)])

    assert pole == (40, 65)
    assert inscribed_radius((100, 80), pole) == 35


@given(seeds, st.sampled_from([2, 90, 360]))
def test_compensation_equalises_mirror_rays_and_is_idempotent(seed, rays):
    polar = np.random.default_rng(seed).random((7, rays), np.float32)
    mirror = (rays // 2 - np.arange(rays)) % rays

    once = compensate_symmetry(polar)

    np.testing.assert_allclose(once.mean(0), (polar + polar[:, mirror]).mean(0) / 2, atol=1e-6)
    np.testing.assert_allclose(np.diff(once, axis=0), np.diff(polar, axis=0), atol=1e-6)
    np.testing.assert_allclose(compensate_symmetry(once), once, atol=1e-6)


def test_compensation_evens_left_and_right_but_not_top_and_bottom():
    y, x = np.indices((81, 81)) / 80
    across, down = to_polar([x, y], (40, 40), 30, interpolation="linear")

    assert np.ptp(compensate_symmetry(across).mean(axis=0)) < 1e-4
    np.testing.assert_allclose(compensate_symmetry(down), down, atol=1e-4)


def test_equalisation_agrees_with_scikit_image_on_each_picture():
    stack = (np.stack([smooth(0) ** 3, smooth(1) / 4]) * 255).astype(np.uint8)

    expected = [exposure.equalize_hist(picture) for picture in stack]

    np.testing.assert_allclose(equalise_histogram(stack / 255), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: to_polar(np.ones(9), POLE, 5), "height, width"),
        (lambda: to_polar(smooth(0), POLE, 0), "radius"),
        (lambda: to_polar(smooth(0), POLE, 5, rays=0), "a ray"),
        (lambda: to_polar(smooth(0), POLE, 5, interpolation="nearest"), "'linear' or 'cubic'"),
        (lambda: compensate_symmetry(np.ones((4, 45))), "even number"),
        (lambda: mean_pole([]), "nose tips"),
    ],
)
def test_bad_arguments_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
