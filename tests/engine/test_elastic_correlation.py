from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polarface.methods import calibration
from polarface.methods.elastic import Band

bands = st.builds(
    Band,
    grid=st.tuples(st.integers(1, 4), st.integers(1, 4)),
    block=st.integers(2, 5),
    channels=st.integers(1, 3),
    reach=st.integers(0, 2),
    coupling=st.floats(0, 1),
)


def random_maps(band, seed):
    shape = [cells * band.block + 2 * band.reach for cells in band.grid]
    return np.random.default_rng(seed).standard_normal((*shape, band.channels), np.float32)


def likeness(band, probe, *faces):
    return band.likeness(band.cosines(probe, np.array([band.cut(face) for face in faces])))


def plain_likeness(band, probe, face):
    """The definition, one block and one shift at a time."""

    def block(maps, row, column, down=0, right=0):
        top, left = row * band.block + band.reach + down, column * band.block + band.reach + right
        values = maps[top : top + band.block, left : left + band.block].ravel()
        return values / np.linalg.norm(values)

    places = list(product(*map(range, band.grid)))
    shifts = list(product(range(-band.reach, band.reach + 1), repeat=2))
    fits = []
    for place in places:
        near = [other for other in places if np.abs(np.subtract(other, place)).max() <= 1]
        weights = [band.coupling ** np.abs(np.subtract(other, place)).sum() for other in near]
        cosines = [
            [block(probe, *at, *shift) @ block(face, *at) for at in near] for shift in shifts
        ]
        fits.append(max(0, np.average(cosines, axis=1, weights=weights).max()))
    return np.sqrt(np.mean(np.square(fits)))


@given(bands, st.integers(0, 100))
def test_the_tuned_path_equals_the_definition(band, seed):
    probe, *faces = (random_maps(band, [seed, number]) for number in range(3))

    expected = [plain_likeness(band, probe, face) for face in faces]

    assert likeness(band, probe, *faces) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("shift", "followed"), [(2, True), (3, False)])
def test_blocks_follow_a_shift_within_their_reach(shift, followed):
    band = Band((3, 3), block=8, channels=1, reach=2, coupling=0.4)
    face = random_maps(band, 0)

    (score,) = likeness(band, np.roll(face, shift, axis=1), face)

    assert score > 0.999 if followed else score < 0.3


@given(st.floats(-1, 1), st.integers(1, 50))
def test_scores_ignore_what_lifts_every_likeness_alike(lift, people):
    likenesses = np.random.default_rng(people).random(people + 10, np.float32)
    parts = likenesses[:people], likenesses[people:]

    lifted = calibration.scores(*(part + np.float32(lift) for part in parts))

    assert lifted == pytest.approx(calibration.scores(*parts), abs=1e-5)
    assert lifted.argmax() == parts[0].argmax()


@given(st.floats(1e-6, 0.5), st.integers(1, 10**6))
def test_a_lower_false_accept_rate_raises_the_cut(rate, people):
    strict, loose = (calibration.cut(r, people) for r in (rate / 2, rate))

    assert strict > loose > 0


def test_a_margin_counts_for_less_when_two_faces_share_their_shadows():
    left = np.tile(np.float32([1, -1]), 28)
    weight = calibration.weight_of_margin

    assert weight(left, left) == pytest.approx(1)
    assert weight(left, left / 2) < 1.1 < weight(left, 0 * left) < weight(left, -left) < 3
