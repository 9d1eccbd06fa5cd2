import errno
import os

import pytest

from polarface import Recognizer, UsageError
from polarface.cli import main
from polarface.drawing.saving import save_privately


@pytest.mark.parametrize("earlier", [[], [b"earlier"]])
def test_a_failed_write_leaves_things_as_they_were(tmp_path, monkeypatch, earlier):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    for content in earlier:
        save_privately(tmp_path / "why.png", content)
    monkeypatch.setattr(os, "fsync", fail)

    with pytest.raises(UsageError, match=r"why\.png: No space left"):
        save_privately(tmp_path / "why.png", b"later", overwrite=True)

    assert [file.read_bytes() for file in tmp_path.iterdir()] == earlier


def test_a_gallery_is_not_written_over_whether_it_is_open_or_not(tmp_path, picture):
    gallery = tmp_path / "people.png"
    with Recognizer(gallery, method="elastic") as recognizer:
        recognizer.enroll(picture(1), "ann")
        for path in gallery, f"{gallery}-journal":
            with pytest.raises(UsageError, match="overwrite a gallery"):
                save_privately(path, b"picture")

    with pytest.raises(UsageError, match="overwrite a gallery"):
        save_privately(gallery, b"picture", overwrite=True)
    with Recognizer(gallery) as reopened:
        assert reopened.people() == {"ann": 1}


@pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")
def test_a_link_is_followed_and_only_a_plain_file_is_replaced(tmp_path):
    (tmp_path / "link").symlink_to("target")
    os.mkfifo(tmp_path / "pipe")

    save_privately(tmp_path / "link", b"picture")
    with pytest.raises(UsageError, match="cannot write here"):
        save_privately(tmp_path / "pipe", b"picture")

    assert (tmp_path / "target").read_bytes() == b"picture"
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("name", ["photo.png", "photo.jpg", "photo.pgm"])
def test_a_photo_is_not_written_over_under_any_name(tmp_path, picture, name):
    picture(1).save(tmp_path / name)
    before = (tmp_path / name).read_bytes()
    (tmp_path / "report.html").symlink_to(name)

    for path in tmp_path / name, tmp_path / "report.html":
        with pytest.raises(UsageError, match="overwrite a picture"):
            save_privately(path, b"later")

    assert (tmp_path / name).read_bytes() == before


def test_an_earlier_report_is_replaced(tmp_path):
    for content in b"[1]", b"[2]":
        save_privately(tmp_path / "figures.json", content)
    assert (tmp_path / "figures.json").read_bytes() == b"[2]"


def test_explain_replaces_its_own_picture_and_no_other(tmp_path, put, capsys):
    gallery, why = tmp_path / "people.gallery", tmp_path / "why.png"
    ann, bob = put(tmp_path / "ann.png", 1), put(tmp_path / "bob.png", 2)
    before = bob.read_bytes()

    def run(*arguments):
        return main([*map(str, arguments), "--method=elastic"])

    assert run("enroll", gallery, ann) == 0
    assert [run("explain", gallery, ann, "-o", path) for path in (why, why, bob)] == [0, 0, 2]
    assert bob.read_bytes() == before


def test_the_demo_leaves_someone_elses_contact_sheet(tmp_path, put, capsys):
    sheet = put(tmp_path / "contact-sheet.png", 1)
    before = sheet.read_bytes()

    assert main(["demo", "--out", str(tmp_path)]) == 2
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
