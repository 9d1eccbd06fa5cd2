"""The statistics of many people's embeddings."""

import numpy as np

from polarface.arrays import Floats

STRENGTH = 0.7


def fit_whitening(embeddings: Floats, strength: float = STRENGTH) -> Floats:
    """Return ``(I + strength × S) ** -0.5``, scaled to give the embeddings a mean length of 1.

    S is the uncentred scatter of their directions, at a mean variance of 1.
    """
    units = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)
    variances, directions = np.linalg.eigh(units.T @ units)
    whitening = directions * (1 + strength * variances / variances.mean()) ** -0.5 @ directions.T
    return (whitening / np.linalg.norm(embeddings @ whitening, axis=1).mean()).astype(np.float32)
