"""The patterns that faces have in common, and the cohort against which scores are normalised."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from fitting.augmenter import Augmenter
from fitting.population import Person
from polarface.arrays import Floats
from polarface.imaging.pose import CROP, Pose
from polarface.methods.elastic.features import TEXTURE, Features, extract_features

PATTERNS = 30
COHORT = 96


def common_patterns(augmenter: Augmenter, rng: Generator) -> Floats:
    """Return each block's main patterns, as (blocks, patterns, values).

    They are scaled so that taking a block's projection on them away from it leaves each pattern
    weighted by the inverse of its variance, relative to the first pattern that is left alone.
    """
    faces = (_features(augmenter, augmenter.population.person(rng, 1), rng) for _ in range(4000))
    blocks = np.stack([TEXTURE.blocks(face.texture) for face in faces], axis=1)
    variances, directions = np.linalg.eigh(blocks.transpose(0, 2, 1) @ blocks)
    kept = variances[:, [-PATTERNS - 1]] / variances[:, -PATTERNS:]
    return directions.transpose(0, 2, 1)[:, -PATTERNS:] * np.sqrt(1 - kept)[..., None]


def cohort_features(augmenter: Augmenter, rng: Generator) -> list[Features]:
    """Return the features of warped, even blends of two sources, so that none is a real person."""
    faces: list[Features] = []
    while len(faces) < COHORT:
        person = augmenter.population.person(rng, 0.9)
        if person.first != person.second:
            share = np.full_like(person.share, rng.uniform(0.4, 0.6))
            faces.append(_features(augmenter, replace(person, share=share), rng))
    return faces


def _features(augmenter: Augmenter, person: Person, rng: Generator) -> Features:
    portrait = augmenter.population.photograph(person, rng, harsh=0.33)
    while abs(portrait.yaw) > 12:
        portrait = augmenter.population.photograph(person, rng, harsh=0.33)
    scene = augmenter.compose(portrait, CROP.pose, CROP, rng, augmenter.background(rng, CROP))
    step = Pose(*rng.normal(0, 0.015, 2), 1, 0, portrait.yaw)
    return extract_features(augmenter.degrade(scene, rng, max_blur=0.5), CROP.pose.then(step))
