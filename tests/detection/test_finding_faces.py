import csv

import cv2
import numpy as np
import pytest
from PIL import Image
from sets import Sets

from polarface import PhotoError, Recognizer, UsageError, detect
from polarface.imaging.rendering import render_photo
from polarface.sources.reading import read_grey


@pytest.fixture(scope="module", params=["fused", "elastic"])
def method(request):
    if request.param == "fused":
        request.getfixturevalue("pretrained")
    return request.param


@pytest.mark.parametrize("rotation", [-30, 0, 17])
@pytest.mark.parametrize("scale", [0.6, 1.3])
def test_rotation_and_scale_are_measured_in_side_light(rotation, scale, method):
    photo = render_photo(3, light=(65, 10), rotation=rotation, scale=scale)

    (face,) = detect(photo, method=method)

    assert face.pose.rotation == pytest.approx(rotation, abs=3)
    assert face.pose.unit == pytest.approx(48 * scale, rel=0.1)


def test_every_face_in_a_photo_is_found(method):
    group = np.block([[render_photo(2 * row + n, scale=0.8) for n in range(2)] for row in range(2)])

    faces = detect(group, method=method)

    assert sorted((face.pose.x // 320, face.pose.y // 240) for face in faces) == [
        (0, 0), (0, 1), (1, 0), (1, 1),
    ]  # fmt: skip


def test_a_crop_and_a_whole_photo_share_one_frame():
    whole, crop = render_photo(1), render_photo(1, seed=2, light=(50, 0))[65:180, 110:210]

    for enrolled, probe in (whole, crop), (crop, whole):
        with Recognizer() as recognizer:
            recognizer.enroll(enrolled, "one", cropped=enrolled is crop)
            assert recognizer.identify(probe, cropped=probe is crop)[0].name == "one"


def test_eyes_land_near_their_labels(data, method):
    with (data / "eyes/caltech.csv").open() as file:
        rows = list(csv.reader(file))[1::8]
    errors = []
    for name, *numbers in rows:
        eyes = np.array(numbers[:4], float).reshape(2, 2)
        face = detect(data / "caltech" / name, method=method)[0]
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
    assert (
        recognizer.verify(picture, picture, cropped=cropped, method=line.method).status
        == line.status
    )
    assert recognizer.enroll(picture, "nobody", cropped=cropped)[0].status == line.status


@pytest.fixture(scope="module")
def recognizer(method):
    with Recognizer(method=method) as recognizer:
        recognizer.enroll(render_photo(0), "someone")
        yield recognizer


@pytest.mark.parametrize("cropped", [False, True])
def test_patterns_and_noise_are_no_face_even_against_themselves(recognizer, cropped):
    for picture in faceless_pictures():
        assert_no_face_in(picture.astype(np.float32), cropped, recognizer)


@pytest.mark.parametrize("cropped", [False, True])
def test_real_backgrounds_are_no_face(data, recognizer, cropped):
    for path in sorted(data.glob("caltech/*/*.jpg"))[3::8]:  # none has a poster's face there
        photo = read_grey(path)
        corner = (
            photo[-200:, :170] if recognizer.detect(photo)[0].pose.x > 448 else photo[-200:, -170:]
        )
        assert_no_face_in(corner, cropped, recognizer)


def test_a_black_frame_is_too_dark_and_a_grey_one_is_not(recognizer):
    black, grey = (np.full((240, 320), level, np.uint8) for level in (1, 120))

    assert [line.status for line in recognizer.identify([black, grey])] == ["too_dark", "no_face"]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_photo_on_its_side_or_upside_down_gives_the_upright_face(method, turns):
    photo = render_photo(4, light=(30, 10))
    (upright,) = detect(photo, method=method)

    (face,) = detect(np.rot90(photo, turns), method=method)

    assert (face.pose.rotation - upright.pose.rotation) % 360 == pytest.approx(90 * turns, abs=3)
    assert np.abs(face.picture - upright.picture).mean() < 0.02


def test_masked_faces_are_not_taken_upside_down(data, pretrained):
    faces = [
        face for path in sorted(data.glob("masks/*/masked*.jpg"))[::2] for face in detect(path)
    ]

    assert np.mean([abs(face.pose.rotation) > 90 for face in faces if face.sure]) < 0.03


def with_small_face(data, frame, eye_pixels, gain=1.0):
    """A frame with one large face, and at three quarters of its width a small one."""
    large, small = sorted(data.glob("muct/*/*qa*"))[:2]
    scene = Image.new("RGB", frame, "grey")
    scene.paste(Image.open(large).resize((frame[1] * 3 // 4, frame[1])))
    zoom = eye_pixels / detect(small, method="elastic")[0].pose.unit
    head = Image.open(small).resize((round(480 * zoom), round(640 * zoom)), Image.LANCZOS)
    scene.paste(head.point(lambda level: gain * level), (frame[0] * 3 // 4, frame[1] // 3))
    return scene


@pytest.mark.parametrize(
    ("frame", "eye_pixels", "gain"),
    [((1920, 1080), 15, 1), ((4000, 3000), 30, 1), ((1920, 1080), 40, 0.08)],
)
def test_a_small_or_dark_face_is_found_beside_a_large_one(
    data, pretrained, frame, eye_pixels, gain
):
    large, small = detect(with_small_face(data, frame, eye_pixels, gain))

    assert (large.number, small.number) == (1, 2)
    assert small.pose.x > frame[0] * 3 / 4
    assert small.pose.unit == pytest.approx(eye_pixels, rel=0.15)


def test_min_face_sets_the_smallest_face_that_is_found(data, method):
    scene = with_small_face(data, (1600, 600), 11)

    found = [len(detect(scene, min_face=size, method=method)) for size in (8, 40)]

    assert found == [2, 1]
    with pytest.raises(UsageError, match="`min_face`"):
        detect(scene, min_face=0, method=method)


def test_nearly_every_face_in_the_group_photos_is_found(data, pretrained):
    found = 0
    for path, boxes in Sets().groups().items():
        poles = [face.pose.pole for face in detect(path)]
        found += sum(any(x < a < x + w and y < b < y + h for a, b in poles) for x, y, w, h in boxes)

    assert found >= 41


def test_an_office_wall_is_not_the_largest_face(data, method):
    """Its lamps and desk look like a face twice the sitter's size to the built-in networks."""
    for path in sorted(data.glob("webcam/*/day2_*"))[::5]:
        largest = max(detect(path, method=method), key=lambda face: face.pose.unit)

        assert largest.sure
        assert largest.pose.unit < 110


def test_a_found_face_can_be_enrolled_and_named(method):
    recognizer = Recognizer(method=method)
    pair = np.hstack([render_photo(21), render_photo(22)])
    left, right = sorted(recognizer.detect(pair), key=lambda face: face.box)

    assert recognizer.enroll_face(right, "right").status == "enrolled"

    rows = recognizer.identify_faces([left, right])
    assert [(row.name, row.box) for row in rows] == [(None, left.box), ("right", right.box)]
    assert right.picture.shape == (208, 184, 3)
    with pytest.raises(PhotoError, match="<bytes>"):
        recognizer.detect(b"no photo")
