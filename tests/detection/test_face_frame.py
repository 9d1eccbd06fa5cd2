import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polarface.imaging.light import fine_texture, normalise_light
from polarface.imaging.pose import Pose, Window, sample, sample_frontal
from polarface.imaging.rendering import render_photo

poses = st.builds(
    Pose, st.floats(-50, 50), st.floats(-50, 50), st.floats(0.5, 40), st.floats(-90, 90)
)


@given(poses, poses)
def test_a_step_between_two_poses_leads_from_one_to_the_other(start, end):
    reached = start.then(end.seen_from(start))

    assert reached.point(0.3, -0.7) == pytest.approx(end.point(0.3, -0.7), abs=1e-6)


def test_a_positive_rotation_lifts_the_right_eye():
    left, right = Pose(100, 100, 40, rotation=20).eyes

    assert right[0] > left[0]
    assert right[1] < left[1]


@given(st.floats(6, 45), st.floats(-40, 40))
@pytest.mark.parametrize("sampler", [sample, sample_frontal])
def test_sampling_reads_each_pixel_where_the_pose_puts_it(sampler, unit, rotation):
    rows, columns = np.indices((200, 200), dtype=np.float32)
    pose, window = Pose(101.3, 97.8, unit, rotation), Window(20, 24, 10)

    x, y = pose.point(*window.grid())

    assert sampler(columns, pose, window) == pytest.approx(x, abs=0.05)
    assert sampler(rows, pose, window) == pytest.approx(y, abs=0.05)


def test_a_large_face_does_not_alias():
    stripes = np.tile(np.float32([0, 1]), (400, 200))

    assert sample(stripes, Pose(200, 200, 80), Window(20, 20, 10)).std() < 0.02


@given(st.floats(0.01, 1))
@pytest.mark.parametrize("normalise", [normalise_light, fine_texture])
def test_exposure_leaves_the_normalised_picture_alone(normalise, gain):
    photo = np.random.default_rng(0).random((40, 40), np.float32)

    assert normalise(photo * np.float32(gain)) == pytest.approx(normalise(photo), abs=0.02)
    assert normalise(photo).std() > 0.3


def test_rendering_is_repeatable_and_lit_from_the_lamps_side():
    photo = render_photo(7, light=(70, 0))

    assert np.array_equal(photo, render_photo(7, light=(70, 0)))
    assert not np.array_equal(photo, render_photo(8, light=(70, 0)))
    assert photo[100:150, 175:200].mean() > 3 * photo[100:150, 120:145].mean()
