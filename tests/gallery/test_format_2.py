"""A gallery of rendered faces, written when format 2 was fixed. Never regenerate it."""

import shutil
from pathlib import Path

import pytest
from stores import Hashing, snapshot_of

from polarface import Recognizer
from polarface.gallery.pictures import digest_of_face

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(autouse=True)
def copy(path):
    return shutil.copy(FIXTURES / "format-2.gallery", path)


def test_it_opens_whole(store):
    store.check()

    with store.reading() as catalogue:
        assert catalogue.people() == {"Ann": 1, "Nobody Yet": 0, "O'Brien": 1, "Zoë": 1}
        ann, obrien, zoe = faces = list(catalogue.faces())
        pictures = list(map(catalogue.picture, faces))
        assert catalogue.face_by_id("a1cb12fb-6261-4e37-9a23-5f06cb73df7b") == ann
        assert catalogue.faces_at("/team.png") == [obrien]

    assert list(map(digest_of_face, pictures)) == [face.digest for face in faces]
    assert [picture.chroma is not None for picture in pictures] == [True, False, False]
    red, green, blue = pictures[0].rgb.mean(axis=(0, 1))
    assert (green / red, blue / red) == pytest.approx((0.85, 0.75), abs=0.02)
    assert ann.origins[0][2:] == ("1 2 3", "/photos", False, None, (107, 67, 106, 121))
    assert obrien.origins[0][3:] == ("", True, 2, (104, 57, 106, 121))
    assert zoe.framing == pytest.approx((0.475, 0.492, 0.189, -0.339, zoe.yaw), abs=0.001)


@pytest.mark.parametrize(("name", "pending"), [("first", 0), ("second", 1)])
def test_it_keeps_what_two_matchers_derived(name, pending, store):
    matcher = Hashing(name, template_bytes=100)

    snapshot = snapshot_of(store, matcher)

    assert len(matcher.described) == pending
    for row, face in enumerate(snapshot.faces(range(3))):
        (entry,) = snapshot.entries([row])
        assert (entry.template, snapshot.codes[row].tobytes()) == matcher.derive(face)


def test_todays_method_identifies_the_same_people(copy, picture):
    with Recognizer(copy, method="elastic") as recognizer:
        found = recognizer.identify([picture(person, 5) for person in (1, 2, 3, 9)])

    assert [face.name for face in found] == ["Ann", "O'Brien", "Zoë", None]
