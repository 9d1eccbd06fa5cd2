import os
from pathlib import Path

import pytest
from PIL import Image

from polarface import PhotoError, UsageError, read_grey
from polarface.sources.folders import MAX_DEPTH, find_photos
from polarface.sources.origins import stamp_of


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


@pytest.mark.parametrize(
    "name", ["#recycle", "@Recycle", ".Trash-1000", "$Recycle.Bin", "RECYCLER", "#snapshot"]
)
def test_a_recycle_bin_is_passed_over_unless_it_is_named(name, tmp_path):
    put(tmp_path, "Recycler Ann/1.png", f"{name}/bob/1.png", f"Recycler Ann/{name}/2.png")

    assert set(listed(tmp_path)) == {"Recycler Ann/1.png"}
    assert listed(tmp_path / name) == {"bob/1.png": "bob"}


@pytest.mark.parametrize("form", [".{}.icloud", "{}.nextcloud"])
@pytest.mark.parametrize("name", ["a.jpg", "subject01.glasses"])
def test_a_cloud_placeholder_is_an_unreadable_photo(form, name, tmp_path):
    (tmp_path / "ann").mkdir()
    for each in (name, "notes.txt", ".DS_Store"):
        (tmp_path / "ann" / form.format(each)).write_bytes(b"bplist00")

    assert listed(tmp_path) == {f"ann/{name}": "ann"}
    for read in (read_grey, stamp_of):
        with pytest.raises(PhotoError, match=f"{name}: .*cloud placeholder"):
            read(find_photos(tmp_path)[0].source)

    put(tmp_path, f"ann/{name}")
    (downloaded,) = find_photos(tmp_path)
    assert read_grey(downloaded.source).shape == (4, 4)


def test_a_very_deep_folder_is_one_short_error(tmp_path):
    put(tmp_path, "a/" * MAX_DEPTH + "1.png")
    assert len(find_photos(tmp_path)) == 1

    put(tmp_path, "a/" * (MAX_DEPTH + 1) + "1.png")
    with pytest.raises(UsageError, match="nested more than") as caught:
        find_photos(tmp_path)

    assert str(caught.value).startswith(f"{tmp_path / 'a'}: ")
