import io
import json

import numpy as np
import pytest
from PIL import Image

from polarface import Recognizer
from polarface.cli import main


@pytest.fixture
def annotate(tmp_path, picture, capsys):
    with Recognizer(tmp_path / "g", method="elastic") as recognizer:
        recognizer.enroll(picture(1, 1), "Zoë\n<b>")

    def run(folder, *paths):
        arguments = tmp_path / "g", *paths, "--annotate", folder, "--method=elastic"
        status = main(["identify", *map(str, arguments), "--format=json"])
        return status, list(map(json.loads, capsys.readouterr().out.splitlines()))

    return run


def test_boxes_are_drawn_on_the_upright_photo(annotate, picture, tmp_path):
    pair, exif = Image.fromarray(np.hstack([picture(1), picture(2)])), Image.Exif()
    exif[0x0112] = 6
    pair.rotate(90, expand=True).save(tmp_path / "pair.png", exif=exif)
    _, rows = annotate(tmp_path / "out", tmp_path / "pair.png")
    drawn = np.asarray(Image.open(tmp_path / "out/pair.jpg"), int)
    assert sorted(row["status"] for row in rows) == ["match", "unknown"]
    for row in rows:
        x, y, _, height = row["box"]
        red, green, _ = drawn[y + height // 2, x]
        assert (green - red if row["name"] else red - green) > 20
    assert (tmp_path / "out/pair.jpg").stat().st_mode & 0o777 == 0o600


def test_no_photo_is_overwritten_and_same_names_do_not_collide(annotate, picture, tmp_path):
    photos = tmp_path / "photos"
    (photos / "sub").mkdir(parents=True)
    for name in "a.jpg", "a.png", "sub/a.jpg":
        picture(1).save(photos / name)
    (photos / "broken.jpg").touch()
    before = {path: path.read_bytes() for path in photos.rglob("*.*")}
    status, rows = annotate(photos, photos)
    assert (status, len(rows)) == (1, 4)
    assert all(path.read_bytes() == content for path, content in before.items())
    new = {path.relative_to(photos).as_posix() for path in set(photos.rglob("*.*")) - set(before)}
    assert new == {"a-2.jpg", "a-3.jpg", "sub/a-2.jpg"}


def test_a_piped_photo_is_annotated(annotate, put, tmp_path, monkeypatch):
    with put(tmp_path / "a.png", 1).open("rb") as file:
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(file))
        _, [row] = annotate(tmp_path / "out", "-")
    assert (row["path"], row["status"]) == (file.name, "match")
    assert Image.open(tmp_path / "out/photo.jpg").size == (320, 240)
