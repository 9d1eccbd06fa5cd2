"""The statistics of the fitting sets' embeddings."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fusion.sources import FittingSet
from polarface.arrays import Floats
from polarface.calibrating import population
from polarface.methods.fused.population import Population

_YOUNG = "utkface/children", "utkface/teens", "ages-4-8", "ages-9-19"
_OTHER_AGES = "utkface/babies", "ages-0-3", "families", "rendered"


def fit_population(sets: list[FittingSet]) -> Population:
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
    fitted = population.fit_population(embeddings, people)
    return replace(fitted, ages=_youth(fitted.whitened(embeddings), names))


def _youth(whitened: Floats, sets: NDArray[np.str_]) -> Floats:
    """Return Fisher's discriminant and its offset, which give 0 for adults and 1 for the young."""
    is_young = np.isin(sets, _YOUNG)
    young, adults = whitened[is_young], whitened[~is_young & ~np.isin(sets, _OTHER_AGES)]
    gap = young.mean(axis=0) - adults.mean(axis=0)
    direction = np.linalg.solve(np.cov(young.T) + np.cov(adults.T), gap)
    direction /= direction @ gap
    return np.append(direction, -direction @ adults.mean(axis=0)).astype(np.float32)
