"""The papers' figures on the real data sets. `polarface reproduce` measures all of them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from polarface.imaging.equalise import equalise_histogram
from polarface.imaging.polar import to_polar
from polarface.imaging.symmetry import compensate_symmetry
from polarface.matching.subspace import fit_nlda, fit_pca
from polarface.reproduction import (
    comparison,
    correlation,
    recognition,
    rotation,
    scale,
    sensitivity,
)
from polarface.reproduction.folds import Folds, as_points
from polarface.reproduction.yale import POLE, Yale, read_yale
from polarface.reproduction.yale_b import read_yale_b


@pytest.fixture(scope="module")
def yale(shared):
    return read_yale(shared / "data", shared / "data" / "eyes" / "yale.csv")


@pytest.fixture(scope="module")
def yale_b(shared):
    return read_yale_b(shared / "data")


def test_the_sets_are_split_as_in_the_papers(yale, yale_b):
    assert np.bincount(yale_b.subsets)[1:].tolist() == [70, 120, 140, 120, 190]
    assert np.bincount(yale.conditions).tolist() == [15] * 11
    assert yale.first_copies().sum() == 156


def test_64_blocks_are_within_one_image_of_the_printed_errors(yale_b):
    cells = [cell for cell in correlation.correlation_table(yale_b) if cell.row == "64 blocks"]

    for cell, images in zip(cells, (120, 140, 120), strict=True):
        assert round((cell.measured - cell.printed) / 100 * images) <= 1


def test_pca_is_far_worse_than_local_correlation_in_hard_light(yale_b):
    cells = {(cell.row, cell.column): cell for cell in correlation.pca_table(yale_b)}

    assert cells["PCA, distance", "subset 2"].measured < 10
    assert cells["PCA, distance", "subset 4"].measured > 70
    assert cells["64 blocks, correlation, not centred", "subset 4"].measured < 5


def compensated_nlda(crops):
    polar = to_polar(crops, POLE, recognition.RADIUS)
    return as_points(equalise_histogram(compensate_symmetry(polar))), fit_nlda


def test_polar_symmetry_equalisation_and_nlda_reach_98_percent(yale):
    assert Folds(yale.people, yale.conditions).rate(compensated_nlda(yale.crops())) >= 98


def test_they_do_on_located_faces_too_when_nested_folds_choose_the_crop(shared, yale):
    located = read_yale(shared / "data")
    crops = [compensated_nlda(located.crops(zoom)) for zoom in recognition.ZOOMS]

    assert 0 < np.median(np.linalg.norm(located.eyes - yale.eyes, axis=-1)) < 3
    assert Folds(located.people, located.conditions).nested_rate(crops) >= 98


def test_the_improved_rotation_error_is_under_the_printed_one(yale, yale_b):
    cells = [
        *rotation.yale_rotation_table(yale, angles=(-20, 0, 3, 20)),
        *rotation.yale_b_rotation_table(yale_b, angles=(-20, 3)),
    ]
    improved = [cell for cell in cells if cell.column == "improved MAE"]

    assert len(improved) == 6
    assert all(cell.measured <= cell.printed for cell in improved), improved


def test_rates_and_scales_on_normalised_light_better_the_printed_ones(yale):
    cells = {(cell.row, cell.column): cell for cell in scale.scale_table(yale)}

    for factor in (0.8, 1.0, 1.2):
        row = f"normalised light, scale {factor}"
        rate, mean, spread = (cells[row, column] for column in ("% right", "mean scale", "SD"))
        assert rate.measured >= rate.printed
        assert abs(mean.measured - factor) <= abs(mean.printed - factor)
        assert spread.measured <= spread.printed


def test_algorithm_1_meets_the_printed_error_only_if_the_frame_turns_too(yale, yale_b):
    cells = {cell.row: cell for cell in rotation.rotation_limits_table(yale, yale_b, angles=(-20,))}

    for name in "Yale", "Yale B":
        turned, upright = (
            cells[f"{name}, equalised, {frame} frame, ±30°"] for frame in ("turned", "upright")
        )
        assert turned.measured < turned.printed < upright.measured


def test_paired_counts_add_up_to_the_difference_of_the_rates(yale):
    few = Yale(yale.photos[:55], yale.eyes[:55], yale.people[:55], yale.conditions[:55])
    rates = {(c.row, c.column): c.measured for c in sensitivity.equal_pixels_table(few)}
    pairs = {c.column: c.measured for c in comparison.paired_table(few) if "320 pixels, p" in c.row}
    gain = rates["320 pixels", "Polar"] - rates["320 pixels", "Cartesian"]

    assert gain != 0
    assert pairs["gain, points"] == pytest.approx(gain)
    assert pairs["only polar right"] - pairs["only Cartesian right"] == round(gain * 55 / 100)


def test_polar_is_not_better_than_cartesian_at_equal_pixels(yale):
    rates = {(c.row, c.column): c.measured for c in sensitivity.equal_pixels_table(yale)}

    assert 85 < rates["8000 pixels", "Polar"] <= rates["8000 pixels", "Cartesian"]


@given(st.integers(0, 60), st.integers(1, 60))
def test_the_sign_test_agrees_with_scipy(wins, losses):
    expected = binomtest(wins, wins + losses).pvalue

    assert comparison.sign_test(wins, losses) == pytest.approx(expected)


def test_nested_folds_do_not_choose_on_the_test_fold():
    people, folds = np.tile(np.arange(20), 4), np.repeat(np.arange(4), 20)
    noise = np.random.default_rng(0).normal(size=(30, 80, 3))
    methods = [(points, lambda samples, _: fit_pca(samples)) for points in noise]
    split = Folds(people, folds)

    luckiest = max(split.rate(method) for method in methods)

    assert split.nested_rate(methods) < luckiest < 25
    assert split.nested_rate([*methods, (np.eye(20)[people], methods[0][1])]) == 100
