"""The statistics of the fitting sets' embeddings."""

from collections import defaultdict
from functools import cache

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from fusion.sources import FittingSet
from polarface.arrays import Floats
from polarface.calibrating.population import fit_whitening
from polarface.methods import sface
from polarface.methods.fused.population import Population

_YOUNG = "utkface/children", "utkface/teens", "ages-4-8", "ages-9-19"
_OTHER_AGES = "utkface/babies", "ages-0-3", "families", "rendered"
_embed = cache(sface.embed)


def fit_population(sets: list[FittingSet]) -> Population:
    rng, rows = np.random.default_rng(0), []
    for each in sets:
        by_person = defaultdict(list)
        for sample in each.enrolled + each.probes:
            by_person[sample.person].append(sample.face.aligned)
        for own in by_person.values():
            taken = rng.permutation(len(own))[: int(each.photos_each + rng.random())]
            rows += [(_embed(own[place]), each.name) for place in taken]
    embeddings, names = map(np.array, zip(*rows, strict=True))
    whitening = fit_whitening(embeddings)
    return Population(whitening, _youth(normalize(embeddings @ whitening), names))


def _youth(whitened: Floats, sets: NDArray[np.str_]) -> Floats:
    """Return Fisher's discriminant and its offset, which give 0 for adults and 1 for the young."""
    is_young = np.isin(sets, _YOUNG)
    young, adults = whitened[is_young], whitened[~is_young & ~np.isin(sets, _OTHER_AGES)]
    gap = young.mean(axis=0) - adults.mean(axis=0)
    direction = np.linalg.solve(np.cov(young.T) + np.cov(adults.T), gap)
    direction /= direction @ gap
    return np.append(direction, -direction @ adults.mean(axis=0)).astype(np.float32)
