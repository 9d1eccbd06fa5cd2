import csv
import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import polarface
from polarface import Recognizer, UsageError


def test_enrol_then_identify_names_people_and_not_strangers(
    command, gallery, folder, put, tmp_path
):
    probes = [put(tmp_path / f"probes/{person}.png", person, 5) for person in (1, 2, 3, 9)]

    enrolment = command("enroll", gallery, folder)
    found = command("identify", gallery, tmp_path / "probes", "--top", 2, json=True)

    assert (enrolment.status, enrolment.err) == (0, "Enrolled 4 photos of 3 people.\n")
    assert command("list", gallery, json=True).rows == [
        {"name": "ann", "photos": 2},
        {"name": "bob", "photos": 1},
        {"name": "cat", "photos": 1},
    ]
    assert found.status == 0
    assert found.column("path") == list(map(str, probes))
    assert found.column("status") == ["match", "match", "match", "unknown"]
    assert found.column("name") == ["ann", "bob", "cat", None]
    for row in found.rows:
        best, second = row["candidates"]
        assert row["score"] == best["score"] >= second["score"]
        x, y, width, height = row["box"]
        assert x < 160 < x + width
        assert y < 120 < y + height
        assert abs(row["rotation"]) < 10
        assert row["scale"] > 0


def test_one_photo_of_one_person_is_a_gallery(command, gallery, put, tmp_path):
    command("enroll", gallery, put(tmp_path / "Ann Lee.png", 1))

    probes = put(tmp_path / "a.png", 1, 5), put(tmp_path / "b.png", 9)

    assert command("identify", gallery, *probes, json=True).column("name") == ["Ann Lee", None]


def test_a_gallery_outlives_its_photos(enrolled, folder, picture):
    for path in folder.glob("*/*"):
        path.unlink()

    assert enrolled.identify(picture(2, 5))[0].name == "bob"


def test_every_face_in_a_group_gets_a_row(enrolled, picture):
    group = np.hstack([picture(person, 5) for person in (3, 9, 1)])

    faces = sorted(enrolled.identify(group), key=lambda face: face.box)

    assert [face.name for face in faces] == ["cat", None, "ann"]


def test_a_picture_without_a_face_gets_one_row(command, enrolled, gallery, tmp_path):
    Image.new("L", (320, 240)).save(tmp_path / "black.png")
    Image.linear_gradient("L").save(tmp_path / "wall.png")
    Image.new("L", (1, 1), 99).save(tmp_path / "dot.png")
    paths = [tmp_path / f"{name}.png" for name in ("black", "wall", "dot")]

    for cropped in ([], ["--cropped"]):
        found = command("identify", gallery, *paths, *cropped, json=True)
        assert (found.status, found.column("status")[:2]) == (0, ["too_dark", "no_face"])
        assert (found.column("name"), found.column("candidates")) == ([None] * 3, [[]] * 3)
        refused = command("enroll", gallery, *paths, *cropped, json=True)
        assert (refused.status, refused.column("status")) == (1, found.column("status"))


def test_verify_exits_with_zero_only_for_a_match(command, folder, tmp_path):
    ann = folder / "ann/0.png"
    Image.new("L", (320, 240)).save(tmp_path / "black.png")
    (tmp_path / "empty.jpg").touch()
    others = (
        folder / "ann/1.png",
        folder / "bob/0.png",
        tmp_path / "black.png",
        tmp_path / "empty.jpg",
    )

    runs = [command("verify", ann, other, json=True) for other in others]

    assert [(run.status, *run.column("status")) for run in runs] == [
        (0, "match"),
        (1, "unknown"),
        (1, "too_dark"),
        (1, "unreadable"),
    ]
    assert runs[0].rows[0]["score"] > runs[1].rows[0]["score"]
    assert [bool(Recognizer.verify(ann, other)) for other in others] == [True, False, False, False]
    command("verify", ann, folder).assert_stopped(folder, "folder")


def test_the_three_formats_carry_the_same_rows(command, enrolled, gallery, folder):
    table, as_json, as_csv = (
        command("identify", gallery, folder, "--format", form) for form in ("table", "json", "csv")
    )

    records = list(csv.DictReader(io.StringIO(as_csv.out)))
    assert [list(record) for record in records] == [list(row) for row in as_json.rows]
    assert [float(record["score"]) for record in records] == as_json.column("score")
    assert [line.split()[2] for line in table.out.splitlines()] == ["name", *as_json.column("name")]


