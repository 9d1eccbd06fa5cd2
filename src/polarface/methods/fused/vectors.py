"""The default method's embeddings, and the part of its score that needs nothing else."""

import json
import zlib
from collections.abc import Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats
from polarface.methods.calibration import PairCalibration
from polarface.methods.embedding import EmbeddingMatcher
from polarface.methods.fused.population import Population
from polarface.methods.matcher import Templates
from polarface.methods.vectors import Vectors
from polarface.networks import FITTED

_QUALITIES = "hard light", "greyness"
_QUALITY_SCALE = 0.05  # so that they hardly move a plain cosine


class FusedVectors(Vectors):
    """The whitened embedding, and then `_QUALITIES`: strangers who share those look more alike."""

    def __init__(
        self, embedding: EmbeddingMatcher, population: Population, weights: Mapping[str, float]
    ) -> None:
        self._embedding, self._population = embedding, population
        self.size, self.calibration = embedding.size + len(_QUALITIES), PairCalibration(weights)
        self.version = (
            f"{zlib.crc32(population.whitening.tobytes() + f'1-{embedding.version}'.encode()):08x}"
        )

    def in_templates(self, templates: Templates) -> Floats:
        light = templates["elastic"]["light"].astype(np.float32).std(axis=1)
        qualities = _QUALITY_SCALE * np.column_stack([light, templates["greyness"]])
        rows = np.hstack([templates["embedding"], qualities])
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def screen(self, vector: Floats, codes: NDArray[np.uint8]) -> Floats:
        return self._embedding.screen_codes(vector[: self._embedding.size], codes)[0]

    def terms(self, vectors: Floats, stored: Floats) -> tuple[Floats, dict[str, Floats]]:
        """Return every pair's cosine, and what is added to it, before its weight."""
        size = self._embedding.size
        rows, columns = (self._population.crowdings(x[:, :size]) / 2 for x in (vectors, stored))
        terms = {"crowding": np.add.outer(rows, columns)}
        for place, name in enumerate(_QUALITIES, start=size):
            terms[name] = np.minimum.outer(vectors[:, place], stored[:, place]) / _QUALITY_SCALE
        return vectors @ stored.T, terms

    def compare(self, vectors: Floats, stored: Floats) -> Floats:
        scores, terms = self.terms(vectors, stored)
        for name, term in terms.items():
            scores += self.calibration.weights[name] * term
        return scores


@cache
def fitted_vector_weights() -> dict[str, float]:
    """Return what tools/fit_vectors.py wrote."""
    return json.loads((FITTED / "vectors.json").read_text())
