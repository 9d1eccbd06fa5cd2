"""Files and folders as users bring them, through the command and through Recognizer."""

import csv
import io
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from polarface import PhotoError

# A child's own peak: unlike ru_maxrss, this does not inherit the parent's.
_WITH_PEAK = """
import sys
from polarface.cli import main
status = main(sys.argv[1:])
print(status, next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


def run_measured(*arguments):
    """Return the command's exit status, its output and its peak memory in megabytes."""
    if sys.platform != "linux":
        pytest.skip("reads peak memory from /proc")
    code = [sys.executable, "-c", _WITH_PEAK, *arguments]
    done = subprocess.run(code, capture_output=True, text=True, check=True)
    status, peak = map(int, done.stdout.splitlines()[-1].split())
    return status, done, peak / 1024


def test_every_form_of_a_photo_gives_its_name_score_and_box(
    command, recognizer, gallery, shared, tmp_path
):
    people = sorted((shared / "data/caltech").iterdir())[:5]
    for person in people:
        recognizer.enroll(min(person.iterdir()), person.name)
    source = sorted(people[0].iterdir())[1]
    forms = tmp_path / "forms"
    tool = shared / "tools/photo_variants.py"
    subprocess.run([sys.executable, tool, source, forms], check=True, capture_output=True)
    truth = recognizer.identify(source)[0]
    margin = truth.score - truth.candidates[1].score

    rows = command("identify", gallery, forms, json=True).rows

    assert sorted(row["path"] for row in rows) == sorted(map(str, forms.iterdir()))
    for row in rows:
        assert row["name"] == people[0].name, row
        assert abs(row["score"] - truth.score) < 0.15 * margin, row
        np.testing.assert_allclose(row["box"], truth.box, atol=0.05 * truth.box[2])
    assert [each.score for each in recognizer.identify(forms)] == [row["score"] for row in rows]


def test_heic_is_identified(command, enrolled, gallery, picture, tmp_path):
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.from_pillow(picture(2, 5).convert("RGB")).save(tmp_path / "a.heic", quality=90)

    assert command("identify", gallery, tmp_path / "a.heic", json=True).column("name") == ["bob"]


def test_every_kind_of_array_gives_the_same_result(enrolled, picture):
    grey = np.asarray(picture(2, 5))
    forms = [grey * np.uint16(257), grey / 255, np.dstack([grey] * 3), np.asfortranarray(grey)]
    (truth,) = enrolled.identify(grey)

    for face in enrolled.identify(forms):
        assert (face.name, face.score) == ("bob", pytest.approx(truth.score, rel=0.02))
    with pytest.raises(PhotoError, match="255"):
        enrolled.identify(grey.astype(float))
    with pytest.raises(PhotoError, match="NaN"):
        enrolled.enroll(grey * np.nan, "bob")


def test_an_accent_is_one_name_however_it_is_spelt(command, gallery, put, tmp_path):
    composed, decomposed = "Zo\u00eb", "Zoe\u0308"
    put(tmp_path / "photos" / composed / "写真.JPG", 1)
    put(tmp_path / "photos" / decomposed / "no extension", 1, 1)

    command("enroll", gallery, tmp_path / "photos")

    assert command("list", gallery, json=True).rows == [{"name": composed, "photos": 2}]
    assert command("remove", gallery, decomposed).status == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_path_need_not_be_utf8_but_a_name_must(command, gallery, put, tmp_path):
    latin1 = os.fsdecode(b"Zo\xeb")
    put(tmp_path / "photos/ann" / f"{latin1}.png", 1)
    put(tmp_path / "photos" / latin1 / "0.png", 2)

    run = command("enroll", gallery, tmp_path / "photos", json=True)

    assert (run.status, run.column("status")) == (1, ["bad_name", "enrolled"])
    assert "ann" in command("identify", gallery, tmp_path / "photos").out


def test_a_broken_photo_is_reported_and_the_rest_are_done(command, gallery, folder):
    (folder / "ann/cut.png").write_bytes((folder / "ann/0.png").read_bytes()[:9000])
    (folder / "bob/empty.jpg").touch()
    for clutter in (".DS_Store", "ann/._0.png", "ann/Thumbs.db", "notes.txt"):
        (folder / clutter).write_bytes(b"\0\5\x16\7 not a picture")

    for name, done in (("enroll", "enrolled"), ("identify", "match")):
        run = command(name, gallery, folder, json=True)
        assert run.status == 1
        assert run.column("status") == [done, done, "unreadable", done, "unreadable", done]
        cut, empty = run.err.splitlines()[:2]
        assert "cut.png" in cut
        assert "truncated" in cut
        assert "empty.jpg: cannot be read: the file is empty" in empty


