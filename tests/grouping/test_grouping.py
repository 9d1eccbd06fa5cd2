import json
import stat
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from polarface import Recognizer, UsageError, detect
from polarface.cli import main
from polarface.grouping import linkage
from polarface.methods.calibration import Calibration
from polarface.methods.embedding import EmbeddingMatcher
from polarface.search.pairs import Comparable


@pytest.fixture
def archive(tmp_path, put, picture):
    """Person 1 shows three times, 2 twice and 3 once. 1 and 2 share a photo."""
    for name, person, seed in (
        ("a", 3, 0),
        ("b", 2, 1),
        ("c", 1, 1),
        ("x/c", 1, 2),
        ("room", None, 0),
    ):
        put(tmp_path / "archive" / f"{name}.png", person, seed)
    Image.fromarray(np.hstack([picture(1), picture(2)])).save(tmp_path / "archive/pair.png")
    return tmp_path / "archive"


@pytest.fixture
def group(capsys):
    def run(*arguments):
        status = main(["group", *map(str, arguments), "--format=json"])
        out, err = capsys.readouterr()
        return status, list(map(json.loads, out.splitlines())), err

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("models", ["pretrained", "without_models"])
def test_groups_come_largest_first_and_the_folder_enrols(group, archive, tmp_path, request, models):
    request.getfixturevalue(models)
    before, out = contents(archive), tmp_path / "people"
    status, rows, err = group(archive, "--out", out)
    assert (status, len(err.splitlines())) == (0, 1 + (models == "without_models"))
    assert [(row["group"], row["path"][len(str(archive)) + 1 : -4]) for row in rows] == [
        *((1, "c"), (1, "pair"), (1, "x/c"), (2, "b"), (2, "pair"), (3, "a"))
    ]
    assert contents(archive) == before
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o77 for path in [out, *out.rglob("*")])
    assert (out / "contact-sheet.html").read_text().count("<img") == 6

    (out / "group-001").rename(out / "ann")
    recognizer = Recognizer(method="elastic")
    assert {each.status for each in recognizer.enroll(out)} == {"enrolled"}
    assert recognizer.people() == {"ann": 3, "group-002": 2, "group-003": 1}
    assert recognizer.identify(archive / "c.png")[0].name == "ann"


def test_a_known_persons_name_stays_text_in_the_folder(group, archive, tmp_path, picture):
    with Recognizer(tmp_path / "g", method="elastic") as recognizer:
        recognizer.enroll(picture(2, 3), "../<b>&")
    options = "--gallery", tmp_path / "g", "--out", tmp_path / "out", "--method=elastic"
    _, rows, _ = group(archive, *options)
    assert [row["name"] for row in rows] == [None] * 3 + ["../<b>&"] * 2 + [None]
    assert len(list((tmp_path / "out/_..__b_&").iterdir())) == 2
    assert "_..__b_&amp;" in (tmp_path / "out/contact-sheet.html").read_text()


def test_a_folder_in_use_or_a_missing_gallery_is_refused(group, archive, tmp_path):
    before = contents(tmp_path)
    for option, path in ("--out", archive), ("--out", archive / "a.png"), ("--gallery", "absent"):
        status, rows, err = group(archive, option, path, "--method=elastic")
        assert (status, rows, len(err.splitlines())) == (2, [], 1)
    assert contents(tmp_path) == before


def test_a_bad_file_is_reported_and_the_rest_are_grouped(group, archive):
    (archive / "broken.jpg").write_bytes(b"")
    status, rows, err = group(archive, "--method=elastic")
    assert (status, len(rows)) == (1, 6)
    assert "broken.jpg" in err
    results = Recognizer(method="elastic").group(archive)
    assert [each.status for each in results[6:]] == ["unreadable", "no_face"]


def test_found_faces_come_back_by_their_index(picture):
    people = [2, 1, 1]
    faces = [
        replace(detect(picture(person, seed), method="elastic")[0], path=str(seed))
        for seed, person in enumerate(people)
    ]
    rows = Recognizer(method="elastic").group_faces(faces)
    assert [(row.group, row.index) for row in rows] == [(1, 1), (1, 2), (2, 0)]
    assert Recognizer(method="elastic").group_faces([]) == []
    with pytest.raises(UsageError, match="fused or elastic"):
        Recognizer(method="pca").group_faces(faces)


@pytest.fixture(scope="module")
def made_up():
    """Faces whose score is the cosine of the given vectors."""
    matcher = EmbeddingMatcher("cosine", "1", embed=None, size=128)
    matcher.calibration = Cosine()

    def face(vector):
        padded = np.pad(np.float32(vector), (0, 128 - len(vector)))
        return Comparable.of(matcher, padded / np.linalg.norm(padded))

    return lambda vectors: list(map(face, vectors))


class Cosine(Calibration):
    def scores(self, evidence):
        return evidence.raw

    def threshold(self, false_accept, people):
        return 0.42 + 0.1 * np.log10(0.01 / false_accept)


@pytest.mark.parametrize(("cosine", "together"), [(0.6, [[0], [1]]), (0.95, [[0, 1]])])
def test_two_faces_of_one_photo_need_strong_evidence(made_up, cosine, together):
    faces = made_up([(1, 0), (cosine, (1 - cosine**2) ** 0.5)])
    assert linkage.link(faces, "ab") == [[0, 1]]
    assert linkage.link(faces, "aa") == together


def test_one_face_like_two_people_does_not_join_them(made_up):
    faces = made_up([(1, 0)] * 5 + [(0, 1)] * 5 + [(1, 0.9)])
    assert linkage.link(faces, range(11)) == [[0, 1, 2, 3, 4, 10], [5, 6, 7, 8, 9]]


def test_two_long_bursts_of_one_person_are_joined(made_up):
    assert len(linkage.link(made_up([(1, 0)] * 40 + [(1, 1)] * 40), range(80))) == 1


@pytest.mark.parametrize("exact_up_to", [0, 3000])
@given(people=st.lists(st.integers(0, 5), min_size=1, max_size=30))
def test_distinct_people_are_recovered_in_any_order(made_up, exact_up_to, people):
    noise = np.random.default_rng(0).normal(0, 0.04, (len(people), 128))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(linkage, "_EXACT_UP_TO", exact_up_to)
        groups = linkage.link(made_up(np.eye(128)[people] + noise), range(len(people)))
    expected = [[at for at, each in enumerate(people) if each == person] for person in set(people)]
    assert sorted(groups) == sorted(expected)


@pytest.mark.usefixtures("pretrained")
def test_faces_from_a_real_group_photo_enrol_one_each(group, shared, tmp_path):
    _, rows, _ = group(shared / "data/groups/2008_002079.jpg", "--out", tmp_path / "out")
    assert len({row["group"] for row in rows}) == len(rows) >= 5
    assert [each.status for each in Recognizer().enroll(tmp_path / "out")] == ["enrolled"] * len(
        rows
    )
