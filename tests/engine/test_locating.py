import csv

import cv2
import numpy as np
import pytest
from polarface.detection.faces import find_faces

from polarface import Recognizer
from polarface.imaging.rendering import render_photo
from polarface.sources.reading import Photo, read_grey


@pytest.mark.parametrize("rotation", [-30, 0, 17])
@pytest.mark.parametrize("scale", [0.6, 1.3])
def test_rotation_and_scale_are_measured_in_side_light(rotation, scale):
    photo = render_photo(3, light=(65, 10), rotation=rotation, scale=scale)

    (face,) = find_faces(Photo(photo))

    assert face.pose.rotation == pytest.approx(rotation, abs=3)
    assert face.pose.unit == pytest.approx(48 * scale, rel=0.1)


def test_every_face_in_a_photo_is_found():
    group = np.block([[render_photo(2 * row + n, scale=0.8) for n in range(2)] for row in range(2)])

    faces = find_faces(Photo(group))

    assert sorted((face.pose.x // 320, face.pose.y // 240) for face in faces) == [
        (0, 0), (0, 1), (1, 0), (1, 1),
    ]  # fmt: skip


def test_a_crop_and_a_whole_photo_share_one_frame():
    whole, crop = render_photo(1), render_photo(1, seed=2, light=(50, 0))[65:180, 110:210]

    for enrolled, probe in (whole, crop), (crop, whole):
        with Recognizer() as recognizer:
            recognizer.enroll(enrolled, "one", cropped=enrolled is crop)
            assert recognizer.identify(probe, cropped=probe is crop)[0].name == "one"


def test_eyes_land_near_their_labels(shared):
    with (shared / "data/eyes/caltech.csv").open() as file:
        rows = list(csv.reader(file))[1::8]
    errors = []
    for name, *numbers in rows:
        eyes = np.array(numbers[:4], float).reshape(2, 2)
        face = find_faces(Photo(shared / "data/caltech" / name))[0]
        errors.append(np.linalg.norm(face.pose.eyes - eyes, axis=1).mean() / face.pose.unit)

    assert np.median(errors) < 0.04
    assert max(errors) < 0.1


def faceless_pictures():
    rng = np.random.default_rng(0)
    y, x = np.indices((192, 168))
    yield from (np.full((192, 168), level) for level in (0, 0.5, 1))
    yield from (np.zeros(shape) for shape in ((1, 1), (3, 500), (500, 13)))
    yield x / 168
    for size in 2, 5, 9, 16, 30:
        yield (x // size + y // size) % 2
        yield np.sin(x / size) / 2 + 0.5
        yield np.sin(np.hypot(x - 84, y - 96) / size) / 2 + 0.5
    for grain in (0.1, 1, 2, 4, 8, 12) * 5:
        noise = cv2.GaussianBlur(rng.random((192, 168)), (0, 0), grain)
        yield (noise - noise.min()) / np.ptp(noise)
    yield rng.integers(0, 4, (192, 168)) / 255


def assert_no_face_in(picture, cropped, recognizer):
    (line,) = recognizer.identify(picture, cropped=cropped)
    assert line.status in ("no_face", "too_dark")
    assert recognizer.verify(picture, picture, cropped=cropped).status == line.status
    assert recognizer.enroll(picture, "nobody", cropped=cropped)[0].status == line.status


@pytest.fixture(scope="module")
def recognizer():
    with Recognizer() as recognizer:
        recognizer.enroll(render_photo(0), "someone")
        yield recognizer


@pytest.mark.parametrize("cropped", [False, True])
def test_patterns_and_noise_are_no_face_even_against_themselves(recognizer, cropped):
    for picture in faceless_pictures():
        assert_no_face_in(picture.astype(np.float32), cropped, recognizer)


@pytest.mark.parametrize("cropped", [False, True])
def test_real_backgrounds_are_no_face(shared, recognizer, cropped):
    for path in sorted(shared.glob("data/caltech/*/*.jpg"))[3::8]:  # none has a poster's face there
        photo = read_grey(path)
        corner = (
            photo[-200:, :170] if find_faces(Photo(photo))[0].pose.x > 448 else photo[-200:, -170:]
        )
        assert_no_face_in(corner, cropped, recognizer)


def test_a_black_frame_is_too_dark_and_a_grey_one_is_not(recognizer):
    black, grey = (np.full((240, 320), level, np.uint8) for level in (1, 120))

    assert [line.status for line in recognizer.identify([black, grey])] == ["too_dark", "no_face"]
