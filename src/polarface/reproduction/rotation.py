"""The polar paper's Table 2, extended to the ±30° that its text claims, and what it depends on."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray
lazy import cv2

from polarface.arrays import Floats, Point
from polarface.imaging.equalise import equalise_histogram
from polarface.imaging.polar import to_polar
from polarface.locating.axis import estimate_axis
from polarface.locating.rotation import estimate_rotation
from polarface.reproduction import yale, yale_b
from polarface.reproduction.cells import Cell
from polarface.reproduction.recognition import RADIUS

ANGLES = (-30, -25, -20, -15, -10, -5, -3, 0, 3, 5, 10, 15, 20, 25, 30)

_LIMIT = 40  # well past the largest angle, so that no error is cut short by the search's end
_LIMITS = (20, 30, 40)
_ROUNDS = 5

# Angle: (mean absolute error, standard deviation).
_PRINTED_YALE = {
    0: (1.25, 1.46),
    **{3: (1.28, 1.61), 5: (1.50, 1.83), 10: (1.72, 2.17), 15: (1.62, 2.08), 20: (1.58, 1.98)},
    **{-3: (1.46, 1.59), -5: (1.64, 1.74), -10: (1.8, 2.06), -15: (1.76, 2.04), -20: (1.72, 2.08)},
}
_PRINTED_YALE_B = {
    0: (1.53, 3.15),
    **{3: (1.49, 2.96), 5: (1.59, 3.54), 10: (1.82, 4.88), 15: (2.11, 6.48), 20: (2.23, 7.02)},
    **{-3: (1.62, 3.74), -5: (1.69, 4.14), -10: (2.07, 5.84), -15: (2.42, 7.15), -20: (2.57, 7.7)},
}


def yale_rotation_table(faces: yale.Yale, angles: tuple[int, ...] = ANGLES) -> Iterator[Cell]:
    """Measure Table 2(a)."""
    return _table(faces.crops(), yale.POLE, angles, _PRINTED_YALE)


def yale_b_rotation_table(faces: yale_b.YaleB, angles: tuple[int, ...] = ANGLES) -> Iterator[Cell]:
    """Measure Table 2(b)."""
    return _table(faces.crops(), yale_b.POLE, angles, _PRINTED_YALE_B)


def rotation_by_light_table(faces: yale_b.YaleB) -> Iterator[Cell]:
    """Split the error on Yale B by lighting subset, upright and turned, to show its two causes."""
    crops = faces.crops()
    for angle in (0, 20):
        for method, estimates in _estimates(crops, yale_b.POLE, angle).items():
            for subset in np.unique(faces.subsets):
                error = np.abs(estimates[faces.subsets == subset] - angle).mean()
                yield Cell(f"{method} at {angle}°", f"subset {subset}", float(error))


def rotation_limits_table(
    faces: yale.Yale, faces_b: yale_b.YaleB, angles: tuple[int, ...] = (-20, -10, 0, 10, 20)
) -> Iterator[Cell]:
    """Measure Algorithm 1 under what the paper leaves open.

    That is the search limit, whether crops are equalised, and whether the crop's frame stays
    upright or turns with the face, as it does when the polar image is shifted.
    """
    for name, crops, pole, printed in (
        ("Yale", faces.crops(), yale.POLE, _PRINTED_YALE),
        ("Yale B", faces_b.crops(), yale_b.POLE, _PRINTED_YALE_B),
    ):
        for row, pictures in {name: crops, f"{name}, equalised": equalise_histogram(crops)}.items():
            upright = to_polar(pictures, pole, RADIUS)
            for angle in angles:
                polars = {
                    "upright frame": to_polar(_turned(pictures, pole, angle), pole, RADIUS),
                    "turned frame": np.roll(upright, angle, axis=-1),
                }
                for (frame, polar), limit in product(polars.items(), _LIMITS):
                    error = float(np.abs(estimate_rotation(polar, limit) - angle).mean())
                    yield Cell(
                        f"{row}, {frame}, ±{limit}°", f"at {angle}°", error, printed[angle][0]
                    )


def _table(
    crops: Floats, pole: Point, angles: tuple[int, ...], printed: dict[int, tuple[float, float]]
) -> Iterator[Cell]:
    for angle in angles:
        row = f"at {angle}°"
        error, deviation = printed.get(angle, (None, None))
        for method, estimates in _estimates(crops, pole, angle).items():
            yield Cell(row, f"{method} MAE", float(np.abs(estimates - angle).mean()), error)
            yield Cell(row, f"{method} SD", float(estimates.std()), deviation)


def _estimates(crops: Floats, pole: Point, angle: int) -> dict[str, NDArray[np.float64]]:
    """Return each method's estimates for the crops turned by `angle`."""
    turned = _turned(crops, pole, angle)
    polar = to_polar(turned, pole, RADIUS)
    return {
        "Algorithm 1": estimate_rotation(polar, _LIMIT),
        "repeated": estimate_rotation(polar, _LIMIT, rounds=_ROUNDS),
        "improved": np.array([estimate_axis(crop, pole, _LIMIT) for crop in turned]),
    }


def _turned(crops: Floats, pole: Point, angle: int) -> Floats:
    """Turn each crop about the pole inside its frame, which leaves black corners."""
    turn, size = cv2.getRotationMatrix2D(pole, angle, 1), crops.shape[:0:-1]
    return np.stack([cv2.warpAffine(crop, turn, size, flags=cv2.INTER_CUBIC) for crop in crops])
