"""The steps of one `calibrate`."""

import os
from dataclasses import dataclass
from math import comb
from pathlib import Path
from typing import Any

import numpy as np

from polarface.calibrating.matchers import calibrate_matcher, check_matcher
from polarface.calibrating.networks import best_scaling, calibrate_network
from polarface.calibrating.people import EVENTS, folds_of, people_in
from polarface.calibrating.weights import margins
from polarface.errors import UsageError
from polarface.evaluation.labels import Place
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.matcher import Matcher
from polarface.methods.own.files import save_method
from polarface.methods.own.network import Network
from polarface.methods.own.onnx_file import OnnxFile
from polarface.methods.own.recipes import Recipe, signature_of
from polarface.methods.registry import METHODS, find_matcher
from polarface.search.describer import Describer
from polarface.workers.base import Progress, no_progress


@dataclass(frozen=True)
class Calibrated:
    """A calibrated method, and how far the photos support its false-accept rates."""

    method: Matcher[Any]
    people: int
    photos: int
    skipped: list[str]
    """Why each of the other photos that were tried gave no face."""
    pairs: int
    """How many pairs of different people were compared."""
    named: float
    """The share of the people's further faces that passed the threshold against their first."""
    scaling: str | None
    """That of an ONNX file."""

    @property
    def lowest_rate(self) -> float:
        """The lowest `false_accept` that so many pairs can show, for up to ten people."""
        return 10 * EVENTS / self.pairs

    @property
    def largest_gallery(self) -> int:
        """The most people among whom so many pairs can show the default rate."""
        return int(DEFAULT_FALSE_ACCEPT * self.pairs / EVENTS)


def calibrate(
    network: Place | Network | Matcher[Any],
    photos: Place,
    output: Place | None = None,
    *,
    scaling: str | None = None,
    channels: str = "rgb",
    cropped: bool = False,
    min_face: float | None = None,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> Calibrated:
    """Fit the thresholds of your own network or matcher on labelled photos.

    Parameters
    ----------
    network : path, callable or Matcher
        An ONNX file, or a function from an RGB uint8 array of shape (112, 112, 3) to a vector.
        Either takes SFace's place in the default method. A Matcher stays a method of its own.
    photos : path
        A folder with a subfolder for each person, or a labels CSV.
    output : path, optional
        A new file to write, for `method` or `load_method`.
    scaling : {"signed", "unit", "bytes"}, optional
        An ONNX file's pixels: -1 to 1, 0 to 1, or 0 to 255. By default, whichever works best.
    channels : {"rgb", "bgr"}
        Their order in an ONNX file's input.
    """
    if output is not None:
        _check_new(Path(output))
    if isinstance(network, str | os.PathLike):
        network = OnnxFile.at(network, scaling or "signed", channels)
    elif isinstance(network, Matcher):
        check_matcher(find_matcher(network))
    elif not callable(network):
        kind = type(network).__name__
        raise UsageError(f"`network` is an ONNX file's path, a function or a Matcher, not {kind}.")
    signature_of(network)  # one that cannot run fails before the photos are read
    finder = network if isinstance(network, Matcher) else METHODS["fused"]
    people, skipped = people_in(photos, Describer.of(finder, cropped, min_face), workers, progress)
    if isinstance(network, OnnxFile) and scaling is None:
        network = best_scaling(network, [(own[0], own[1]) for own in people if own[1:]])

    folds = folds_of(people)
    recipe: Recipe
    if isinstance(network, Matcher):
        recipe, found = calibrate_matcher(network, folds, workers)
        method = recipe.applied(network)
    else:
        name = f"fused:{Path(output).stem if output else 'own'}"
        recipe, found = calibrate_network(network, name, folds, workers, progress)
        method = recipe.applied(network)
    if output is not None:
        save_method(output, recipe, network)
    known = np.concatenate([margins(each, recipe.weights) for each in found if each.importance])
    return Calibrated(
        method,
        len(people),
        sum(map(len, people)),
        skipped,
        sum(comb(len(fold.trial.enrolled), 2) for fold in folds),
        float(np.mean(known > 0)),
        network.scaling if isinstance(network, OnnxFile) else None,
    )


def _check_new(path: Path) -> None:
    if os.path.lexists(path):
        raise UsageError(f"{path}: this exists, and nothing is overwritten. Name a new file.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise UsageError(f"{path}: cannot write here. Name a file in a folder that you may change.")
