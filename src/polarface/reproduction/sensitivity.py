"""What the polar paper's Table 1 depends on, and its claim about equal numbers of pixels."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
lazy import cv2

from polarface.arrays import Floats, Point
from polarface.imaging.equalise import equalise_histogram
from polarface.imaging.polar import to_polar
from polarface.imaging.symmetry import compensate_symmetry
from polarface.matching.subspace import fit_nlda
from polarface.reproduction.cells import Cell
from polarface.reproduction.folds import Folds, Method, as_points
from polarface.reproduction.recognition import RADIUS, ZOOMS
from polarface.reproduction.yale import POLE, Yale

_EQUAL_SHAPES = (  # (height, width) and (rings, rays)
    ((100, 80), (40, 200)),
    ((50, 40), (20, 100)),
    ((25, 20), (10, 50)),
    ((20, 16), (8, 40)),
)


def sensitivity_table(yale: Yale) -> Iterator[Cell]:
    """Change one thing at a time. The last row lets nested folds choose among the settings."""
    folds = Folds(yale.people, yale.conditions)
    crops = yale.crops()
    settings = {"as in Table 1": _methods(crops)}
    for zoom in ZOOMS[1:]:
        settings[f"face {zoom}× as large"] = _methods(yale.crops(zoom))
    for way, (x, y) in {"higher": (0, -10), "lower": (0, 10), "aside": (10, 0)}.items():
        settings[f"pole 10 px {way}"] = _polar(to_polar(crops, _moved(POLE, x, y), RADIUS))
    for radius in (35, 50):
        settings[f"radius {radius}"] = _polar(to_polar(crops, POLE, radius))
    faults = {f"eyes off by {sd} px": _methods(_misplace(yale, sd).crops()) for sd in (2, 4)}

    for row, methods in (settings | faults).items():
        for column, method in methods.items():
            yield Cell(row, column, folds.rate(method))
    for column in settings["as in Table 1"]:
        choices = [methods[column] for methods in settings.values() if column in methods]
        yield Cell("crop, pole, radius by nested folds", column, folds.nested_rate(choices))


def equal_pixels_table(yale: Yale) -> Iterator[Cell]:
    """Average both kinds of image down to the same number of pixels."""
    folds = Folds(yale.people, yale.conditions)
    for row, methods in equal_pixel_methods(yale.crops()):
        for column, method in methods.items():
            yield Cell(row, column, folds.rate(method))


def equal_pixel_methods(crops: Floats) -> Iterator[tuple[str, dict[str, Method]]]:
    """Yield each number of pixels, and NLDA on each kind of image at that size."""
    polar = to_polar(crops, POLE, RADIUS)
    for shape, polar_shape in _EQUAL_SHAPES:
        small, small_polar = _reduce(crops, shape), _reduce(polar, polar_shape)
        methods = {
            "Cartesian": _nlda(small),
            "Polar": _nlda(small_polar),
            "Cartesian, equalised": _nlda(equalise_histogram(small)),
            "Polar, equalised": _nlda(equalise_histogram(small_polar)),
        }
        yield f"{small[0].size} pixels", methods


def _methods(crops: Floats) -> dict[str, Method]:
    cartesian = {
        "Cartesian": _nlda(crops),
        "Cartesian, equalised": _nlda(equalise_histogram(crops)),
    }
    return cartesian | _polar(to_polar(crops, POLE, RADIUS))


def _polar(polar: Floats) -> dict[str, Method]:
    compensated = equalise_histogram(compensate_symmetry(polar))
    return {"Polar": _nlda(polar), "Polar, symmetry, equalised": _nlda(compensated)}


def _nlda(images: Floats) -> Method:
    return as_points(images), fit_nlda


def _moved(point: Point, x: float, y: float) -> Point:
    return point[0] + x, point[1] + y


def _misplace(yale: Yale, deviation: float) -> Yale:
    """Add normal errors to the eye points, in pixels of the photo (55 between the eyes)."""
    errors = np.random.default_rng(0).normal(0, deviation, yale.eyes.shape)
    return replace(yale, eyes=yale.eyes + errors)


def _reduce(images: Floats, shape: tuple[int, int]) -> Floats:
    return np.stack([cv2.resize(i, shape[::-1], interpolation=cv2.INTER_AREA) for i in images])
