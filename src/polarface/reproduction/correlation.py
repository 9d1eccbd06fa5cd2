"""The local-correlation paper's Tables 1 and 2: Yale B at 32 × 32, trained on subset 1."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from polarface.matching.local import correlate_parts, local_correlations
from polarface.matching.modular import fit_modular_pca, weight_distances
from polarface.matching.subspace import class_means
from polarface.reproduction.cells import Cell
from polarface.reproduction.yale_b import YaleB

_SHAPE = (32, 32)

# Blocks each way: % error on subsets 2, 3 and 4.
_PRINTED_PIXELS = {1: (0, 8, 50), 2: (0, 8, 31), 4: (0, 8, 21), 8: (0, 0, 5)}
_PRINTED_PCA_DISTANCE = {1: (6, 50, 79), 2: (5, 36, 81), 4: (28, 66, 85), 8: (71, 77, 90)}
_PRINTED_PCA_CORRELATION = {1: (5, 44, 79), 2: (2, 12, 70), 4: (2, 13, 71), 8: (3, 4, 60)}


def correlation_table(faces: YaleB) -> Iterator[Cell]:
    """Measure Table 1: the cosine classifier and local correlation."""
    crops, train = faces.crops(_SHAPE), faces.subsets == 1
    for side, printed in _PRINTED_PIXELS.items():
        nearest = local_correlations(crops, crops[train], (side, side)).argmax(axis=1)
        row = "cosine" if side == 1 else f"{side**2} blocks"
        yield from _errors(faces, faces.people[train][nearest], row, printed)


def pca_table(faces: YaleB) -> Iterator[Cell]:
    """Measure Table 2: PCA and modular PCA, each under both classifiers.

    Subtracting the mean block stops a gain on a block from being a gain on its weights, so
    the correlation is also measured on weights that are not centred.
    """
    crops, train = faces.crops(_SHAPE), faces.subsets == 1
    people = faces.people[train]
    for side, printed in _PRINTED_PCA_CORRELATION.items():
        basis = fit_modular_pca(crops[train], (side, side))
        weights = basis.weights(crops)
        method = "PCA" if side == 1 else f"{side**2} blocks"
        distances = weight_distances(weights, class_means(weights[train], people))
        named = np.unique(people)[distances.argmin(axis=1)]
        yield from _errors(faces, named, f"{method}, distance", _PRINTED_PCA_DISTANCE[side])
        uncentred = weights - basis.weights(np.zeros_like(crops[:1]))
        for rule, parts in {"correlation": weights, "correlation, not centred": uncentred}.items():
            named = people[correlate_parts(parts, parts[train]).argmax(axis=1)]
            yield from _errors(faces, named, f"{method}, {rule}", printed)


def _errors(
    faces: YaleB, named: NDArray[np.int_], row: str, printed: tuple[int, int, int]
) -> Iterator[Cell]:
    for subset, figure in enumerate(printed, start=2):
        wrong = (named != faces.people)[faces.subsets == subset]
        yield Cell(row, f"subset {subset}", 100 * float(wrong.mean()), figure, decimals=1)
