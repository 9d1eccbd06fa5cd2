from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polarface.methods.elastic.bands import Band, similarity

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


def compared(band, probe, *faces):
    return similarity(band.fits(band.cosines(probe, np.array([band.blocks(x) for x in faces]))))


def plain_compared(band, probe, face):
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

    expected = [plain_compared(band, probe, face) for face in faces]

    assert compared(band, probe, *faces) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("shift", "followed"), [(2, True), (3, False)])
def test_blocks_follow_a_shift_within_their_reach(shift, followed):
    band = Band((3, 3), block=8, channels=1, reach=2, coupling=0.4)
    face = random_maps(band, 0)

    (score,) = compared(band, np.roll(face, shift, axis=1), face)

    assert score > 0.999 if followed else score < 0.3


def test_a_block_that_both_faces_hide_counts_as_chance():
    band = Band((2, 1), block=8, channels=1, reach=1, coupling=0)
    face = random_maps(band, 0)
    cosines = band.cosines(face, band.blocks(face)[None])
    hidden = np.float32([[0, 0], [1, 0], [1, 1]])

    scores = [similarity(band.fits(cosines), shared[:, None], chance=0.2) for shared in hidden]

    assert np.ravel(scores) == pytest.approx([1, np.sqrt((1 + 0.2**2) / 2), 0.2], abs=1e-3)
