"""The polar paper's Table 3, and the random scales that its text speaks of.

The photo is scaled, not its polar image as in the paper: a resized polar image ends where the
scale says, which gives the answer away.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polarface.arrays import Floats
from polarface.imaging.equalise import equalise_histogram
from polarface.imaging.light import normalise_light
from polarface.imaging.polar import to_polar
from polarface.imaging.symmetry import compensate_symmetry
from polarface.locating.scale import SCALES, estimate_scale
from polarface.matching.subspace import class_means
from polarface.reproduction.cells import Cell
from polarface.reproduction.yale import POLE, Yale

_RINGS, _RAYS = 40, 90
_REACH = round(_RINGS * SCALES.max())
_MARGIN = 30  # keeps every ring inside the crop, so that no black border marks the scale

# Scale: (% named right, mean estimate, standard deviation).
_PRINTED = {0.8: (91.52, 0.809, 0.016), 1.0: (92.73, 0.993, 0.020), 1.2: (92.12, 1.204, 0.023)}


def scale_table(yale: Yale) -> Iterator[Cell]:
    """Measure Table 3. As printed, a photo is part of its person's mean; "held out" it is not."""
    for light, prepare in _LIGHTS.items():
        references = prepare(yale.crops(margin=_MARGIN))
        for scale, (rate, mean, deviation) in _PRINTED.items():
            right, estimates, held_out = _search(yale, references, prepare, scale)
            row = f"{light}, scale {scale}"
            yield Cell(row, "% right", 100 * float(right.mean()), rate)
            yield Cell(row, "mean scale", float(estimates[right].mean()), mean, decimals=3)
            yield Cell(row, "SD", float(estimates[right].std()), deviation, decimals=3)
            yield Cell(row, "% right, held out", 100 * float(held_out.mean()))


def random_scale_table(yale: Yale) -> Iterator[Cell]:
    """Give each photo its own scale, uniform from 0.5 to 1.5."""
    scales = np.random.default_rng(0).uniform(0.5, 1.5, len(yale.photos))
    for light, prepare in _LIGHTS.items():
        references = prepare(yale.crops(margin=_MARGIN))
        right, estimates, held_out = _search(yale, references, prepare, scales)
        yield Cell(light, "% right", 100 * float(right.mean()))
        yield Cell(light, "scale MAE", float(np.abs(estimates - scales)[right].mean()), decimals=3)
        yield Cell(light, "% right, held out", 100 * float(held_out.mean()))


def _search(
    yale: Yale, references: Floats, prepare: Callable[[Floats], Floats], scales: ArrayLike
) -> tuple[NDArray[np.bool_], NDArray[np.float64], NDArray[np.bool_]]:
    """Return the photos named right, their scales, and those right with their fold held out."""
    targets, references = prepare(yale.crops(scales, _MARGIN)), references[:, :_RINGS]
    truth = np.unique(yale.people, return_inverse=True)[1]
    named, estimates = estimate_scale(targets, class_means(references, truth))
    held_out = np.empty_like(named)
    for fold in np.unique(yale.conditions):
        test = yale.conditions == fold
        held_out[test], _ = estimate_scale(
            targets[test], class_means(references[~test], truth[~test])
        )
    return named == truth, estimates, held_out == truth


def _polar(crops: Floats) -> Floats:
    return to_polar(crops, (POLE[0] + _MARGIN, POLE[1] + _MARGIN), _REACH, rays=_RAYS)


_LIGHTS: dict[str, Callable[[Floats], Floats]] = {
    "symmetry, equalised": lambda crops: equalise_histogram(compensate_symmetry(_polar(crops))),
    "normalised light": lambda crops: _polar(np.stack([normalise_light(crop) for crop in crops])),
}
