"""Open files, generators and odd files, all the way to a name."""

import io
import itertools
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from polarface import Recognizer


def test_an_open_file_is_enrolled_and_identified_as_one_photo(enrolled, put, tmp_path):
    with put(tmp_path / "badge.png", 4).open("rb") as badge:
        (enrolment,) = enrolled.enroll(badge, "dan")
    (face,) = enrolled.identify(io.BytesIO(put(tmp_path / "door.png", 4, 1).read_bytes()))

    assert (enrolment.status, enrolment.path) == ("enrolled", badge.name)
    assert (face.name, face.path) == ("dan", "<file>")


def test_a_photo_is_piped_to_a_dash(enrolled, gallery, put, tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "polarface", "identify", gallery, "-", "--format", "csv"],
        input=put(tmp_path / "door.png", 2, 5).read_bytes(),
        capture_output=True,
        check=True,
    )

    _, row = done.stdout.splitlines()
    assert row.startswith(b"<stdin>,match,bob,")


def test_a_camera_gets_each_result_before_its_next_frame(enrolled, gallery, picture):
    buffer, events = np.array(picture(1, 5)), []

    def camera():
        for person in itertools.cycle([2, 3]):
            events.append(person)
            buffer[:] = picture(person, 5)
            yield buffer

    with Recognizer(gallery, workers=3) as recognizer:
        for face in itertools.islice(recognizer.iter_identify(camera()), 3):
            events.append(face.name)
        together = recognizer.identify(itertools.islice(camera(), 4))

    assert events[:6] == [2, "bob", 3, "cat", 2, "bob"]
    assert [face.name for face in together] == ["bob", "cat"] * 2


def test_a_bystander_erased_by_transparency_is_not_seen(enrolled, picture, tmp_path):
    pair = Image.fromarray(np.hstack([picture(2, 5), picture(3, 5)]))
    assert {face.name for face in enrolled.identify(pair)} == {"bob", "cat"}

    pair.putalpha(255)
    pair.paste(Image.merge("LA", [picture(3, 5), Image.new("L", (320, 240))]), (320, 0))
    pair.save(tmp_path / "cut-out.png")

    assert [face.name for face in enrolled.identify(tmp_path / "cut-out.png")] == ["bob"]


def test_the_gallery_is_no_photo_under_any_name(command, enrolled, gallery, folder):
    disguised = folder / "bob/1.jpg"
    disguised.hardlink_to(gallery)
    enrolled.close()

    named = command("identify", gallery, disguised, json=True)
    walked = command("identify", gallery, folder / "bob", json=True)

    assert named.column("status") == ["unreadable"]
    assert "a gallery that is in use" in named.err
    assert (walked.status, walked.column("name")) == (0, ["bob"])


def test_a_sync_keeps_a_person_whose_photo_is_in_the_cloud(enrolled, folder):
    (folder / "bob/0.png").rename(folder / "bob/.0.png.icloud")

    (bob,) = [row for row in enrolled.enroll(folder, sync=True) if row.name == "bob"]

    assert bob.status == "unreadable"
    assert "cloud placeholder" in bob.message
    assert "bob" in enrolled.people()


@pytest.mark.usefixtures("enrolled", "without_models")
def test_without_the_models_work_goes_on_with_one_line(command, gallery, folder):
    for arguments in (("identify", gallery, folder), ("verify", *(folder / "ann").iterdir())):
        run = command(*arguments, json=True)

        run.assert_stopped("POLARFACE_MODELS", status=0)
        assert set(run.column("status")) == {"match"}
