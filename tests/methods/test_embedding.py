"""An embedding of any size is a matcher, alone or fused with the correlation."""

import cv2
import numpy as np
import pytest

from polarface import Recognizer
from polarface.imaging.light import normalise_light
from polarface.methods.embedding import EmbeddingMatcher
from polarface.search.index import open_index
from polarface.search.memory import Member, MemoryGallery


@pytest.mark.parametrize("size", [50, 512, 1030])
def test_a_large_gallery_is_searched_by_its_codes(size, picture):
    matcher, rng = (
        EmbeddingMatcher("random", "1", embed=lambda vector: vector, size=size),
        np.random.default_rng(0),
    )
    (face,) = Recognizer(method="elastic").detect(picture(1))
    vectors = rng.normal(size=(600, size))
    members = [
        Member.of(str(n), face.aligned, matcher, matcher.describe(x)) for n, x in enumerate(vectors)
    ]
    index = open_index(MemoryGallery(members), matcher)

    probes = vectors[431] + 0.2 * rng.normal(size=size), rng.normal(size=size)

    assert [index.search(face, description=matcher.describe(x)).name for x in probes] == [
        "431",
        None,
    ]


def test_its_templates_are_stored_beside_another_methods(tmp_path, picture):
    calls = []

    def edges(face):
        calls.append(face)
        return normalise_light(
            cv2.resize(face.crop, (30, 30), interpolation=cv2.INTER_AREA)
        ).ravel()

    matcher = EmbeddingMatcher("elastic-edges", "1", edges, 900)
    matcher.suits_yunet = False
    for person in range(5):
        Recognizer(tmp_path / "g", method=matcher).enroll(picture(person), str(person), force=True)

    for method in "elastic", matcher:
        (found,) = Recognizer(tmp_path / "g", method=method).identify(picture(3, 1))
        assert found.candidates[0].name == "3"
    assert len(calls) == 6