def test_the_same_photo_is_kept_once_and_under_one_name(
    command, enrolled, gallery, folder, tmp_path
):
    original = folder / "bob/0.png"
    tagged, comment = tmp_path / "tagged.png", PngImagePlugin.PngInfo()
    comment.add_text("Comment", "other bytes, the same pixels")
    Image.open(original).save(tagged, pnginfo=comment)

    for copy in (tagged, original):
        refused = command("enroll", gallery, copy, "--name", "dan", json=True)
        assert (refused.status, refused.column("status")) == (1, ["conflict"])
        assert '"dan"' in refused.err
        assert '"bob"' in refused.err
        again = command("enroll", gallery, copy, "--name", "bob", json=True)
        assert (again.status, again.column("status")) == (0, ["unchanged"])

    assert enrolled.people() == {"ann": 2, "bob": 1, "cat": 1}


def test_a_group_is_enrolled_only_if_one_face_dominates(
    command, recognizer, gallery, picture, tmp_path
):
    Image.fromarray(np.hstack([picture(1), picture(2)])).save(tmp_path / "pair.png")
    portrait = np.hstack([picture(2, scale=0.6), picture(1, scale=1.3)])

    refused = command("enroll", gallery, tmp_path / "pair.png", json=True)
    recognizer.enroll(portrait, "ann")

    assert (refused.status, refused.column("status")) == (1, ["several_faces"])
    assert len(recognizer.identify(portrait)) == 2
    assert [face.name for face in recognizer.identify([picture(1, 5), picture(2, 5)])] == [
        "ann",
        None,
    ]


def test_a_name_stays_text(command, recognizer, gallery, picture):
    names = ["=1+1", "<b>", "O'Brien", '"; DROP TABLE people; --', "@a,b", "\x1b[2Jtwo\nlines"]
    for person, name in enumerate(names):
        recognizer.enroll(picture(person), name)

    assert command("list", gallery, json=True).column("name") == sorted(names)
    sheet = csv.reader(io.StringIO(command("list", gallery, "--format", "csv").out))
    assert {row[0] for row in sheet} == {"name", "'=1+1", "'@a,b", *names[1:4], names[5]}
    table = command("list", gallery).out
    assert len(table.splitlines()) == 1 + len(names)
    assert "\x1b" not in table + command("remove", gallery, names[5]).err
    assert recognizer.identify(picture(0, 5))[0].name == "=1+1"


def test_a_200_megapixel_photo_is_identified_in_little_memory(enrolled, gallery, picture, tmp_path):
    picture(2, 5).resize((16320, 12240), Image.Resampling.BILINEAR).save(tmp_path / "huge.jpg")

    status, done, megabytes = run_measured("identify", gallery, tmp_path / "huge.jpg")

    assert (status, done.stderr) == (0, "")
    assert " bob " in done.stdout
    assert megabytes < 500  # at full size, its grey floats alone would take 800


@pytest.mark.parametrize("side", [17_000, 60_000])
def test_a_photo_past_the_limit_is_refused_from_its_header(side, enrolled, gallery, tmp_path):
    path = tmp_path / "vast.pgm"
    path.write_bytes(f"P5 {side} {side} 255 ".encode())
    os.truncate(path, 30 + 17_000**2)

    status, done, megabytes = run_measured("identify", gallery, path)

    assert status == 1
    assert done.stderr.count("\n") == 1
    assert "limit of 256 megapixels" in done.stderr
    assert megabytes < 200


def test_a_small_face_in_a_large_photo_is_found(enrolled, picture, tmp_path):
    small = picture(3, 5)
    wide = np.pad(small, ((2000, 760), (3000, 680)), mode="linear_ramp", end_values=90)
    Image.fromarray(wide).save(tmp_path / "wide.jpg", quality=90)

    (face,) = enrolled.identify(tmp_path / "wide.jpg")

    x, y, width, height = face.box
    assert face.name == "cat"
    assert (x + width / 2, y + height / 2) == pytest.approx((3160, 2120), abs=30)
