import os
from pathlib import Path

import pytest
from PIL import Image

from polarface import UsageError
from polarface.sources.folders import find_photos


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4)).save(folder / name, "PNG")


def listed(folder):
    return {str(Path(each.label).relative_to(folder)): each.person for each in find_photos(folder)}


def test_the_top_subfolder_or_else_the_stem_is_the_person(tmp_path):
    put(tmp_path, "bob/2.png", "bob/trip/1.png", "ann/1.png", "J. Doe.png")

    assert list(listed(tmp_path).items()) == [
        ("J. Doe.png", "J. Doe"),
        ("ann/1.png", "ann"),
        ("bob/2.png", "bob"),
        ("bob/trip/1.png", "bob"),
    ]


def test_photos_are_found_whatever_they_are_called(tmp_path):
    names = {"A.JPG", "bare", "subject01.glasses", "Zoë 写真.png"}
    put(tmp_path, *names)

    assert set(listed(tmp_path)) == names


def test_clutter_is_passed_over_but_a_broken_photo_is_not(tmp_path):
    put(tmp_path, "ann.png", ".hidden/1.png", "@eaDir/thumb.png")
    for name in (".DS_Store", "._ann.jpg", "Thumbs.db", "notes.txt", "README", "broken.jpg"):
        (tmp_path / name).write_text("BMW in the car park")  # begins as a BMP does
    os.mkfifo(tmp_path / "pipe.jpg")

    assert set(listed(tmp_path)) == {"ann.png", "broken.jpg"}


def test_links_are_followed_once_and_a_broken_one_is_listed(tmp_path):
    put(tmp_path, "elsewhere/1.png", "photos/ann/1.png")
    (tmp_path / "photos/bob").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "photos/ann/loop").symlink_to(tmp_path / "photos")
    (tmp_path / "photos/cat").symlink_to(tmp_path / "unmounted")

    assert set(listed(tmp_path / "photos")) == {"ann/1.png", "bob/1.png", "cat"}


def test_it_is_an_error_only_when_there_is_nothing_to_work_on(tmp_path):
    with pytest.raises(UsageError, match="no photos"):
        find_photos(tmp_path)
    with pytest.raises(UsageError, match=r"typo\.jpg: there is no such file"):
        find_photos(tmp_path / "typo.jpg")

    put(tmp_path, "ann.png")
    assert len(find_photos([tmp_path / "typo.jpg", tmp_path])) == 2
