from functools import cache

import numpy as np
import pytest

from polarface.detection.finder import DetectionSettings
from polarface.detection.photos import detect_photo, one_photo
from polarface.methods.elastic import ElasticMatcher
from polarface.methods.fused import FusedFeatures, FusedMatcher
from polarface.search.memory import Member, MemoryGallery


class Population:
    """Any number of made-up people, as descriptions. It needs no pretrained model.

    Each has random features and a random embedding, and each of their photos adds noise.
    """

    def __init__(self, matcher, face):
        self.matcher, self.face = matcher, face
        self._features = ElasticMatcher().describe(face.aligned)
        self.member = cache(self.member)

    def description(self, person, photo=0, noise=0.5):
        own, today = np.random.default_rng(person), np.random.default_rng([person, photo, 1])

        def drawn(shape):
            values = own.standard_normal(shape, "f4") + noise * today.standard_normal(shape, "f4")
            return values / np.float32(np.hypot(1, noise))

        like = self._features
        features = like._replace(shape=drawn(like.shape.shape), texture=drawn(like.texture.shape))
        if not self.matcher.needs_models:
            return features
        embedding = drawn(128)
        return FusedFeatures(features, embedding / np.linalg.norm(embedding), 0, chance=0.32)

    def member(self, person, photo=0):
        description = self.description(person, photo)
        return Member.of(str(person), self.face.aligned, self.matcher, description)

    def gallery(self, people, more=()):
        return CountingGallery([*map(self.member, range(people)), *more])

    def search(self, index, person, noise=0.5, **options):
        """Search for a new photo of the person."""
        return index.search(self.face, description=self.description(person, 999, noise), **options)


class CountingGallery(MemoryGallery):
    templates_read = 0

    def entries(self, rows):
        entries = super().entries(rows)
        self.templates_read += len(entries)
        return entries


@pytest.fixture(scope="session")
def populations(picture):
    photo = one_photo(np.asarray(picture(0)))
    face = detect_photo(photo, DetectionSettings()).largest
    return {each.id: Population(each, face) for each in (ElasticMatcher(), FusedMatcher())}


@pytest.fixture(params=["elastic", "fused"])
def population(request, populations):
    return populations[request.param]


@pytest.fixture
def fused(populations):
    return populations["fused"]
