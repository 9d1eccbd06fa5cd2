"""Enrolling, identifying, watching and grouping agree on who is the same person."""

import shutil

import numpy as np
import pytest
from PIL import Image

from polarface import Recognizer

pytestmark = pytest.mark.usefixtures("pretrained")


@pytest.fixture
def photos(data):
    """The photos of two adults."""
    return [sorted(folder.glob("*.jpg"))[:4] for folder in sorted(data.glob("caltech/*/"))[:2]]


class TestAStrangerUnderSomeonesName:
    def test_is_refused_unless_forced(self, command, gallery, photos):
        (ann, *_), (stranger, *_) = photos
        command("enroll", gallery, ann, "--name", "ann")

        refused = command("enroll", gallery, stranger, "--name", "ann", json=True)

        assert (refused.status, refused.column("status")) == (1, ["mismatch"])
        assert all(words in refused.err for words in (str(stranger), '"ann"', "--force"))
        assert command("enroll", gallery, stranger, "--name", "ann", "--force").status == 0

    def test_is_refused_among_honest_photos_and_as_a_face(self, recognizer, photos):
        results = recognizer.enroll([photos[1][0], *photos[0]], "ann")
        alone = recognizer.enroll_face(recognizer.detect(photos[1][1])[0], "ann")

        assert [each.status for each in results] == ["mismatch", *["enrolled"] * 4]
        assert (alone.status, alone.forcible, alone.other) == ("mismatch", True, None)

    def test_is_refused_as_a_whole_folder_of_the_same_name(self, recognizer, photos, tmp_path):
        statuses = []
        for batch, own in enumerate(photos):
            (folder := tmp_path / f"batch-{batch}/group-001").mkdir(parents=True)
            for photo in own:
                shutil.copy(photo, folder)
            statuses.append({each.status for each in recognizer.enroll(folder.parent)})

        assert statuses == [{"enrolled"}, {"mismatch"}]

    def test_may_replace_a_photo_that_the_same_sync_removes(self, recognizer, photos, tmp_path):
        (folder := tmp_path / "people").mkdir()
        for own in photos:
            shutil.copy(own[0], folder / "ann.jpg")
            results = recognizer.enroll(folder, sync=True)

        assert [each.status for each in results] == ["enrolled", "removed"]

    @pytest.mark.parametrize("unclear", ["utkface/babies/002.jpg", "poses/02/tilt+00_pan+90.jpg"])
    @pytest.mark.parametrize("order", [1, -1])
    def test_a_baby_or_a_profile_is_no_evidence(self, recognizer, photos, data, unclear, order):
        pair = [photos[0][0], data / unclear][::order]

        assert [recognizer.enroll(photo, "ann")[0].status for photo in pair] == ["enrolled"] * 2


def test_one_person_with_and_without_glasses_is_not_several(recognizer, data):
    results = recognizer.enroll(data / "orl/s31", "ann", cropped=True)

    assert [each.status for each in results] == ["enrolled"] * 10


def test_a_photo_forced_under_a_second_name_leaves_the_others_known(recognizer, photos):
    *own, forced = photos[0]
    recognizer.enroll(own, "ann")
    recognizer.enroll(forced, "bob", force=True)

    assert [face.name for face in recognizer.identify([*own, forced])] == ["ann"] * 3 + ["bob"]


class TestOneNameOnTwoFaces:
    @pytest.fixture
    def faces(self, recognizer, picture):
        """A person's enrolled photo, and another that matches but not beyond doubt."""
        recognizer.enroll(picture(1), "ann")
        clear = np.asarray(picture(1))
        noise = np.random.default_rng(0).normal(size=clear.shape)
        noisy = (np.uint8((clear + sigma * noise).clip(0, 255)) for sigma in range(2, 60, 2))
        return clear, next(
            x for x in noisy if not recognizer.identify(x, false_accept=1e-3)[0].name
        )

    def test_stays_on_the_better_one(self, recognizer, faces):
        together = np.hstack(faces)
        rows = recognizer.identify(together, false_accept=0.5)
        apart = recognizer.identify_faces(
            [recognizer.detect(x)[0] for x in faces], false_accept=0.5
        )

        assert [row.name for row in sorted(rows, key=lambda row: row.box)] == ["ann", None]
        assert [row.name for row in apart] == ["ann", "ann"]
        assert rows == recognizer.identify_faces(recognizer.detect(together), false_accept=0.5)
        visits = recognizer.watch([together] * 5, fps=5, false_accept=0.5)
        assert sorted(str(visit.name) for visit in visits) == ["None", "ann"]

    def test_goes_to_both_in_a_mirror(self, recognizer, photos):
        recognizer.enroll(photos[0][0], "ann")
        photo = np.asarray(Image.open(photos[0][1]))

        assert [row.name for row in recognizer.identify(np.hstack([photo, photo[:, ::-1]]))] == [
            "ann"
        ] * 2


@pytest.mark.parametrize("lamp", ["A-110E+15", "A+110E+15"])
def test_two_dark_people_in_turn_give_two_visits_and_one_name(data, lamp):
    def photo(person, light):
        return data / f"extended-yale-b/yaleB{person}/yaleB{person}_P00{light}.pgm"

    recognizer = Recognizer()
    recognizer.enroll(photo(17, "A+000E+00"), "ann", cropped=True)
    dark = [np.pad(np.asarray(Image.open(photo(person, lamp))), 60) for person in (17, 18)]

    visits = recognizer.watch([frame for frame in dark for _ in range(6)], fps=5)

    assert [(x.name, x.start, x.end) for x in visits] == [("ann", 0, 1), (None, 1.2, 2.2)]
    assert {row.photo: row.name for row in recognizer.group(dark)} == {0: "ann", 1: None}


def test_masked_faces_and_a_profile_can_be_enrolled(recognizer, data):
    masked = sorted(data.glob("masks/*/masked*.jpg"))[::2]
    found = [any(face.sure for face in recognizer.detect(path)) for path in masked]

    assert np.mean(found) > 0.85
    assert [face.sure for face in recognizer.detect(data / "formats/xmp/portrait.jpg")] == [
        True
    ] * 2
