"""Every table that `polarface reproduce` can measure, by name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from polarface.reproduction import (
    comparison,
    correlation,
    recognition,
    rotation,
    scale,
    sensitivity,
)
from polarface.reproduction.cells import Cell
from polarface.reproduction.yale import Yale, read_yale
from polarface.reproduction.yale_b import YaleB, read_yale_b


@dataclass
class DataSets:
    """The two sets under one folder. Each is read when a table first needs it."""

    folder: Path
    eyes_csv: Path | None = None

    @cached_property
    def yale(self) -> Yale:
        return read_yale(self.folder, self.eyes_csv)

    @cached_property
    def yale_b(self) -> YaleB:
        return read_yale_b(self.folder)


@dataclass(frozen=True)
class Table:
    """What a table shows, and how to measure it."""

    title: str
    measure: Callable[[DataSets], Iterable[Cell]]


TABLES = {
    "local-1": Table(
        "Local-correlation paper, Table 1: % error on Yale B",
        lambda sets: correlation.correlation_table(sets.yale_b),
    ),
    "local-2": Table(
        "Local-correlation paper, Table 2: % error on Yale B after PCA and modular PCA",
        lambda sets: correlation.pca_table(sets.yale_b),
    ),
    "polar-1": Table(
        "Polar paper, Table 1: % right on Yale, 11 folds",
        lambda sets: recognition.recognition_table(sets.yale),
    ),
    "polar-2a": Table(
        "Polar paper, Table 2(a): rotation error on Yale, degrees",
        lambda sets: rotation.yale_rotation_table(sets.yale),
    ),
    "polar-2b": Table(
        "Polar paper, Table 2(b): rotation error on Yale B, degrees",
        lambda sets: rotation.yale_b_rotation_table(sets.yale_b),
    ),
    "polar-3": Table(
        "Polar paper, Table 3: identity and scale on Yale by Algorithm 2",
        lambda sets: scale.scale_table(sets.yale),
    ),
    "random-scales": Table(
        "Algorithm 2 on Yale at random scales from 0.5 to 1.5",
        lambda sets: scale.random_scale_table(sets.yale),
    ),
    "rotation-by-light": Table(
        "Rotation MAE on Yale B, degrees, from frontal light (1) to grazing (5)",
        lambda sets: rotation.rotation_by_light_table(sets.yale_b),
    ),
    "rotation-limits": Table(
        "Algorithm 1 by search limit and preparation of the crop: rotation MAE, degrees",
        lambda sets: rotation.rotation_limits_table(sets.yale, sets.yale_b),
    ),
    "paired": Table(
        "Polar against Cartesian images on Yale, photo by photo",
        lambda sets: comparison.paired_table(sets.yale),
    ),
    "equal-pixels": Table(
        "NLDA on Yale at equal numbers of pixels: % right",
        lambda sets: sensitivity.equal_pixels_table(sets.yale),
    ),
    "components": Table(
        "LDA on Yale by number of principal components: % right",
        lambda sets: recognition.components_table(sets.yale),
    ),
    "sensitivity": Table(
        "NLDA on Yale with one thing changed: % right",
        lambda sets: sensitivity.sensitivity_table(sets.yale),
    ),
}
