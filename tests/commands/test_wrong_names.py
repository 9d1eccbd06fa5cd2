"""Slips that would put a face under someone else's name."""

import shutil

import pytest

from polarface import Recognizer
from polarface.enrolment import enroller


@pytest.mark.usefixtures("built_in_method")
class TestMisfiledPhotos:
    def test_a_face_that_is_someone_elses_is_refused_unless_forced(
        self, command, enrolled, gallery, put, tmp_path
    ):
        arguments = ("enroll", gallery, put(tmp_path / "new.png", 2, 1), "--name", "ann")

        refused = command(*arguments, json=True)
        assert (refused.status, refused.column("status")) == (1, ["conflict"])
        assert all(words in refused.err for words in ('"ann"', '"bob"', "--force"))
        assert enrolled.people()["ann"] == 2

        assert command(*arguments, "--force").status == 0
        assert enrolled.people()["ann"] == 3

    def test_twins_need_force_only_once(self, enrolled, picture):
        assert enrolled.enroll(picture(2, 1), "twin")[0].status == "conflict"
        enrolled.enroll(picture(2, 1), "twin", force=True)

        assert enrolled.enroll(picture(2, 2), "twin")[0].status == "enrolled"

    @pytest.mark.parametrize("batch_seconds", [0, 1000])
    @pytest.mark.parametrize(("place", "person"), [("ann/9.png", 3), ("cat/9.png", 1)])
    def test_in_one_run_the_misfiled_photo_is_refused_and_not_its_owners(
        self, place, person, batch_seconds, recognizer, folder, put, monkeypatch
    ):
        monkeypatch.setattr(enroller, "BATCH_SECONDS", batch_seconds)
        misfiled = put(folder / place, person, 2)

        results = recognizer.enroll(folder)

        assert [each.path for each in results] == sorted(map(str, folder.glob("*/*")))
        assert [each.path for each in results if each.refused] == [str(misfiled)]
        assert recognizer.people() == {"ann": 2, "bob": 1, "cat": 1}

    def test_list_check_reports_it_and_move_mends_it(self, command, enrolled, gallery, folder, put):
        assert command("list", gallery, "--check").err == ""
        misfiled = put(folder / "ann/9.png", 2, 1)
        (added,) = (each for each in enrolled.enroll(folder, force=True) if "9" in each.path[-5:])

        assert [(each.kind, each.name, each.id, each.other) for each in enrolled.review()] == [
            ("outlier", "ann", added.id, None),
            ("look_alike", "ann", added.id, "bob"),
        ]
        assert command("list", gallery, "--check").err.count(str(misfiled)) == 2

        assert "Move the file there too" in command("move", gallery, "ann", misfiled, "bob").err
        assert enrolled.photo(added.id).name == "bob"
        assert enrolled.review() == []

    def test_two_names_of_one_person_are_reported_once(self, enrolled, picture):
        enrolled.enroll([picture(1, 2), picture(1, 3)], "Ann Lee", force=True)

        assert [{each.name, each.other} for each in enrolled.review()] == [{"ann", "Ann Lee"}]


class TestSeveralPeopleUnderOneName:
    @pytest.fixture
    def people(self, shared, pretrained):
        """Three real photos of each of four people."""
        folders = sorted(path for path in (shared / "data/lfw").rglob("*") if path.is_dir())
        photos = (sorted(folder.glob("*.jpg"))[:3] for folder in folders)
        with Recognizer(workers=1) as alone:
            usable = (some for some in photos if len(some) == 3)
            single = (some for some in usable if all(len(alone.detect(p)) == 1 for p in some))
            return [next(single) for _ in range(4)]

    @pytest.mark.parametrize("photos_each", [1, 3])
    def test_a_folder_one_level_too_high_is_refused(
        self, photos_each, people, command, gallery, tmp_path
    ):
        for number, photos in enumerate(people):
            (subfolder := tmp_path / f"top/staff/{number}").mkdir(parents=True)
            for photo in photos[:photos_each]:
                shutil.copy(photo, subfolder)

        refused = command("enroll", gallery, tmp_path / "top", json=True)
        assert set(refused.column("status")) == {"several_people"}
        assert "one level too high" in refused.err

        forced = command("enroll", gallery, tmp_path / "top", "--force", json=True)
        assert set(forced.column("status")) == {"enrolled"}

    def test_one_persons_nested_folders_are_fine(self, people, recognizer, tmp_path):
        for year, photo in enumerate(people[0]):
            (subfolder := tmp_path / f"top/ann/{year}").mkdir(parents=True)
            shutil.copy(photo, subfolder)

        recognizer.enroll(tmp_path / "top")

        assert recognizer.people() == {"ann": 3}


def test_one_persons_photos_in_the_hardest_light_are_not_several_people(data, pretrained):
    lights = "+020E-40", "-095E+00", "-015E+20", "-110E-20", "-060E+20"
    person = data / "extended-yale-b/yaleB33"
    photos = [path for light in lights for path in person.glob(f"*A{light}.pgm")]

    results = Recognizer().enroll(photos, "one person", cropped=True)

    assert [each.status for each in results] == ["enrolled"] * 5
