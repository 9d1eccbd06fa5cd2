"""Scanning, finding and tagging, as a family would."""

import os
import pickle
import shutil
import stat
import subprocess
import sys
from datetime import date
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from polarface import Recognizer, UsageError
from polarface.methods.elastic import ElasticMatcher
from polarface.search import describer
from polarface.sightings import teaching
from polarface.sightings.archive import recording

pytestmark = pytest.mark.usefixtures("built_in_method")


@pytest.fixture
def album(tmp_path, put, picture):
    """Person 1 has three photos and person 2 has two, and one of those shows both."""
    root = tmp_path / "album"
    for name, person, seed in ("a/1.png", 1, 1), ("a/2.png", 1, 2), ("b/3.png", 2, 1):
        put(root / name, person, seed)
    both = Image.new("L", (640, 240))
    for place, person in enumerate((1, 2)):
        both.paste(picture(person, 3), (320 * place, 0))
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2019:07:04 15:30:00"
    both.save(root / "both.jpg", quality=95, exif=exif)
    return root


@pytest.fixture
def scanned(recognizer, album):
    recognizer.scan(album)
    return recognizer


@pytest.fixture
def decoded(monkeypatch):
    """The names of the photos in which faces are sought."""
    names, detect = [], describer.detect_photo

    def noting(photo, settings):
        names.append(Path(photo.label).name)
        return detect(photo, settings)

    monkeypatch.setattr(describer, "detect_photo", noting)
    return names


def id_in(recognizer, file):
    (id,) = [each.id for each in recognizer.find() if each.path.endswith(file)]
    return id


def named(recognizer, *names, **query):
    found = recognizer.find(*names, **query)
    return sorted(((Path(x.path).name, x.name, x.confirmed) for x in found), key=str)


