import csv
import json
import re

import pytest
from PIL import Image

from polarface.cli import main
from polarface.reproduction.tables import TABLES


def reproduce(data, *options):
    return main(["reproduce", "--data", str(data), *map(str, options)])


@pytest.fixture
def unpacked(shared, tmp_path):
    """Both sets under the folder names of their publishers' archives."""
    (tmp_path / "downloads").mkdir()
    (tmp_path / "downloads" / "CroppedYale").symlink_to(shared / "data" / "extended-yale-b")
    (tmp_path / "yalefaces").symlink_to(shared / "data" / "yale")
    return tmp_path


def test_the_table_shows_measured_beside_printed(unpacked, capsys):
    assert reproduce(unpacked, "--only", "local-1") == 0

    assert re.search(
        r"^cosine +[\d.]+ \(0\) +[\d.]+ \(8\) +[\d.]+ \(50\)$", capsys.readouterr().out, re.M
    )


def test_json_and_csv_hold_the_same_cells(unpacked, capsys):
    reproduce(unpacked, "--only", "local-1", "--format", "json")
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    reproduce(unpacked, "--only", "local-1", "--format", "csv")
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))

    assert len(lines) == 12
    assert list(lines[0]) == ["table", "row", "column", "printed", "measured"]
    assert rows == [{key: str(value) for key, value in line.items()} for line in lines]


def test_help_names_every_table(capsys):
    with pytest.raises(SystemExit):
        main(["reproduce", "--help"])

    assert set(TABLES) <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("folder", "table", "message"),
    [
        ("nowhere", "local-1", "nowhere: no such folder"),
        (".", "local-1", "found 0 of the 640 crops"),
        (".", "polar-1", "165 of the 165 photos of Yale are missing"),
        (".", "polar-9", "no table 'polar-9'"),
    ],
)
def test_what_is_missing_is_said_in_one_line(tmp_path, capsys, folder, table, message):
    assert reproduce(tmp_path / folder, "--only", table) == 2

    out, error = capsys.readouterr()
    assert message in error
    assert (out, error.count("\n")) == ("", 1)


def test_whole_frames_are_told_from_the_published_crops(tmp_path, capsys):
    for person in range(1, 11):
        for light in range(64):
            (tmp_path / f"yaleB{person:02}_P00A+{light:03}E+00.pgm").touch()
    Image.new("L", (640, 480)).save(tmp_path / "yaleB01_P00A+000E+00.pgm")

    assert reproduce(tmp_path, "--only", "local-1") == 2
    assert "E+00.pgm: this picture is 640 × 480" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "No such file"),
        ("file,x,y\na,1,2\n", "a column or a number is missing"),
        ("file,left_x,left_y,right_x,right_y\n", "no left and right eye for subject01.gif"),
    ],
)
def test_a_bad_eyes_file_is_named(unpacked, capsys, text, message):
    eyes = unpacked / "eyes.csv"
    if text:
        eyes.write_text(text)

    assert reproduce(unpacked, "--eyes", eyes, "--only", "polar-3") == 2
    assert f"eyes.csv: {message}" in capsys.readouterr().err
