import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

from polarface import Recognizer, UsageError
from polarface.recognizer import detection, submissions

EVERYONE = {"ann": 2, "bob": 1, "cat": 1}


@pytest.fixture
def sync(enrolled, folder):
    """Sync the enrolled folder, and return the status of each photo that was not unchanged."""

    def run():
        return {
            (os.path.relpath(each.path, folder), each.status)
            for each in enrolled.enroll(folder, sync=True)
            if each.status != "unchanged"
        }

    return run


def spy_on(monkeypatch, module, name):
    seen, real = [], getattr(module, name)

    def spy(source, **options):
        seen.append(Path(source).name)
        return real(source, **options)

    monkeypatch.setattr(module, name, spy)
    return seen


def test_only_changed_files_are_read_and_only_new_content_is_decoded(
    sync, folder, put, monkeypatch
):
    read = spy_on(monkeypatch, submissions, "digest_of")
    decoded = spy_on(monkeypatch, detection, "Photo")
    (folder / "ann/1.png").rename(folder / "ann/renamed.png")
    put(folder / "bob/new.png", 2, 1)

    assert sync() == {("bob/new.png", "enrolled")}
    assert sync() == set()
    assert (read, decoded) == (["renamed.png", "new.png"], ["new.png"])


def test_a_replaced_photo_is_noticed_even_with_its_size_and_time(sync, enrolled, folder, picture):
    path = folder / "dan.bmp"
    picture(4).save(path)
    sync()
    before = path.stat()
    picture(5).save(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert sync() == {("dan.bmp", "enrolled"), ("dan.bmp", "removed")}
    assert [face.name for face in enrolled.identify([picture(4), picture(5)])] == [None, "dan"]


def test_a_deleted_or_emptied_subfolder_removes_the_person(command, enrolled, gallery, folder):
    shutil.rmtree(folder / "bob")
    (folder / "cat/0.png").unlink()
    assert command("enroll", gallery, folder).status == 0
    assert enrolled.people() == EVERYONE
    before = gallery.read_bytes()

    rehearsed = command("enroll", gallery, folder, "--sync", "--dry-run")
    assert gallery.read_bytes() == before
    done = command("enroll", gallery, folder, "--sync")

    assert done.out == rehearsed.out
    assert [line.split()[1:] for line in done.out.splitlines()[1:]] == [
        ["bob", "removed"],
        ["cat", "removed"],
    ]
    assert enrolled.people() == {"ann": 2}
    assert b"bob/0.png" not in gallery.read_bytes()


def test_a_dry_run_makes_no_gallery(command, gallery, folder):
    run = command("enroll", gallery, folder, "--sync", "--dry-run", json=True)

    assert run.column("status") == ["enrolled"] * 4
    assert list(gallery.parent.iterdir()) == []


def test_photos_follow_their_subfolders(sync, enrolled, folder):
    (folder / "bob").rename(folder / "robert")
    (folder / "ann/1.png").rename(folder / "cat/1.png")

    assert sync() == {("robert/0.png", "moved"), ("cat/1.png", "moved")}
    assert enrolled.people() == {"ann": 1, "cat": 2, "robert": 1}


def test_photos_from_elsewhere_are_left_alone(sync, enrolled, folder, put, picture):
    enrolled.enroll(put(folder.with_name("photos2") / "dan.png", 4))
    enrolled.enroll(put(folder / ".private/eve.png", 5))
    enrolled.enroll(picture(1, 2), "ann")
    enrolled.enroll(put(folder.with_name("copy.png"), 2), "bob")  # the folder's photo, too
    shutil.rmtree(folder / "ann")
    shutil.rmtree(folder / "bob")

    assert sync() == {("ann/0.png", "removed"), ("ann/1.png", "removed")}
    assert enrolled.people() == {"ann": 1, "bob": 1, "cat": 1, "dan": 1, "eve": 1}


def test_a_folder_is_followed_after_it_has_moved(enrolled, folder):
    moved = folder.rename(folder.with_name("moved"))
    enrolled.enroll(moved, sync=True)
    shutil.rmtree(moved / "ann")

    enrolled.enroll(moved, sync=True)

    assert enrolled.people() == {"bob": 1, "cat": 1}


def test_nobody_is_removed_because_the_folder_is_empty_or_gone(sync, enrolled, folder):
    for path in folder.glob("*/*"):
        path.unlink()
    with pytest.raises(UsageError, match="no photos"):
        sync()

    (folder / "junk.jpg").touch()
    assert sync() == {("junk.jpg", "unreadable")}

    shutil.rmtree(folder)
    with pytest.raises(UsageError, match="no such folder"):
        sync()
    assert enrolled.people() == EVERYONE


def test_a_photo_that_breaks_keeps_its_face_but_one_replaced_by_a_wall_does_not(
    sync, enrolled, folder
):
    (folder / "bob/0.png").write_bytes(b"half a download")
    Image.linear_gradient("L").save(folder / "cat/0.png")

    assert sync() == {
        ("bob/0.png", "unreadable"),
        ("cat/0.png", "no_face"),
        ("cat/0.png", "removed"),
    }
    assert enrolled.people() == {"ann": 2, "bob": 1}


def test_nobody_is_removed_because_a_folder_is_unreadable(
    enrolled, folder, open_folder, unprivileged
):
    photos = Path(shutil.copytree(folder, open_folder / "photos"))
    with unprivileged(), Recognizer(open_folder / "gallery", workers=1) as recognizer:
        recognizer.enroll(photos)

    (photos / "bob").chmod(0)
    with unprivileged():
        assert "Permission denied" in recognizer.enroll(photos, sync=True)[2].message
    photos.chmod(0)
    with unprivileged(), pytest.raises(UsageError, match="Permission denied"):
        recognizer.enroll(photos, sync=True)

    assert recognizer.people() == EVERYONE


def test_remove_and_rename_say_when_a_sync_would_undo_them(command, sync, gallery, folder):
    for edit in (("remove", gallery, "ann"), ("rename", gallery, "bob", "robert")):
        assert f"{folder}: a later `enroll --sync`" in command(*edit).err
    assert {status for _, status in sync()} == {"enrolled", "moved"}

    command("rename", gallery, "bob", "robert")
    shutil.rmtree(folder / "cat")
    for edit in (("remove", gallery, "cat"), ("rename", gallery, "robert", "bob")):
        assert "--sync" not in command(*edit).err
