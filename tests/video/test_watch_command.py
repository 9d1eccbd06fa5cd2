import csv
import json
import stat
from fractions import Fraction

import av
import numpy as np
import pytest

from polarface.cli import main
from polarface.sources.connection import label_of_address


@pytest.fixture
def watch(staff, capsys):
    def run(*arguments, form="json"):
        status = main(
            ["watch", str(staff), *map(str, arguments), "--method=elastic", "--format", form]
        )
        out, err = capsys.readouterr()
        return status, list(map(json.loads, out.splitlines())) if form == "json" else out, err

    return run


@pytest.fixture
def frames(scene):
    """Ann for 0.8 s, and then a stranger."""
    return [scene((person, 10 * x)) for person in (1, 7) for x in range(4)]


def spans(rows):
    return [(row["name"], row["start"], row["end"]) for row in rows]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a:b.mov", "a.gif"])
def test_a_file_gives_its_visits_and_nothing_is_kept(watch, film, frames, tmp_path, name):
    video = film(name, frames, codec="gif" if name.endswith("gif") else "mpeg4")
    before = set(tmp_path.rglob("*"))
    status, rows, err = watch(video)
    assert (status, spans(rows), err) == (0, [("ann", 0, 0.6), (None, 0.8, 1.4)], "")
    assert set(tmp_path.rglob("*")) == before


def test_the_table_and_csv_hold_the_same_visits(watch, film, frames):
    video = film("a.mp4", frames)
    table = [line.split() for line in watch(video, form="table")[1].splitlines()]
    rows = list(csv.DictReader(watch(video, form="csv")[1].splitlines()))
    assert [line[-1] for line in table] == ["name", "ann", "-"]
    assert [row["status"] for row in rows] == [line[2] for line in table[1:]]


def test_times_are_the_files_own(watch, film, frames):
    video = film("a.mkv", frames, times=[10, 10.2, 11, 12, 30, 30.2, 30.4, 32])
    assert spans(watch(video)[1]) == [("ann", 0, 2), (None, 20, 22)]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phones_rotation_is_obeyed(watch, film, frames, turns):
    stored = [np.rot90(frame, -turns) for frame in frames[:3]]
    video = film("a.mp4", stored, prepare=lambda stream: stream.set_display_rotation(90 * turns))
    assert spans(watch(video)[1]) == [("ann", 0, 0.4)]


def test_tags_that_are_not_utf_8_do_no_harm(watch, film, frames):
    video = film("a.avi", frames[:3], prepare=lambda stream: stream.metadata.update(title="Tuer"))
    assert b"Tuer" in video.read_bytes()
    video.write_bytes(video.read_bytes().replace(b"Tuer", "Türe".encode("latin-1")))
    assert spans(watch(video)[1]) == [("ann", 0, 0.4)]


def test_pixels_that_are_not_square_are_stretched(watch, film, frames):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    video = film("a.mp4", [frame[:, ::2] for frame in frames[:3]], prepare=widen)
    assert spans(watch(video)[1]) == [("ann", 0, 0.4)]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.gif"])
def test_a_truncated_file_is_an_error_after_the_visits_so_far(watch, film, scene, name):
    rng, codec = np.random.default_rng(0), "gif" if name.endswith("gif") else "mpeg4"
    noisy = [scene((1, 0)) ^ rng.integers(0, 4, (240, 480), np.uint8) for _ in range(16)]
    index_first = {"movflags": "faststart"} if name.endswith("mp4") else {}
    video = film(name, noisy, codec=codec, **index_first)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    status, rows, err = watch(video)
    assert (status, rows[0]["name"], len(err.splitlines())) == (2, "ann", 1)
    assert f"{name}: the video is" in err
    assert "truncated" in err


def test_what_is_no_video_is_one_line(watch, film, frames, put, staff, tmp_path):
    film("real.mkv", frames)
    contents = {"notes.txt": "a line\n" * 999, "empty.mp4": ""}
    contents["playlist.mp4"] = "ffconcat version 1.0\nfile real.mkv\n"
    for name, text in contents.items():
        (tmp_path / name).write_text(text)
    photo = put(tmp_path / "photo.png", 1)
    for path in *(tmp_path / name for name in [*contents, "absent.mp4"]), photo, tmp_path, staff:
        status, rows, err = watch(path)
        assert (status, rows, len(err.splitlines())) == (2, [], 1)
        assert str(path) in err


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm", ".gif"])
def test_the_annotated_video_has_every_frame_with_its_box(watch, film, frames, tmp_path, suffix):
    out = tmp_path / f"named{suffix}"
    assert watch(film("a.mp4", frames), "--annotate", out)[0] == 0
    with av.open(out) as video:
        written = list(video.decode(video=0))
    assert [frame.time for frame in written] == pytest.approx(np.arange(8) / 5, abs=0.01)
    red, green, _ = np.stack([f.to_ndarray(format="rgb24") for f in written]).astype(int).T
    assert list((green - red > 110).any(axis=(0, 1))) == [True] * 4 + [False] * 4
    assert stat.S_IMODE(out.stat().st_mode) == 0o600


def test_annotating_never_overwrites_the_source_or_the_gallery(watch, film, frames, staff):
    video, link = film("a.mp4", frames), staff.with_name("link.mp4")
    link.symlink_to(staff)
    before = video.read_bytes(), staff.read_bytes()
    for target in video, link:
        assert watch(video, "--annotate", target, "--overwrite")[0] == 2
    assert (video.read_bytes(), staff.read_bytes()) == before


def test_annotating_replaces_another_video_only_when_told(watch, film, frames):
    door1, door2 = film("door1.mp4", frames[:4]), film("door2.mp4", frames)
    before = door1.read_bytes()
    status, rows, err = watch("--annotate", door1, door2)  # as a shell expands door*.mp4
    assert (status, rows, len(err.splitlines()), door1.read_bytes()) == (2, [], 1, before)
    assert watch("--annotate", door1, door2, "--overwrite")[0] == 0
    assert door1.read_bytes() != before


def test_an_unknowns_picture_is_private_and_enrols(watch, film, frames, door, tmp_path):
    video, folder = film("a.mp4", frames), tmp_path / "new" / "unknowns"
    first, second = (watch(video, "--unknowns", folder)[1] for _ in range(2))
    assert first[0]["picture"] is None
    assert {str(path) for path in folder.iterdir()} == {first[1]["picture"], second[1]["picture"]}
    assert [path.stat().st_mode & 0o777 for path in (folder, *folder.iterdir())] == [
        *(0o700, 0o600, 0o600)
    ]
    door.enroll(first[1]["picture"], "cat")
    assert [row["name"] for row in watch(video)[1]] == ["ann", "cat"]


@pytest.mark.parametrize(
    ("address", "label"),
    [
        ("rtsp://admin:secret@door:554/main", "rtsp://door:554"),
        ("rtsp://admin:se@cret@[::1]/", "rtsp://[::1]"),
        ("http://door/video?user=admin&pwd=secret", "http://door"),
        ("rtsp://door/user=admin_password=secret_channel=1", "rtsp://door"),
        ("rtsp://admin:12/secret@door/", "the address"),
        ("http://door/?pwd=se@cret", "the address"),
        ("admin:secret@door/main", "the address"),
    ],
)
def test_an_address_is_shown_without_its_password(address, label):
    assert label_of_address(address) == label
