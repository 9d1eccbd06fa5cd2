"""Calibrating a user's network inside the default method."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from math import inf
from statistics import NormalDist

import numpy as np
from sklearn.preprocessing import normalize

from polarface.arrays import Floats
from polarface.calibrating import weights
from polarface.calibrating.population import STRENGTH, fit_whitening
from polarface.calibrating.searches import searches_in, vector_terms
from polarface.calibrating.trials import LabelledFace, Pairs, Searches
from polarface.errors import ModelError
from polarface.imaging.aligned import AlignedFace
from polarface.methods.fused import FusedMatcher
from polarface.methods.fused.calibration import fitted_weights
from polarface.methods.fused.vectors import fitted_vector_weights
from polarface.methods.own.network import Network, output_of
from polarface.methods.own.onnx_file import SCALINGS, OnnxFile
from polarface.methods.own.recipes import NetworkRecipe, signature_of
from polarface.workers.base import Progress
from polarface.workers.threads import Threads

_REFITTED = "distinctiveness"
"""The other terms answer to hard light and covered faces, which a user's photos may well lack."""
_TAIL = 0.9, 0.999
_SCALING_PEOPLE = 20


def calibrate_network(
    network: Network, name: str, folds: list[Pairs], workers: int | None, progress: Progress
) -> tuple[NetworkRecipe, list[Searches]]:
    """Judge each fold by the statistics of the others: users' people will be new to them too."""
    output = cache(partial(output_of, network))
    faces = [each.face.aligned for fold in folds for each in fold.faces]
    with Threads[AlignedFace](workers, len(faces)) as threads:
        list(progress(threads.map(output, faces), len(faces)))
    held, signature = fitted_weights(), signature_of(network)

    def statistics(some: Sequence[Pairs]) -> NetworkRecipe:
        enrolled = [each for fold in some for each in fold.trial.enrolled]
        outputs = np.array([output(each.face.aligned) for each in enrolled])
        centre = _checked_centre(outputs)
        # The scatter of few faces in many dimensions is mostly chance, so it counts for less.
        strength = STRENGTH * len(outputs) / sum(outputs.shape)
        whitening = fit_whitening(outputs - centre, strength)
        return NetworkRecipe(name, held, {}, (0, 1), centre, whitening, signature)

    def matcher(recipe: NetworkRecipe) -> FusedMatcher:
        return recipe.around(lambda face: output(face) - recipe.centre)

    unseen = [(fold, statistics([x for x in folds if x is not fold])) for fold in folds]
    alone = [(fold, vector_terms(fold, matcher(recipe), workers)) for fold, recipe in unseen]
    strangers = _normal_tail(np.concatenate([cosines[x.strange] for x, (cosines, _) in alone]))
    found = [
        each
        for fold, recipe in unseen
        for each in searches_in(fold, matcher(recipe._replace(strangers=strangers)), workers)
    ]
    by_vectors = [each for fold, parts in alone for each in fold.alone(*parts)]
    recipe = statistics(folds)._replace(
        weights=_refitted(fitted_weights(), found),
        vector_weights=_refitted(fitted_vector_weights(), by_vectors),
        strangers=strangers,
    )
    return recipe, found


def _refitted(default: dict[str, float], found: list[Searches]) -> dict[str, float]:
    held = {term: default[term] for term in found[0].terms if term != _REFITTED}
    return held | weights.fit_with_reserve([weights.holding(each, held) for each in found])


def best_scaling(file: OnnxFile, pairs: Sequence[tuple[LabelledFace, LabelledFace]]) -> OnnxFile:
    """Return the file with the scaling at which pairs of one person stand out most."""
    faces = [each.face.aligned for pair in pairs[:_SCALING_PEOPLE] for each in pair]

    def separation(network: OnnxFile) -> float:
        with suppress(ModelError):  # a wrong scaling may overflow; any other failure comes again
            outputs = np.array([output_of(network, face) for face in faces])
            vectors = normalize(outputs - _checked_centre(outputs))
            cosines = vectors[::2] @ vectors[1::2].T
            strangers = cosines[~np.eye(len(cosines), dtype=bool)]
            return float((cosines.diagonal().mean() - strangers.mean()) / strangers.std())
        return -inf

    return max((replace(file, scaling=scaling) for scaling in SCALINGS), key=separation)


def _checked_centre(outputs: Floats) -> Floats:
    centre = outputs.mean(axis=0)
    if np.linalg.norm(outputs - centre, axis=1).min() < 1e-5:
        raise ModelError("The network gives every face the same output. Check its input's scaling.")
    return centre


def _normal_tail(cosines: Floats) -> tuple[float, float]:
    """Return the mean and spread of the normal distribution that has the same upper quantiles."""
    spread, mean = np.polyfit(
        list(map(NormalDist().inv_cdf, _TAIL)), np.quantile(cosines, _TAIL), 1
    )
    return float(mean), float(spread)
