"""The statistics of many people's embeddings."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans

from polarface.arrays import Floats
from polarface.methods.fused.population import Population

STRENGTH = 0.7
GROUPS = 12
FEWEST_IN_GROUP = 30
"""A mean over fewer people would say too much of each of them."""


def fit_population(
    embeddings: Floats, people: NDArray[np.str_], groups: int = GROUPS, strength: float = STRENGTH
) -> Population:
    """Whiten by ``(I + strength × S) ** -0.5``, for the uncentred scatter S at a mean of 1."""
    variances, directions = np.linalg.eigh(embeddings.T @ embeddings / len(embeddings))
    gains = (1 + strength * variances / variances.mean()) ** -0.5
    whitening = (directions * gains @ directions.T).astype(np.float32)
    population = Population.without_ages(whitening, whitening[:0])
    whitened = population.whitened(embeddings)

    labels = KMeans(groups, n_init=4, random_state=0).fit_predict(embeddings)
    members = (labels == group for group in range(groups))
    means = [
        whitened[own].mean(axis=0) for own in members if len(set(people[own])) >= FEWEST_IN_GROUP
    ]
    return replace(population, groups=np.array(means))