def test_rename_keeps_the_faces_and_merges_only_when_asked(command, enrolled, gallery, picture):
    assert command("rename", gallery, "bob", "Robert").status == 0
    assert enrolled.identify(picture(2, 5))[0].name == "Robert"

    command("rename", gallery, "cat", "ann").assert_stopped("already enrolled", "--merge")
    command("rename", gallery, "bob", "Bobby").assert_stopped('nobody is enrolled as "bob"')
    command("rename", gallery, "cat", " ").assert_stopped("blank")
    assert command("rename", gallery, "cat", "ann", "--merge").status == 0
    assert enrolled.people() == {"Robert": 1, "ann": 3}


@pytest.mark.parametrize("by", ["path", "deleted path", "copy", "id"])
def test_remove_takes_out_one_photo(by, command, enrolled, gallery, folder, put, tmp_path):
    bad = folder / "ann/1.png"
    listed = command("list", gallery, "--photos", json=True).rows
    (its_id,) = [row["id"] for row in listed if row["paths"] == [str(bad)]]
    photo = {"copy": put(tmp_path / "copy.png", 1, 1), "id": its_id}.get(by, bad)
    if by == "deleted path":
        bad.unlink()

    command("remove", gallery, "bob", "--photo", photo).assert_stopped("not among the photos")
    assert command("remove", gallery, "ann", "--photo", photo).status == 0

    assert [each.paths for each in enrolled.photos("ann")] == [[str(folder / "ann/0.png")]]


def test_remove_leaves_no_byte_of_the_person(command, enrolled, gallery, put, tmp_path):
    enrolled.enroll(put(tmp_path / "secret-place/file-4711.png", 4), "Former Name")
    enrolled.rename("Former Name", "Zebedee Quux")
    snapshot = enrolled.searcher().index().gallery
    with enrolled.store._database.transaction() as connection:
        (png,) = connection.execute("SELECT content FROM pictures WHERE face = 5").fetchone()
    blobs = png, snapshot.entries([4])[0].template, snapshot.codes[4].tobytes()
    secrets = [b"Zebedee", b"Former Name", b"secret-place", b"file-4711"]
    secrets += [blob[len(blob) // 2 :][:24] for blob in blobs]

    def traces():
        content = b"".join(path.read_bytes() for path in gallery.parent.iterdir())
        return [secret for secret in secrets if secret in content]

    assert len(traces()) >= 5
    assert command("remove", gallery, "Zebedee Quux").status == 0
    assert traces() == []


def test_with_everyone_removed_a_face_is_unknown(enrolled, picture):
    for name in enrolled.people():
        enrolled.remove(name)

    (face,) = enrolled.identify(picture(1))

    assert (face.status, face.candidates, enrolled.people()) == ("unknown", [], {})


def test_a_recognizer_without_a_file_works_on_arrays(picture):
    with Recognizer() as recognizer:
        with pytest.raises(UsageError, match="name"):
            recognizer.enroll(picture(1))
        recognizer.enroll([picture(1), np.asarray(picture(1)), picture(1, 1)], "ann")

        assert recognizer.people() == {"ann": 2}
        assert recognizer.identify(np.asarray(picture(1, 5)))[0].name == "ann"
        assert recognizer.remove("ann", picture(1, 1)).photos == 1


@pytest.mark.parametrize("name", ["enroll", "identify", "verify", "list", "rename", "remove"])
def test_each_commands_help_has_an_example(name, command, capsys):
    with pytest.raises(SystemExit):
        command(name, "--help")

    assert f"examples:\n  polarface {name} " in capsys.readouterr().out


def test_identify_imports_nothing_heavy(enrolled, gallery, folder):
    arguments = ["-X", "importtime", "-m", "polarface", "identify", gallery, folder]

    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)

    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"sklearn", "scipy", "matplotlib", "dask", "distributed", "tqdm"}


def test_every_exported_name_loads():
    assert all(getattr(polarface, name).__name__ == name for name in polarface.__all__)
