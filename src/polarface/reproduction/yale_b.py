"""Yale Face Database B: the first ten people of the cropped Extended Yale B, under 64 lights."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
lazy import cv2

from polarface.arrays import Floats, Grey
from polarface.errors import UsageError
from polarface.reproduction.files import named_like
from polarface.sources.reading import read_grey

SHAPE = (96, 84)
POLE = (42.0, 50.0)

_PUBLISHED_SHAPE = (192, 168)
_LIGHTS = 64
_SUBSET_LIMITS = (12, 25, 50, 77)
_NAME = re.compile(r"yaleB(\d\d)_P00A([+-]\d{3})E([+-]\d\d)\.pgm")


@dataclass(frozen=True)
class YaleB:
    """Aligned crops, with each one's person and lighting subset (1, frontal, to 5)."""

    published: Floats
    people: NDArray[np.int_]
    subsets: NDArray[np.int_]

    def crops(self, shape: tuple[int, int] = SHAPE) -> Floats:
        """Return the crops, reduced to `shape` (height, width)."""
        size = shape[::-1]
        return np.stack([cv2.resize(c, size, interpolation=cv2.INTER_AREA) for c in self.published])


def read_yale_b(folder: Path, people: Collection[int] = range(1, 11)) -> YaleB:
    """Read the crops of `people` from anywhere under `folder`, or raise a UsageError."""
    paths: dict[tuple[int, ...], Path] = {}
    for match, path in named_like(folder, _NAME):
        if int(match[1]) in people:
            paths.setdefault(tuple(map(int, match.groups())), path)
    if len(paths) != _LIGHTS * len(people):
        raise UsageError(
            f"{folder}: found {len(paths)} of the {_LIGHTS * len(people)} crops of Yale B (such as "
            "yaleB01/yaleB01_P00A+000E+00.pgm). Unpack the cropped Extended Yale B in this folder."
        )
    keys = sorted(paths)
    persons, azimuths, elevations = np.transpose(keys)
    # The local-correlation paper goes by the larger of the two angles, not by the light's own.
    larger = np.maximum(np.abs(azimuths), np.abs(elevations))
    subsets = np.digitize(larger, _SUBSET_LIMITS, right=True) + 1
    return YaleB(np.stack([_read_crop(paths[key]) for key in keys]), persons, subsets)


def _read_crop(path: Path) -> Grey:
    crop = read_grey(path)
    if crop.shape != _PUBLISHED_SHAPE:
        raise UsageError(
            f"{path}: this picture is {crop.shape[1]} × {crop.shape[0]}, but the published crops "
            "are 168 × 192. Use the cropped Extended Yale B, not the whole frames."
        )
    return crop
