import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import cosine_similarity

from polarface.matching.local import (
    block_correlations,
    cosine_similarities,
    local_correlation,
    local_correlations,
)

seeds = st.integers(0, 2**32 - 1)
grids = st.tuples(st.integers(1, 9), st.integers(1, 9))


def spans(length, count):
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


@given(seeds, grids)
def test_score_is_the_printed_formula_on_any_grid(seed, grid):
    a, b = np.random.default_rng(seed).normal(0.3, 1, (2, 19, 23))
    expected = [
        [
            abs((a[r, c] * b[r, c]).sum()) / np.linalg.norm(a[r, c]) / np.linalg.norm(b[r, c])
            for c in spans(23, grid[1])
        ]
        for r in spans(19, grid[0])
    ]

    np.testing.assert_allclose(block_correlations(a, b, grid), expected, atol=1e-5)
    assert local_correlation(a, b, blocks=grid) == pytest.approx(np.mean(expected), abs=1e-5)


@given(seeds, grids, st.sampled_from([1e-25, 0.02, 3, -1]))
def test_a_gain_on_a_block_leaves_the_score_alone(seed, grid, gain):
    rng = np.random.default_rng(seed)
    face, other = rng.random((2, 30, 33), np.float32)
    relit = face.copy()
    relit[rng.choice(spans(30, grid[0])), rng.choice(spans(33, grid[1]))] *= gain

    before = local_correlation(face, other, grid)

    assert local_correlation(relit, other, grid) == pytest.approx(before, abs=1e-5)
    assert local_correlation(relit, face, grid) == pytest.approx(1, abs=1e-5)
    assert before < 0.9


def test_a_zero_block_scores_zero_even_against_itself():
    face = np.ones((8, 8))
    face[:4, 4:] = 0

    np.testing.assert_allclose(block_correlations(face, face, (2, 2)), [[1, 0], [1, 1]])


def test_all_pairs_at_once_equal_one_pair_at_a_time():
    probes, gallery = np.split(np.random.default_rng(0).normal(size=(7, 10, 13)), [3])
    expected = [[local_correlation(a, b, (3, 4)) for b in gallery] for a in probes]

    np.testing.assert_allclose(local_correlations(probes, gallery, (3, 4)), expected, atol=1e-6)


def test_cosine_agrees_with_scikit_learn():
    images = np.random.default_rng(0).random((5, 6, 7))
    expected = cosine_similarity(images.reshape(5, -1))

    np.testing.assert_allclose(cosine_similarities(images, images), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("shape", "grid", "message"),
    [((8, 9), (2, 2), "same height"), ((8, 8), (9, 1), "cannot be cut"), ((8, 8), (0, 1), "cut")],
)
def test_bad_shapes_and_grids_are_explained(shape, grid, message):
    with pytest.raises(ValueError, match=message):
        local_correlation(np.ones((8, 8)), np.ones(shape), grid)
