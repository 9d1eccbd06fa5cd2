"""The directions in which SFace's embedding follows the light, the camera and overlays."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from fitting.augmenter import Augmenter
from fitting.overlays import overlay
from polarface.arrays import Floats
from polarface.imaging.aligned import FRAME, AlignedFace
from polarface.imaging.pose import Pose, sample, typical_depth
from polarface.imaging.rendering.heads import CANVAS
from polarface.imaging.rendering.optics import shade
from polarface.methods.sface import run_network

STRENGTH = 0.5


def whitening(augmenter: Augmenter, rng: Generator) -> Floats:
    """Return ``(I + STRENGTH × S) ** -0.5``, for the scatter S of many degraded faces' embeddings.

    S is not centred, so the direction that all poor pictures share is turned down most.
    """
    embeddings = np.stack([run_network(face) for face in _faces(augmenter, rng)])
    scatter = embeddings.T @ embeddings * (embeddings.shape[1] / len(embeddings))
    variances, directions = np.linalg.eigh(scatter)
    return (directions / np.sqrt(1 + STRENGTH * variances) @ directions.T).astype(np.float32)


def _faces(augmenter: Augmenter, rng: Generator) -> Iterator[AlignedFace]:
    population = augmenter.population
    for photos in population.sharp_faces:
        for number in range(40):
            yield _photograph(_relit(photos[number % len(photos)], rng), augmenter, rng)
    for _ in range(300):
        person = population.person(rng)
        for harsh in 0, 0.3, 1, 1, 1:
            portrait = population.photograph(person, rng, harsh)
            background = augmenter.background(rng, FRAME)
            scene = augmenter.compose(portrait, FRAME.pose, FRAME, rng, background)
            yield _photograph(AlignedFace(scene), augmenter, rng)


def _relit(face: AlignedFace, rng: Generator) -> AlignedFace:
    step = Pose(*rng.normal(0, 0.02, 2), np.exp(rng.normal(0, 0.02)), rng.normal(0, 1.5))
    grey = sample(face.grey, FRAME.pose.then(step), FRAME)
    if rng.random() < 0.35:
        lamp = rng.uniform(-100, 100), rng.uniform(-40, 60)
        light = sample(shade(typical_depth(CANVAS), *lamp)[0], CANVAS.pose, FRAME)
        return AlignedFace((grey * (0.03 + light)).astype(np.float32))
    return AlignedFace(grey, face.chroma if rng.random() < 0.65 else None)


def _photograph(face: AlignedFace, augmenter: Augmenter, rng: Generator) -> AlignedFace:
    grey = face.grey
    if rng.random() < 0.3:
        grey = overlay(grey, FRAME, augmenter.background(rng, FRAME), rng)[0]
    zoom = rng.uniform(0.2, 0.6) if rng.random() < 0.25 else 1
    small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    small = augmenter.degrade(small, rng, max_blur=1.5).astype(np.float32)
    grey = cv2.resize(small, FRAME.shape[::-1])
    return replace(face, grey=grey, chroma=face.chroma if grey.mean() > 0.15 else None)
