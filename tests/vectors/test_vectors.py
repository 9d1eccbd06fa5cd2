import numpy as np
import pytest
from harness import most_by_chance
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import polarface
from polarface import (
    ModelError,
    PhotoError,
    Recognizer,
    UsageError,
    compare,
    detect,
    embed,
    threshold,
)

SIZE = 130


def unit_rows(seed, count):
    rows = np.abs(np.random.default_rng(seed).standard_normal((count, SIZE)))
    rows[:, :-2] *= np.random.default_rng(seed + 1).choice([-20, 20], (count, SIZE - 2))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def largest_faces(paths):
    return [max(detect(path), key=lambda face: face.pose.unit) for path in paths]


def test_stored_vectors_name_people_and_no_stranger(pretrained, data):
    albums = [sorted(folder.glob("*.jpg"))[:3] for folder in sorted(data.glob("caltech/*/"))[:5]]
    stored = embed(largest_faces(album[0] for album in albums[:3]))
    vectors = embed(largest_faces(path for album in albums for path in album[1:]))

    same = compare(vectors, stored.astype(np.float16)) > threshold(0.01, people=len(stored))

    assert (vectors.dtype, vectors.shape) == (np.float32, (10, SIZE))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert same.tolist() == np.eye(5, 3, dtype=bool).repeat(2, axis=0).tolist()


def test_babies_are_not_taken_for_each_other(pretrained, data):
    paths = sorted(data.glob("utkface/babies/*.jpg"))[1::8]
    vectors = embed(face for path in paths for face in detect(path)[:1] if face.sure)
    pairs = np.triu_indices(len(vectors), 1)

    passed = (compare(vectors, vectors)[pairs] > threshold()).sum()

    assert len(vectors) > 50
    assert passed <= most_by_chance(len(pairs[0]), 0.001)


@given(st.integers(0, 999), st.integers(0, 5), st.integers(0, 5))
def test_a_score_depends_on_its_two_vectors_alone(seed, rows, columns):
    a, b = unit_rows(seed, rows), unit_rows(seed + 2, columns)

    scores = compare(a, b.tolist())

    assert scores.shape == (rows, columns)
    assert scores == pytest.approx(compare(b, a).T, abs=1e-5)
    for vector, row in zip(a, scores, strict=True):
        assert compare(vector, b)[0] == pytest.approx(row, abs=1e-5)
        assert compare(vector, vector) > threshold() > row.max(initial=-1)


@given(st.floats(1e-6, 0.5), st.integers(10, 10**7))
def test_the_threshold_rises_with_the_crowd_and_as_the_rate_falls(rate, people):
    assert threshold(rate, 0) <= threshold(rate, people) < threshold(rate, 2 * people)
    assert threshold(rate, people) < threshold(rate / 2, people)


def test_only_embedding_needs_the_models(without_models, picture):
    assert compare(unit_rows(0, 2), unit_rows(2, 3)).shape == (2, 3)
    assert polarface.embedding_version()
    with pytest.warns(polarface.ModelsWarning), pytest.raises(ModelError):
        embed(detect(picture(1)))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: compare(unit_rows(0, 1), np.eye(128)), "`stored`: its shape"),
        (lambda: compare(2 * unit_rows(0, 1), []), "length of 2"),
        (lambda: compare(np.full(SIZE, np.nan), []), "length of nan"),
        (lambda: compare("door.jpg", []), "no array"),
        (lambda: compare([], [], method="elastic"), "no embeddings"),
        (lambda: threshold(1), "between 0 and 1"),
        (lambda: threshold(people=-1), "`people`"),
    ],
)
def test_what_cannot_be_compared_is_refused(call, words):
    with pytest.raises(UsageError, match=words):
        call()


def test_identify_gives_the_vectors_of_embed(pretrained, picture):
    with Recognizer() as recognizer:
        recognizer.enroll(picture(1), "ann")
        row, empty = recognizer.identify([picture(1, 1), picture(None)], embeddings=True)

    assert row.embedding == embed(detect(picture(1, 1)))[0].tolist()
    assert (row.embedding_version, empty.embedding) == (polarface.embedding_version(), None)
    assert embed([]).shape == (0, SIZE)
    with pytest.raises(UsageError, match="call `detect`"):
        embed(picture(1))


def test_landmarks_lie_on_the_face_and_turn_with_it(data):
    path, *points = (data / "eyes/caltech.csv").read_text().splitlines()[1].split(",")
    photo = Image.open(data / "caltech" / path)
    eyes = np.array(points[:4], float).reshape(2, 2)

    (face,), (turned,) = detect(photo), detect(photo.rotate(180))

    assert face.landmarks.shape == (5, 2)
    assert face.landmarks[:2] == pytest.approx(eyes, abs=0.1 * face.pose.unit)
    assert eyes[:, 1].max() < face.landmarks[2, 1] < face.landmarks[3:, 1].min()
    assert photo.size - turned.landmarks == pytest.approx(face.landmarks, abs=0.1 * face.pose.unit)


@pytest.mark.parametrize("margin", [-0.1, 0, 0.25])
def test_each_box_gives_its_face_in_order(picture, margin):
    photo = np.hstack([picture(1), picture(2), picture(None)])
    left, right = sorted(detect(photo), key=lambda face: face.pose.x)
    boxes = [
        (x - margin * w, y - margin * h, (1 + 2 * margin) * w, (1 + 2 * margin) * h)
        for x, y, w, h in (right.box, left.box)
    ]

    *faces, wall = detect(photo, boxes=[*boxes, (750, 60, 100, 100)])

    for face, expected in zip(faces, (right, left), strict=True):
        assert face.sure
        assert face.landmarks == pytest.approx(expected.landmarks, abs=3)
    assert (wall.sure, wall.number) == (False, 3)
    assert detect(photo, boxes=[]) == []


@pytest.mark.parametrize(
    "boxes",
    [(1, 2, 30, 40), [(1, 2, 30)], [(0, 0, 0.5, 0.5)], [(900, 0, 50, 50)], [[np.nan] * 4], 3],
)
def test_a_wrong_box_is_refused(picture, boxes):
    with pytest.raises(UsageError, match="x, y, width, height"):
        detect(picture(1), boxes=boxes, method="elastic")


def test_a_face_stands_for_its_photo(picture):
    pair = np.hstack([picture(1), picture(2)])
    ann, bob = sorted(detect(pair), key=lambda face: face.pose.x)

    assert Recognizer.verify(ann, picture(1, 1))
    assert not Recognizer.verify(picture(1, 1), bob)
    with Recognizer() as recognizer:
        rows = recognizer.enroll([bob, picture(2, 1), bob], "bob")
        assert [row.status for row in rows] == ["enrolled", "enrolled", "unchanged"]
        assert recognizer.enroll(ann, "ann")[0].status == "enrolled"
        assert recognizer.identify(picture(1, 1))[0].name == "ann"
        with pytest.raises(UsageError, match="`name`"):
            recognizer.enroll(ann)
    with pytest.raises(PhotoError, match="whole photo"):
        polarface.read_grey(ann)