def test_the_four_commands(command, gallery, album):
    assert "Read 4 photos with 5 faces." in command("scan", gallery, album).err
    unknown = command("find", gallery, "--unknown", json=True)
    assert unknown.column("group") == [1, 1, 1, 2, 2]

    for id, name in (unknown.rows[0]["id"], "=Ann"), (unknown.rows[3]["id"], "Bob"):
        assert command("tag", gallery, id, "--name", name).status == 0

    assert command("find", gallery, "=Ann", json=True).column("confirmed") == [True, False, False]
    together = command("find", gallery, "--since", 2019, "=Ann", "Bob", json=True).rows
    assert [(row["path"], row["time"], row["camera"]) for row in together] == 2 * [
        (str(album / "both.jpg"), "2019-07-04T15:30:00", None)
    ]
    assert ",'=Ann," in command("find", gallery, "--format", "csv").out
    assert command("export", gallery, "--dry-run", json=True).column("names") == [["=Ann", "Bob"]]
    assert not list(album.rglob("*.xmp"))
    assert "Wrote 1 sidecar." in command("export", gallery).err
    removed = command("remove", gallery, "Bob").err
    assert "and 2 sightings" in removed
    assert "still name them" in removed
    assert sorted(path.name for path in gallery.parent.iterdir()) == [
        "people.gallery",
        "people.gallery.sightings",
    ]
    assert stat.S_IMODE(Path(f"{gallery}.sightings").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["find", "Nobody"], "nobody is enrolled"),
        (["find", "--since", "May"], "--since: 'May' is no date"),
        (["find", "--until", "2019-13"], "--until"),
        (["tag", "1", "99", "--name", "Ann"], "no sighting has the id 99"),
        (["tag", "x", "--ignore"], "no sighting has the id x"),
        (["tag", "1", "--name", " "], "blank"),
        (["scan", "/no/such/disk"], "mounted"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(command, scanned, gallery, arguments, words):
    before = Path(f"{gallery}.sightings").read_bytes()

    command(arguments[0], gallery, *arguments[1:]).assert_stopped(words)

    assert Path(f"{gallery}.sightings").read_bytes() == before


def test_a_gallery_that_was_never_scanned_gets_no_store(command, enrolled, gallery):
    assert "nothing has been scanned" in command("find", gallery, "ann").err
    for arguments in ("export",), ("tag", 1, "--ignore"):
        command(arguments[0], gallery, *arguments[1:]).assert_stopped("`scan`")
    enrolled.rename("ann", "Ann")
    enrolled.remove("Ann")

    assert list(gallery.parent.iterdir()) == [gallery]


@pytest.mark.parametrize(
    ("since", "until", "faces"),
    [
        ("2019", "2019", 2),
        (None, "2019-07", 2),
        (date(2019, 7, 4), date(2019, 7, 4), 2),
        (None, "2019-07-04T15:29", 0),
        ("2019-07-05", None, 3),
    ],
)
def test_since_and_until_include_their_whole_period(scanned, since, until, faces):
    assert len(scanned.find(since=since, until=until)) == faces


def test_guesses_follow_the_gallery_without_the_photos(scanned, album, picture):
    shutil.rmtree(album)

    def names():
        return sorted(each.name or "" for each in scanned.find())

    scanned.enroll(picture(1), "Ann")
    assert names() == ["", "", "Ann", "Ann", "Ann"]
    scanned.enroll(picture(2), "Bob")
    scanned.rename("Ann", "Anna")
    assert names() == ["Anna", "Anna", "Anna", "Bob", "Bob"]
    assert scanned.people() == {"Anna": 1, "Bob": 1}  # a guess teaches nothing
    scanned.remove("Anna", picture(1))
    assert names() == ["", "", "", "Bob", "Bob"]


def test_a_tie_between_two_names_of_one_person_ends_with_their_merge(scanned, picture):
    scanned.enroll(picture(1, 1), "Ann")
    twin = picture(1, 1).point(lambda level: 0.99 * level)
    scanned.enroll(twin, "Annie", force=True)
    assert len(scanned.find("Ann")) + len(scanned.find("Annie")) < 3

    scanned.rename("Annie", "Ann", merge=True)

    assert len(scanned.find("Ann")) == 3


def test_each_undo_takes_back_one_tag_and_its_lesson(scanned, picture):
    scanned.enroll(picture(1), "Ann")
    id = id_in(scanned, "1.png")

    def state():
        faces = [(x.name, x.confirmed) for x in scanned.find() if x.id == id]
        return faces, scanned.people()

    states = [state()]
    for said in (
        {"name": "Ann"},
        {"name": "Cy"},
        {"not_name": "Cy"},
        {"not_name": "Ann"},
        {"ignore": True},
    ):
        assert scanned.tag(id, **said) == [id]
        states.append(state())
    assert scanned.tag(id, ignore=True) == []

    assert states == [
        ([("Ann", False)], {"Ann": 1}),
        ([("Ann", True)], {"Ann": 2}),
        ([("Cy", True)], {"Ann": 1, "Cy": 1}),
        ([("Ann", False)], {"Ann": 1}),
        ([(None, False)], {"Ann": 1}),
        ([], {"Ann": 1}),
    ]
    assert [each.id for each in scanned.find(ignored=True)] == [id]
    for expected in reversed(states[:-1]):
        scanned.tag(id, undo=True)
        assert state() == expected


def test_the_gallery_learns_a_bounded_and_varied_choice(recognizer, tmp_path, picture, monkeypatch):
    monkeypatch.setattr(teaching, "MOST_EXAMPLES", 3)
    picture(1, 1).save(tmp_path / "0 first.png")
    for quality in 80, 85, 90, 95:
        picture(1, 0).save(tmp_path / f"1 burst {quality}.jpg", quality=quality)
    picture(1, 2).save(tmp_path / "2 last.png")
    recognizer.scan(tmp_path)

    for each in recognizer.find():
        recognizer.tag(each.id, "Ann")

    with recognizer.sightings.reading() as contents:
        teaches = contents.faces["teaches"]
    assert recognizer.people() == {"Ann": 3}
    assert sorted(Path(x.path).name[0] for x in recognizer.find() if teaches[x.id]) == list("012")


def test_a_stranger_who_is_ticked_with_a_group_does_not_teach(scanned, picture):
    scanned.enroll(picture(2), "Bob")

    scanned.tag([id_in(scanned, each) for each in ("1.png", "2.png", "3.png")], "Ann")

    assert scanned.people() == {"Ann": 2, "Bob": 1}
    assert ("3.png", "Ann", True) in named(scanned)


def test_a_rescan_decodes_only_what_is_new_and_keeps_ids(scanned, album, put, decoded):
    scanned.tag(tagged := id_in(scanned, "1.png"), "Ann")
    other = id_in(scanned, "3.png")
    (album / "a/1.png").rename(album / "swap")
    (album / "b/3.png").rename(album / "a/1.png")
    (album / "swap").rename(album / "b/3.png")
    (album / "a/2.png").unlink()
    os.utime(album / "both.jpg")
    put(album / "new.png", 3)
    put(album / "@eaDir/thumbnail.png", 3)
    (album / "broken.jpg").write_bytes(b"half")

    result = scanned.scan(album)

    assert sorted(decoded) == ["broken.jpg", "new.png"]
    assert (result.read, result.moved, result.removed, result.unchanged) == (1, 2, 1, 1)
    assert ["broken.jpg" in each for each in result.problems] == [True]
    assert (id_in(scanned, "b/3.png"), id_in(scanned, "a/1.png")) == (tagged, other)
    assert named(scanned, "Ann") == [("3.png", "Ann", True), ("both.jpg", "Ann", False)]


def test_a_renamed_root_is_followed_with_what_was_deleted_from_it(scanned, album, decoded):
    (album / "a/2.png").unlink()

    result = scanned.scan(moved := album.rename(album.with_name("renamed")))

    assert (result.moved, result.removed, decoded) == (3, 1, [])
    assert all(Path(each.path).is_relative_to(moved) for each in scanned.find())


def test_tags_outlast_an_unmounted_disk_a_half_copy_and_a_deletion(scanned, album, tmp_path):
    scanned.tag(id := id_in(scanned, "1.png"), "Ann")
    before, away = scanned.find(), album.rename(tmp_path / "away")
    album.mkdir()
    with pytest.raises(UsageError, match="mounted"):
        scanned.scan(album)
    shutil.copy(away / "both.jpg", album)
    with pytest.raises(UsageError, match="3 of its 4 photos are gone"):
        scanned.scan(album)
    assert scanned.find() == before

    assert scanned.scan(album, force=True).removed == 3
    assert {Path(each.path).name for each in scanned.find()} == {"both.jpg"}

    shutil.copytree(away, album / "back")
    scanned.scan(album)
    assert id_in(scanned, "1.png") == id
    assert ("1.png", "Ann", True) in named(scanned)
    scanned.check()


def test_a_tag_follows_its_face_into_an_edit_and_a_copy_but_not_to_another_person(
    scanned, album, picture
):
    for file, name in ("1.png", "Ann"), ("2.png", "Ann"), ("3.png", "Bob"):
        scanned.tag(id_in(scanned, file), name)
    picture(1, 1).crop((40, 0, 320, 240)).save(album / "a/1.png")
    shutil.copy(album / "a/2.png", album / "copy.png")
    picture(5).save(album / "b/3.png")

    scanned.scan(album)

    assert [row for row in named(scanned, since="2020") if row[1]] == [
        (file, "Ann", True) for file in ("1.png", "2.png", "copy.png")
    ]


def test_a_copy_takes_over_the_lesson_of_an_original_that_is_deleted(scanned, album):
    scanned.tag(id_in(scanned, "1.png"), "Ann")
    shutil.copy(album / "a/1.png", album / "copy.png")
    scanned.scan(album)
    (album / "a/1.png").unlink()
    scanned.scan(album)
    assert scanned.people() == {"Ann": 1}

    scanned.tag(id_in(scanned, "copy.png"), undo=True)

    assert scanned.people() == {}


def test_a_scan_that_is_stopped_goes_on_where_it_was(recognizer, album, decoded, monkeypatch):
    monkeypatch.setattr(recording, "BATCH_SECONDS", 0)

    def stop_at_the_third(items, total):
        for place, item in enumerate(items):
            if place == 2:
                raise KeyboardInterrupt
            yield item

    with pytest.raises(KeyboardInterrupt):
        recognizer.scan(album, progress=stop_at_the_third)
    decoded.clear()

    assert recognizer.scan(album).unchanged == 2
    assert (decoded, len(recognizer.find())) == (["3.png", "both.jpg"], 5)


def test_two_scans_at_once_record_each_photo_once(recognizer, gallery, album):
    def overtaken(items, total):
        with Recognizer(gallery, workers=1) as other:
            other.scan(album)
        return items

    recognizer.scan(album, progress=overtaken)

    assert len(recognizer.find()) == 5


def test_tags_outlast_another_method(scanned, gallery):
    scanned.tag(id_in(scanned, "1.png"), "Ann")
    scanned.tag(id_in(scanned, "2.png"), not_name="Ann")
    newer = ElasticMatcher()
    newer.version = "newer"
    bob = id_in(scanned, "3.png")

    with Recognizer(gallery, method=newer) as other:
        other.tag(bob, "Bob")
        assert other.people() == {"Ann": 1, "Bob": 1}
        assert named(other, "Ann") == [("1.png", "Ann", True), ("both.jpg", "Ann", False)]


def test_a_sync_and_deleting_examples_erase_no_tag(scanned, folder):
    scanned.enroll(folder)
    scanned.tag(id_in(scanned, "1.png"), "ann")
    scanned.tag(id_in(scanned, "3.png"), "bob")
    (folder / "ann").rename(folder / "Anna")
    shutil.rmtree(folder / "bob")

    scanned.enroll(folder, sync=True)

    confirmed = [("1.png", "Anna", True), ("3.png", "bob", True)]
    assert [row for row in named(scanned) if row[2]] == confirmed
    assert scanned.people() == {"Anna": 3, "bob": 1, "cat": 1}
    scanned.remove_people(["Anna", "bob"], keep_people=True)
    assert [row for row in named(scanned) if row[1]] == confirmed
    assert scanned.people() == {"Anna": 0, "bob": 0, "cat": 1}


def test_moving_an_example_corrects_its_sighting(scanned):
    scanned.tag(id_in(scanned, "1.png"), "Ann")

    scanned.move("Ann", scanned.photos("Ann")[0].id, "Cy")

    assert ("1.png", "Cy", True) in named(scanned)
    assert scanned.people() == {"Cy": 1}


def test_a_gallery_from_a_backup_is_taught_again(scanned, gallery, picture):
    scanned.enroll(picture(1), "Ann")
    scanned.tag(undone := id_in(scanned, "2.png"), "Ann")
    backup = gallery.read_bytes()
    scanned.tag(undone, undo=True)
    scanned.tag(id_in(scanned, "3.png"), "Bob")
    scanned.rename("Ann", "Anna")
    scanned.tag(id_in(scanned, "1.png"), "Anna")

    gallery.write_bytes(backup)

    assert [row[:2] for row in named(scanned) if row[2]] == [("1.png", "Ann"), ("3.png", "Bob")]
    assert [len(scanned.find(name)) for name in ("Ann", "Bob")] == [3, 2]
    assert scanned.people() == {"Ann": 2, "Bob": 1}


def test_removing_a_person_leaves_no_byte_of_them(scanned, gallery, album):
    name = "Wolfeschlegelstein"
    scanned.tag(id_in(scanned, "1.png"), name)
    scanned.tag(id_in(scanned, "3.png"), not_name=name)
    ids = [each.id for each in scanned.find(name)]
    with scanned.sightings.reading() as contents:
        traces = [name.encode(), *(key.tobytes()[:6] for key in contents.examples["key"])]
        traces += [contents.pictures[id][at:][:32] for id in ids for at in (1000, 4000)]
        traces += [row[:32].tobytes() for row in contents.vectors[np.sort(ids)]]

    def left():
        content = b"".join(path.read_bytes() for path in gallery.parent.iterdir())
        return [trace for trace in traces if trace in content]

    assert len(left()) > 8
    edit = scanned.remove(name)

    assert (edit.sightings, edit.still_named, left()) == (3, [], [])
    os.utime(album / "a/1.png")
    scanned.scan(album)
    assert named(scanned) == [("3.png", None, False), ("both.jpg", None, False)]


def test_a_temporary_gallery_has_temporary_sightings(album):
    with Recognizer() as recognizer:
        assert pickle.loads(pickle.dumps(recognizer)).find() == []
        with pytest.raises(UsageError, match="not photos in memory"):
            recognizer.scan([BytesIO()])
        recognizer.scan(album)
        assert pickle.loads(pickle.dumps(recognizer)).find() == recognizer.find() != []


def test_a_cluster_scans_as_threads_do(scanned, album):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "processes": False, "protocol": "tcp", "host": "127.0.0.1"}
    with (
        distributed.LocalCluster(dashboard_address=None, **options) as cluster,
        Recognizer(scheduler=cluster.scheduler_address) as remote,
    ):
        remote.scan(album)
        assert remote.find() == scanned.find()


def test_a_rescan_and_a_listing_load_no_library_for_pictures(scanned, gallery, album):
    script = """if True:
        import sys, polarface
        recognizer = polarface.Recognizer(sys.argv[1], method="elastic")
        assert recognizer.scan(sys.argv[2]).unchanged == 4 and recognizer.find()
        print(*sys.modules)"""

    loaded = subprocess.check_output([sys.executable, "-c", script, gallery, album], text=True)

    assert not {"cv2", "lxml", "ncnn"} & set(loaded.split())
