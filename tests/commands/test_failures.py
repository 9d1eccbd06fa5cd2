"""Whatever stops a command, it ends in one clear line and the right exit status."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("built_in_method")

READERS = [
    ("identify", "{photo}"),
    ("list",),
    ("rename", "ann", "anne"),
    ("move", "ann", "{photo}", "bob"),
    ("remove", "ann"),
]


@pytest.fixture(params=READERS, ids=lambda arguments: arguments[0])
def use(request, command, folder):
    """Run each command that needs an existing gallery."""
    name, *rest = (each.format(photo=folder / "ann/0.png") for each in request.param)
    return lambda gallery: command(name, gallery, *rest)


def start(*arguments, **options):
    code = [sys.executable, "-m", "polarface", *arguments]
    return subprocess.Popen(code, stderr=subprocess.PIPE, text=True, **options)


def assert_ends(process, status, words):
    _, err = process.communicate()
    assert (process.returncode, err.count("\n")) == (status, 1), err
    assert words in err


def test_a_mistyped_gallery_creates_nothing(use, gallery):
    use(gallery).assert_stopped(gallery, "no such gallery")

    assert list(gallery.parent.iterdir()) == []


def test_a_photo_or_folder_is_not_a_gallery(use, command, folder):
    photo = folder / "bob/0.png"
    before = photo.read_bytes()

    for path in (photo, folder):
        use(path).assert_stopped(path, "not a polarface gallery")
        command("enroll", path, folder).assert_stopped(path, "not a polarface gallery")

    assert photo.read_bytes() == before


def test_a_damaged_or_newer_gallery_says_so(use, enrolled, gallery):
    whole = gallery.read_bytes()

    gallery.write_bytes(whole[: len(whole) // 2])
    use(gallery).assert_stopped(gallery, "damaged")

    gallery.write_bytes(whole[:60] + (3).to_bytes(4) + whole[64:])  # SQLite's user_version
    use(gallery).assert_stopped(gallery, "newer polarface")


def test_list_check_finds_damage_that_no_search_has_met(command, enrolled, gallery):
    assert command("list", gallery, "--check").status == 0
    content = bytearray(gallery.read_bytes())
    content[content.index(b"IDAT") + 20] ^= 1
    gallery.write_bytes(content)

    command("list", gallery, "--check").assert_stopped("damaged")


def test_wrong_paths(command, gallery, folder, tmp_path):
    command("enroll", gallery, tmp_path / "typo").assert_stopped("typo", "no such file")
    command("enroll", gallery, gallery.parent).assert_stopped("no photos")
    command("enroll", tmp_path / "typo/gallery", folder).assert_stopped("typo", "cannot make")
    assert list(gallery.parent.iterdir()) == []

    partly = command("enroll", gallery, tmp_path / "typo.jpg", folder, json=True)
    assert (partly.status, partly.column("status")) == (1, ["unreadable"] + ["enrolled"] * 4)
    command("identify", gallery, tmp_path / "typo.jpg").assert_stopped("typo.jpg", "no such file")


def test_senseless_options(command, enrolled, gallery, folder):
    for option, value, words in (
        ("--false-accept", 5, "between 0 and 1"),
        ("--false-accept", "nan", "between 0 and 1"),
        ("--top", 0, "at least 1"),
        ("--workers", 0, "at least 1"),
        ("--method", "magic", "elastic"),
    ):
        command("identify", gallery, folder, option, value).assert_stopped(words)
    command("enroll", gallery, folder, "--name", "").assert_stopped("blank")
    command("enroll", gallery, folder, "--face", 0).assert_stopped("--face counts from 1")
    command("enroll", gallery, folder, "--face", 1, "--sync").assert_stopped("--face", "--sync")


def test_a_read_only_folder_can_be_searched_but_not_changed(
    command, enrolled, gallery, put, open_folder, unprivileged
):
    photo = put(open_folder / "dan.png", 4)
    copy = Path(shutil.copy(gallery, open_folder))
    command("identify", copy, photo)  # loads what the interpreter's own folders may hide later
    copy.chmod(0o666)
    open_folder.chmod(0o555)

    with unprivileged():
        assert command("identify", copy, photo, json=True).column("status") == ["unknown"]
        command("enroll", copy, photo).assert_stopped(copy, "permissions")
        command("remove", copy, "ann").assert_stopped(copy, "permissions")
        command("enroll", open_folder / "new", photo).assert_stopped("new", "Permission denied")

    assert copy.read_bytes() == gallery.read_bytes()


def test_a_full_disk_loses_nothing(enrolled, gallery, put, tmp_path):
    before, room = enrolled.photos(), gallery.stat().st_size

    process = start(
        *("enroll", gallery, put(tmp_path / "dan.png", 4), "--method", "elastic"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )

    assert_ends(process, 2, "full")
    enrolled.check()
    assert enrolled.photos() == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk(enrolled, gallery):
    with Path("/dev/full").open("w") as full:
        assert_ends(start("list", gallery, stdout=full), 2, "No space left")


def test_a_closed_pipe(enrolled, gallery, folder):
    reader, writer = os.pipe()
    os.close(reader)
    process = start("identify", gallery, folder, "--format", "json", stdout=writer)
    os.close(writer)

    assert_ends(process, 141, "output was closed")


def test_ctrl_c(enrolled, gallery, folder):
    process = start(
        *("identify", gallery, *[folder] * 500, "--format", "json"),
        stdout=subprocess.PIPE,
        # A background job's children ignore the signal, unless they are told not to.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    process.stdout.readline()

    process.send_signal(signal.SIGINT)

    assert_ends(process, 130, "interrupted")
