import errno
import os

import pytest

from polarface import Recognizer, UsageError
from polarface.drawing.saving import save_privately


@pytest.mark.parametrize("earlier", [[], [b"earlier"]])
def test_a_failed_write_leaves_things_as_they_were(tmp_path, monkeypatch, earlier):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    for content in earlier:
        save_privately(tmp_path / "why.png", content)
    monkeypatch.setattr(os, "fsync", fail)

    with pytest.raises(UsageError, match=r"why\.png: No space left"):
        save_privately(tmp_path / "why.png", b"later")

    assert [file.read_bytes() for file in tmp_path.iterdir()] == earlier


def test_a_gallery_is_not_written_over_whether_it_is_open_or_not(tmp_path, picture):
    gallery = tmp_path / "people.png"
    with Recognizer(gallery, method="elastic") as recognizer:
        recognizer.enroll(picture(1), "ann")
        for path in gallery, f"{gallery}-journal":
            with pytest.raises(UsageError, match="overwrite a gallery"):
                save_privately(path, b"picture")

    with pytest.raises(UsageError, match="overwrite a gallery"):
        save_privately(gallery, b"picture")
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
