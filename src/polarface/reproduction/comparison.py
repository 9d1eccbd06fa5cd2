"""Whether polar images beat Cartesian ones on Yale, by a paired test on the same photos."""

from collections.abc import Iterator
from math import comb

import numpy as np
from numpy.typing import NDArray

from polarface.matching.subspace import fit_nlda
from polarface.reproduction.cells import Cell
from polarface.reproduction.folds import Folds
from polarface.reproduction.recognition import ZOOMS, ldas, table_inputs
from polarface.reproduction.sensitivity import equal_pixel_methods
from polarface.reproduction.yale import Yale

_PAIRS = {  # a row's label: its polar and its Cartesian input
    "plain": ("Polar", "Cartesian"),
    "equalised": ("Polar, equalised", "Cartesian, equalised"),
    "symmetry": ("Polar, equalised, then symmetry", "Cartesian, equalised"),
}


def paired_table(yale: Yale) -> Iterator[Cell]:
    """Count the photos that only one kind of image names right, and test the difference."""
    for protocol, hits in _protocols(yale):
        for label, (polar, cartesian) in _PAIRS.items():
            if polar not in hits:
                continue
            row, gains = f"{protocol}, {label}", hits[polar].astype(int) - hits[cartesian]
            wins, losses = int((gains > 0).sum()), int((gains < 0).sum())
            yield Cell(row, "only polar right", wins, decimals=0)
            yield Cell(row, "only Cartesian right", losses, decimals=0)
            yield Cell(row, "gain, points", 100 * float(gains.mean()))
            yield Cell(row, "p", sign_test(wins, losses), decimals=3)


def sign_test(wins: int, losses: int) -> float:
    """Return the two-sided p-value of McNemar's exact test.

    It is the chance that ``wins + losses`` tosses of a fair coin split at least this unevenly.
    """
    tail = sum(comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / 2 ** (wins + losses))


def _protocols(yale: Yale) -> Iterator[tuple[str, dict[str, NDArray[np.bool_]]]]:
    """Yield each column of Table 1 and each equal size, with the hits of each input."""
    folds = Folds(yale.people, yale.conditions)
    by_zoom = [table_inputs(yale.crops(zoom)) for zoom in ZOOMS]
    names = {name for pair in _PAIRS.values() for name in pair}
    yield "LDA", {name: folds.nested_hits(ldas(by_zoom[0][name])) for name in names}
    yield "NLDA", {name: folds.hits((by_zoom[0][name], fit_nlda)) for name in names}
    choices = {name: [(inputs[name], fit_nlda) for inputs in by_zoom] for name in names}
    yield "NLDA, nested crop", {name: folds.nested_hits(choices[name]) for name in names}
    for size, methods in equal_pixel_methods(yale.crops()):
        yield f"NLDA, {size}", {name: folds.hits(method) for name, method in methods.items()}
