import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

from polarface import Recognizer, UsageError
from polarface.detection import photos
from polarface.enrolment import submissions
from polarface.sources import folders

pytestmark = pytest.mark.usefixtures("built_in_method")

EVERYONE = {"ann": 2, "bob": 1, "cat": 1}


@pytest.fixture
def sync(enrolled, folder):
    """Sync the enrolled folder, and return the status of each photo that was not unchanged."""

    def run(**options):
        return {
            (os.path.relpath(each.path, folder), each.status)
            for each in enrolled.enroll(folder, sync=True, **options)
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
    decoded = spy_on(monkeypatch, photos, "Photo")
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


def test_a_deleted_or_emptied_subfolder_removes_the_person(
    command, sync, enrolled, gallery, folder, put
):
    put(folder / "dan/0.png", 4)
    sync()
    shutil.rmtree(folder / "bob")
    (folder / "cat/0.png").unlink()
    assert command("enroll", gallery, folder).status == 0
    assert enrolled.people() == EVERYONE | {"dan": 1}
    before = gallery.read_bytes()

    rehearsed = command("enroll", gallery, folder, "--sync", "--dry-run")
    assert gallery.read_bytes() == before
    done = command("enroll", gallery, folder, "--sync")

    assert done.out == rehearsed.out
    assert [line.split()[1:] for line in done.out.splitlines()[1:]] == [
        ["bob", "removed"],
        ["cat", "removed"],
    ]
    assert enrolled.people() == {"ann": 2, "dan": 1}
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


@pytest.mark.parametrize("enrolled_in_between", [False, True])
def test_people_deleted_from_a_renamed_folder_are_removed(enrolled_in_between, enrolled, folder):
    moved = folder.rename(folder.with_name("moved"))
    shutil.rmtree(moved / "ann")
    if enrolled_in_between:
        enrolled.enroll(moved)

    enrolled.enroll(moved, sync=True)

    assert [each.paths for each in enrolled.photos()] == [
        [str(moved / name / "0.png")] for name in ("bob", "cat")
    ]


def test_a_deleted_folder_is_not_taken_for_one_that_got_some_of_its_photos(
    sync, enrolled, folder, put
):
    inbox = folder.with_name("inbox")
    put(inbox / "dan/0.png", 4)
    put(inbox / "eve/0.png", 5)
    enrolled.enroll(inbox)
    (inbox / "dan").rename(folder / "dan")
    shutil.rmtree(inbox)

    assert sync() == set()
    assert enrolled.people() == EVERYONE | {"dan": 1, "eve": 1}


def only_a_cover_picture(folder):
    shutil.rmtree(folder)
    folder.mkdir()
    Image.linear_gradient("L").save(folder / "folder.jpg")
    return [folder]


def half_copied(folder):
    for path in folder.glob("[bc]*/*"):
        path.unlink()
    return [folder]


def renamed_and_half_copied(folder):
    return [half_copied(folder)[0].rename(folder.with_name("moved"))]


def all_moved_a_level_down(folder):
    folder.rename(folder.with_name("2024"))
    folder.mkdir()
    folder.with_name("2024").rename(folder / "2024")
    return [folder]


@pytest.mark.parametrize(
    ("slip", "words", "forced"),
    [
        (only_a_cover_picture, "3 of the 3 people", {}),
        (half_copied, '2 of the 3 people enrolled from it ("bob", "cat")', {"ann": 2}),
        (renamed_and_half_copied, "2 of the 3 people", {"ann": 2}),
        (all_moved_a_level_down, "remove or merge", {"2024": 4}),
        (
            lambda folder: [folder / "ann"],
            '"ann" to "0", "1"',
            {"0": 1, "1": 1, "bob": 1, "cat": 1},
        ),
        (lambda folder: [folder, "--name", "X"], "without --name", {"X": 4}),
        (lambda folder: [folder.parent], "another rule", {"photos": 4}),
    ],
)
def test_a_sync_that_looks_like_a_slip_changes_nothing_unless_forced(
    slip, words, forced, command, enrolled, gallery, folder
):
    arguments = ("enroll", gallery, *slip(folder), "--sync")
    before = gallery.read_bytes()

    command(*arguments).assert_stopped(words, "--force")
    command(*arguments, "--force", "--dry-run")
    assert gallery.read_bytes() == before

    command(*arguments, "--force")
    assert enrolled.people() == forced


def test_a_copy_that_lacks_most_photos_is_a_slip_though_it_has_half_the_people(
    command, recognizer, gallery, tmp_path, put
):
    photos = [
        put(tmp_path / f"p/{n}/{seed}.png", n, seed) for n in (1, 2, 3, 4) for seed in range(4)
    ]
    recognizer.enroll(tmp_path / "p")
    for path in set(photos) - {photos[0], photos[4]}:
        path.unlink()
    for seed in range(8):  # someone else's new photos make up for nothing
        put(tmp_path / f"p/5/{seed}.png", 5, seed)
    before = gallery.read_bytes()

    command("enroll", gallery, tmp_path / "p", "--sync").assert_stopped("14 of the 16 photos")
    assert gallery.read_bytes() == before

    command("enroll", gallery, tmp_path / "p", "--sync", "--force")
    assert recognizer.people() == {"1": 1, "2": 1, "5": 8}


def test_giving_everyone_new_photos_is_no_slip(sync, enrolled, folder, put):
    for path in list(folder.glob("*/*")):
        person = 1 + list(EVERYONE).index(path.parent.name)
        put(path.with_stem(f"new {path.stem}"), person, int(path.stem) + 2)
        path.unlink()

    assert sorted(status for _, status in sync()) == ["enrolled"] * 4 + ["removed"] * 4
    assert enrolled.people() == EVERYONE


def test_a_folder_that_was_enrolled_by_name_is_synced_by_that_name(recognizer, folder):
    recognizer.enroll(folder / "ann", "Ann Lee")
    for other in None, "Bob":
        with pytest.raises(UsageError, match="with `name`"):
            recognizer.enroll(folder / "ann", other, sync=True)
    (folder / "ann/1.png").unlink()

    recognizer.enroll(folder / "ann", "Ann Lee", sync=True)

    assert recognizer.people() == {"Ann Lee": 1}


def test_people_moved_to_a_recycle_bin_are_removed(sync, enrolled, folder):
    (folder / "#recycle").mkdir()
    (folder / "bob").rename(folder / "#recycle/bob")

    assert sync() == {("bob/0.png", "removed")}
    assert enrolled.people() == {"ann": 2, "cat": 1}


def test_a_recycle_bin_that_an_earlier_version_enrolled_is_removed(sync, folder, put, monkeypatch):
    put(folder / "#recycle/dan/0.png", 4)
    with monkeypatch.context() as earlier:
        earlier.setattr(folders, "is_system_folder", lambda name: False)
        assert sync() == {("#recycle/dan/0.png", "enrolled")}

    assert sync() == {("#recycle/dan/0.png", "removed")}


@pytest.mark.parametrize("new_photo", [False, True])
def test_a_renamed_person_whose_files_changed_is_no_conflict(
    new_photo, sync, enrolled, folder, picture
):
    shutil.rmtree(folder / "bob")
    (folder / "robert").mkdir()
    picture(2, int(new_photo)).save(folder / "robert/0.bmp")

    assert "conflict" not in {status for _, status in sync()}
    assert enrolled.people() == {"ann": 2, "cat": 1, "robert": 1}


def test_nobody_is_removed_because_the_folder_is_empty_or_gone(sync, enrolled, folder):
    for path in folder.glob("*/*"):
        path.unlink()
    with pytest.raises(UsageError, match="no photos"):
        sync()

    (folder / "junk.jpg").touch()
    with pytest.raises(UsageError, match="3 of the 3 people"):
        sync()

    shutil.rmtree(folder)
    with pytest.raises(UsageError, match="no such folder"):
        sync()
    assert enrolled.people() == EVERYONE


@pytest.mark.parametrize(
    ("file", "content", "status"),
    [
        ("0.png", "half", "unreadable"),
        ("0.png", "wall", "no_face"),
        ("new.png", "half", "unreadable"),
        ("new.png", "wall", "no_face"),
        ("0.png", "ann", "conflict"),
        (".0.png.icloud", "half", "unreadable"),
    ],
)
def test_a_person_stays_whose_only_photo_is_replaced_by_a_bad_one(
    file, content, status, enrolled, folder, put
):
    whole = (folder / "bob/0.png").read_bytes()
    (folder / "bob/0.png").unlink()
    if content == "half":
        (folder / "bob" / file).write_bytes(whole[: len(whole) // 2])
    else:
        put(folder / "bob" / file, {"wall": None, "ann": 1}[content])

    for _ in range(2):
        (refused,) = (each for each in enrolled.enroll(folder, sync=True) if each.refused)
        assert (refused.status, enrolled.people()) == (status, EVERYONE)
        assert 'photo of "bob" that was enrolled earlier stays' in refused.message


def test_a_person_with_other_photos_loses_one_to_a_wall_but_not_to_a_broken_file(sync, folder, put):
    (folder / "ann/1.png").write_bytes(b"half a download")
    assert sync() == {("ann/1.png", "unreadable")}

    put(folder / "ann/1.png", None)

    assert sync() == {("ann/1.png", "no_face"), ("ann/1.png", "removed")}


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


def test_half_copied_files_do_not_count_as_replacements(sync, enrolled, folder, put):
    for seed in range(2, 7):
        put(folder / f"ann/{seed}.png", 1, seed)
    sync()
    for seed in range(1, 7):
        photo = folder / f"ann/{seed}.png"
        photo.with_stem(f"copy {seed}").write_bytes(photo.read_bytes()[:200])
        photo.unlink()

    with pytest.raises(UsageError, match="remove 6 of the 9 photos"):
        sync()
    assert enrolled.people() == EVERYONE | {"ann": 7}
