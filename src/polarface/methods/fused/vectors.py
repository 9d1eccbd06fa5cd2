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

_QUALITIES = 2
_QUALITY_SCALE = 0.05  # so that they hardly move a plain cosine


class FusedVectors(Vectors):
    """The whitened embedding, and then the face's distinctiveness and hard light."""

    def __init__(
        self, embedding: EmbeddingMatcher, population: Population, weights: Mapping[str, float]
    ) -> None:
        self._embedding = embedding
        self.size, self.calibration = embedding.size + _QUALITIES, PairCalibration(weights)
        self.version = (
            f"{zlib.crc32(population.whitening.tobytes() + f'2-{embedding.version}'.encode()):08x}"
        )

    def in_templates(self, templates: Templates) -> Floats:
        light = templates["elastic"]["light"].astype(np.float32).std(axis=1)
        qualities = np.column_stack([templates["distinctiveness"], light])
        rows = np.hstack([templates["embedding"], _QUALITY_SCALE * qualities])
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def screen(self, vector: Floats, codes: NDArray[np.uint8]) -> Floats:
        return self._embedding.screen_codes(vector[: self._embedding.size], codes)[0]

    def terms(self, vectors: Floats, stored: Floats) -> tuple[Floats, dict[str, Floats]]:
        """Return every pair's cosine, and what is added to it, before its weight."""
        rows, columns = (x[:, self._embedding.size :].T / _QUALITY_SCALE for x in (vectors, stored))
        terms = {
            "distinctiveness": np.add.outer(rows[0], columns[0]) / 2,
            "hard light": np.minimum.outer(rows[1], columns[1]),
        }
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
