"""The statistics of the fitting sets' embeddings."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans

from fusion.sources import FittingSet
from polarface.arrays import Floats
from polarface.methods.fused.population import Population

STRENGTH = 0.7
GROUPS = 12
FEWEST_PEOPLE = 30
"""A mean over fewer would say too much of each of them."""
_YOUNG = "utkface/children", "utkface/teens", "ages-4-8", "ages-9-19"
_OTHER_AGES = "utkface/babies", "ages-0-3", "families", "rendered"


def fit_population(sets: list[FittingSet]) -> Population:
    """Whiten by ``(I + STRENGTH × S) ** -0.5``, for the uncentred scatter S at a mean of 1."""
    rng, rows = np.random.default_rng(0), []
    for each in sets:
        by_person = defaultdict(list)
        for sample in each.enrolled + each.probes:
            by_person[sample.person].append(sample.description)
        for person, own in by_person.items():
            taken = rng.permutation(own)[: int(each.photos_each + rng.random())]
            # Numbers repeat between the folders of one source. That only counts too few people.
            rows += [(embedding, f"{each.source} {person}", each.name) for embedding in taken]
    embeddings, people, names = map(np.array, zip(*rows, strict=True))
    variances, directions = np.linalg.eigh(embeddings.T @ embeddings / len(embeddings))
    gains = (1 + STRENGTH * variances / variances.mean()) ** -0.5
    whitening = (directions * gains @ directions.T).astype(np.float32)
    whitened = Population(whitening, whitening[:0], whitening[0]).whitened(embeddings)

    labels = KMeans(GROUPS, n_init=4, random_state=0).fit_predict(embeddings)
    members = (labels == group for group in range(GROUPS))
    groups = [
        whitened[own].mean(axis=0) for own in members if len(set(people[own])) >= FEWEST_PEOPLE
    ]
    return Population(whitening, np.array(groups), _youth(whitened, names))


def _youth(whitened: Floats, sets: NDArray[np.str_]) -> Floats:
    """Return Fisher's discriminant and its offset, which give 0 for adults and 1 for the young."""
    is_young = np.isin(sets, _YOUNG)
    young, adults = whitened[is_young], whitened[~is_young & ~np.isin(sets, _OTHER_AGES)]
    gap = young.mean(axis=0) - adults.mean(axis=0)
    direction = np.linalg.solve(np.cov(young.T) + np.cov(adults.T), gap)
    direction /= direction @ gap
    return np.append(direction, -direction @ adults.mean(axis=0)).astype(np.float32)
