"""Several people from one photo."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from polarface import UsageError

pytestmark = pytest.mark.usefixtures("built_in_method")


@pytest.fixture
def pair(picture):
    return Image.fromarray(np.hstack([picture(4), picture(5)]))


@pytest.fixture
def enrol_both(enrolled, pair):
    def enrol(*paths):
        left_first = sorted(enrolled.detect(pair), key=lambda face: face.box)
        for path, name, face in zip(paths, ("dan", "eve"), left_first, strict=True):
            path.parent.mkdir(exist_ok=True)
            pair.save(path)
            assert enrolled.enroll(path, name, face=face.number)[0].status == "enrolled"

    return enrol


def test_a_face_is_chosen_by_the_number_that_identify_gives(
    command, enrolled, gallery, pair, tmp_path
):
    pair.save(path := tmp_path / "team.png")
    refused = command("enroll", gallery, path, json=True)
    assert (refused.column("status"), "--face" in refused.err) == (["several_faces"], True)

    def choose(number, name):
        return command("enroll", gallery, path, "--face", number, "--name", name, json=True).rows[0]

    second, first = choose(2, "second"), choose(1, "first")

    assert [(each.face, each.name) for each in enrolled.identify(path)] == [
        (1, "first"),
        (2, "second"),
    ]
    assert choose(2, "second") == second | {"status": "unchanged"}
    assert [choose(2, "third")["status"], choose(3, "third")["status"]] == ["conflict", "no_face"]
    enrolled.remove("second", path)
    assert [each.id for each in enrolled.photos() if str(path) in each.paths] == [first["id"]]


def test_a_sync_keeps_chosen_faces_until_their_photo_is_deleted(enrol_both, enrolled, folder):
    enrol_both(folder / "team.png", folder / "team.png")
    everyone = enrolled.people()
    (folder / "team.png").rename(folder / "party.png")

    for _ in range(2):
        results = enrolled.enroll(folder, sync=True)
        assert {each.status for each in results} == {"unchanged"}
        assert enrolled.people() == everyone

    (folder / "party.png").unlink()
    enrolled.enroll(folder, sync=True)
    assert enrolled.people().keys() == {"ann", "bob", "cat"}


def test_a_chosen_face_follows_its_persons_subfolder(enrol_both, enrolled, folder, picture):
    enrol_both(folder / "dan/team.png", folder / "eve/team.png")
    (folder / "dan").rename(folder / "daniel")

    enrolled.enroll(folder, sync=True)
    assert [each.name for each in enrolled.identify([picture(4), picture(5)])] == ["daniel", "eve"]

    shutil.rmtree(folder / "eve")
    enrolled.enroll(folder, sync=True)
    assert enrolled.people().keys() == {"ann", "bob", "cat", "daniel"}


def test_chosen_faces_keep_their_own_files_when_the_folder_is_renamed(enrol_both, enrolled, folder):
    enrol_both(folder / "dan/team.png", folder / "eve/team.png")
    moved = folder.rename(folder.with_name("moved"))

    assert {each.status for each in enrolled.enroll(moved)} == {"unchanged"}
    for name in "dan", "eve":
        assert enrolled.photos(name)[0].paths == [str(moved / name / "team.png")]


def test_a_detected_face_can_be_enrolled(enrolled, picture):
    (face,) = enrolled.detect(picture(4))

    added = enrolled.enroll_face(face, "dan")

    assert (added.status, enrolled.photo(added.id).name) == ("enrolled", "dan")
    np.testing.assert_allclose(enrolled.picture(added.id).grey, face.aligned.grey, atol=1e-5)
    assert enrolled.enroll_face(face, "dan") == replace(added, status="unchanged")
    assert enrolled.enroll_face(*enrolled.detect(picture(4, 1)), "eve").status == "conflict"
    assert enrolled.enroll_face(replace(face, confidence=0), "eve").status == "no_face"
    with pytest.raises(UsageError, match="detect"):
        enrolled.enroll_face(picture(4), "dan")
