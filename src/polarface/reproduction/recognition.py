"""The polar paper's Table 1: LDA and null-space LDA on Cartesian and polar faces."""

from collections.abc import Iterator
from functools import partial

from polarface.arrays import Floats
from polarface.imaging.equalise import equalise_histogram
from polarface.imaging.polar import to_polar
from polarface.imaging.symmetry import compensate_symmetry
from polarface.matching.subspace import Doubles, fit_lda, fit_nlda
from polarface.reproduction.cells import Cell
from polarface.reproduction.folds import Folds, Method, as_points
from polarface.reproduction.yale import POLE, Yale

RADIUS = 70
ZOOMS = (1, 0.6, 0.8, 1.25)
"""Sizes of the face in its crop to choose among, since the paper does not give its own."""

_COMPONENTS = (25, 50, 75, 100)  # the paper gives no number, so nested folds choose one
_PRINTED = {
    "Cartesian": (78.78, 87.88),
    "Cartesian, equalised": (92.12, 93.33),
    "Polar": (90.91, 95.15),
    "Polar, equalised": (92.72, 96.97),
    "Polar, equalised, then symmetry": (99.39, 100),
    "Polar, symmetry, then equalised": (99.39, 100),
}


def recognition_table(yale: Yale) -> Iterator[Cell]:
    """Measure each printed cell; again without the copied photos; and with a nested crop."""
    distinct = yale.first_copies()
    by_zoom = [table_inputs(yale.crops(zoom)) for zoom in ZOOMS]
    for row, points in by_zoom[0].items():
        for suffix, kept, printed in (
            ("", slice(None), _PRINTED[row]),
            (", no copies", distinct, (None, None)),
        ):
            folds = Folds(yale.people[kept], yale.conditions[kept])
            yield Cell(row, f"LDA{suffix}", folds.nested_rate(ldas(points[kept])), printed[0])
            yield Cell(row, f"NLDA{suffix}", folds.rate((points[kept], fit_nlda)), printed[1])
        crops = [(inputs[row], fit_nlda) for inputs in by_zoom]
        rate = Folds(yale.people, yale.conditions).nested_rate(crops)
        yield Cell(row, "NLDA, nested crop", rate, _PRINTED[row][1])


def components_table(yale: Yale) -> Iterator[Cell]:
    """Measure LDA at fixed numbers of principal components, up to the rank of S_w."""
    folds = Folds(yale.people, yale.conditions)
    for row, points in table_inputs(yale.crops()).items():
        for count in (*_COMPONENTS, 115, 125):
            yield Cell(row, str(count), folds.rate((points, partial(fit_lda, components=count))))


def ldas(points: Doubles) -> list[Method]:
    """Return LDA at each number of principal components that nested folds choose among."""
    return [(points, partial(fit_lda, components=count)) for count in _COMPONENTS]


def table_inputs(crops: Floats) -> dict[str, Doubles]:
    """Return the crops as points, prepared as each row of Table 1 asks."""
    polar = to_polar(crops, POLE, RADIUS)
    equalised = equalise_histogram(polar)
    inputs = (
        *(crops, equalise_histogram(crops), polar, equalised),
        *(compensate_symmetry(equalised), equalise_histogram(compensate_symmetry(polar))),
    )
    return dict(zip(_PRINTED, map(as_points, inputs), strict=True))
