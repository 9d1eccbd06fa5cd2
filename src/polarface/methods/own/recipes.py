"""What a calibration finds, and the matcher that it makes of a user's network or matcher."""

import zlib
from collections.abc import Callable
from copy import copy
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from polarface.arrays import Floats
from polarface.imaging.aligned import FRAME, AlignedFace
from polarface.methods.calibration import PairCalibration
from polarface.methods.embedding import EmbeddingMatcher
from polarface.methods.fused import FusedMatcher
from polarface.methods.fused.population import Population
from polarface.methods.matcher import Matcher
from polarface.methods.own.network import CentredNetwork, Network, output_of


class NetworkRecipe(NamedTuple):
    id: str
    weights: dict[str, float]
    vector_weights: dict[str, float]
    strangers: tuple[float, float]
    """The mean and the standard deviation of their cosines, as far as the highest go."""
    centre: Floats
    whitening: Floats
    signature: Floats

    def applied(self, network: Network) -> FusedMatcher:
        return self.around(CentredNetwork(network, self.centre))

    def around(self, embed: Callable[[AlignedFace], Floats]) -> FusedMatcher:
        """Return the default method with this function, which takes `centre` off, for SFace."""
        version = f"{zlib.crc32(self.centre.tobytes()):08x}"
        return FusedMatcher(
            EmbeddingMatcher(self.id, version, embed, len(self.centre)),
            population=Population.without_ages(self.whitening),
            weights=self.weights,
            vector_weights=self.vector_weights,
            strangers=NormalDist(*self.strangers),
            id=self.id,
        )


class MatcherRecipe(NamedTuple):
    weights: dict[str, float]
    offset: float
    scale: float
    signature: Floats

    def applied(self, matcher: Matcher[Any]) -> Matcher[Any]:
        calibrated = copy(matcher)
        calibrated.calibration = PairCalibration(self.weights, self.offset, self.scale)
        return calibrated


type Recipe = NetworkRecipe | MatcherRecipe


def signature_of(subject: Network | Matcher[Any]) -> Floats:
    """Return its answer to fixed pictures, by which another network or matcher is told from it."""
    y, x = np.indices(FRAME.shape, np.float32)
    pictures = (0.5 + 0.4 * np.sin(x / step) * np.cos(y / 11) for step in (5, 9, 14))
    waves = [AlignedFace(picture.astype(np.float32)) for picture in pictures]
    if not isinstance(subject, Matcher):
        return output_of(subject, waves[0])
    descriptions = list(map(subject.describe, waves))
    templates = np.concatenate(list(map(subject.template, descriptions)))
    return np.asarray(subject.compare(descriptions, templates), np.float32).ravel()
