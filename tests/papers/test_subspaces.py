import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from polarface.matching.modular import fit_modular_pca, weight_distances
from polarface.matching.subspace import (
    class_means,
    euclidean_distances,
    fit_lda,
    fit_nlda,
    fit_pca,
)


def classes(count, each, pixels, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(count), each)
    return rng.normal(size=(count, pixels))[labels] + rng.normal(size=(len(labels), pixels)), labels


def assert_equal_up_to_sign(ours, theirs):
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-6)


@pytest.mark.parametrize("pixels", [8, 200])
def test_pca_agrees_with_scikit_learn(pixels):
    samples, _ = classes(4, 10, pixels)
    theirs = PCA(5, svd_solver="full").fit_transform(samples)

    assert_equal_up_to_sign(fit_pca(samples, 5).project(samples), theirs)


@pytest.mark.parametrize(("pixels", "components"), [(8, 8), (200, 12)])
def test_lda_agrees_with_scikit_learn(pixels, components):
    samples, labels = classes(4, [5, 10, 15, 20], pixels)
    reduced = PCA(components, svd_solver="full").fit_transform(samples)
    theirs = LinearDiscriminantAnalysis().fit_transform(reduced, labels)

    ours = fit_lda(samples, labels, components).project(samples)

    # One common factor is free: the within-class variance may be over N or over N − c.
    assert_equal_up_to_sign(ours / ours.std(), theirs / theirs.std())


@given(st.integers(0, 2**32 - 1), st.integers(2, 6), st.integers(1, 5), st.booleans())
def test_nlda_collapses_each_class_to_its_own_point(seed, count, each, with_copy):
    samples, labels = classes(count, each, 100, seed)
    if with_copy:
        samples, labels = np.vstack([samples, samples[:1]]), np.append(labels, labels[0])

    subspace = fit_nlda(samples, labels)
    points = subspace.project(samples)
    distances = euclidean_distances(points, points)

    assert distances[labels[:, None] == labels].max() < 1e-5
    assert distances[labels[:, None] != labels].min() > 1
    np.testing.assert_allclose(subspace.basis.T @ subspace.basis, np.eye(count - 1), atol=1e-8)


def test_nlda_without_a_null_space_is_lda():
    samples, labels = classes(3, 20, 4)

    np.testing.assert_allclose(fit_nlda(samples, labels).basis, fit_lda(samples, labels).basis)


@pytest.mark.parametrize("fit", [fit_lda, fit_nlda])
@pytest.mark.parametrize(("count", "each"), [(1, 1), (1, 4), (5, 1), (5, [1, 1, 1, 1, 3])])
def test_one_photo_a_person_and_one_person_work(fit, count, each):
    samples, labels = classes(count, each, 100)
    probes = samples + np.random.default_rng(1).normal(0, 0.1, samples.shape)

    subspace = fit(samples, labels)
    distances = euclidean_distances(subspace.project(probes), subspace.project(samples))

    assert np.isfinite(distances).all()
    np.testing.assert_array_equal(labels[distances.argmin(axis=1)], labels)


@pytest.mark.parametrize("fit", [fit_lda, fit_nlda])
def test_640_polar_images_fit_in_half_a_gigabyte(fit):
    images = np.random.default_rng(0).random((640, 70, 360), np.float32)
    tracemalloc.start()
    subspace = fit(images, np.arange(640) % 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert subspace.basis.shape == (70 * 360, 9)
    assert peak < 500e6


def test_modular_pca_shares_one_basis_among_the_blocks():
    images = np.random.default_rng(0).random((9, 8, 12), np.float32)
    blocks = images.reshape(9, 2, 4, 3, 4).swapaxes(2, 3).reshape(54, 16).astype(float)

    weights = fit_modular_pca(images, (2, 3), components=4).weights(images)

    assert weights.shape == (9, 6, 4)
    assert_equal_up_to_sign(weights.reshape(54, 4), PCA(4).fit_transform(blocks))


def test_weight_distance_is_the_mean_absolute_difference_from_the_class_mean():
    means = class_means(np.array([[[0, 0]], [[9, 9]], [[2, 4]]]), ["a", "b", "a"])

    np.testing.assert_allclose(weight_distances(np.array([[[2, 0]]]), means), [[1.5, 8]])


def test_too_few_labels_are_explained():
    with pytest.raises(ValueError, match="2 labels for 3 samples"):
        fit_nlda(np.eye(3), [0, 1])
