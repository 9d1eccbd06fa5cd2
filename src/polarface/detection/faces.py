"""Every face in a photo, cut out upright in the face frame."""

from dataclasses import dataclass, replace
from math import log, sqrt

import cv2
import numpy as np

from polarface.arrays import Grey
from polarface.detection.aligner import align
from polarface.detection.detector import detect, overlap
from polarface.imaging.pose import CROP, Pose, sample
from polarface.sources.reading import Photo

SURE = 5.5
"""The log odds from which a face is taken for one on its looks alone."""
DOUBTFUL = -2.0
PROMISING = 2.0
"""Below these odds from the detector, the aligner cannot make a face sure."""
MOST_DOUBTFUL = 2
CROP_WIDTHS = 2.0, 3.0, 1.6, 4.5
"""How many eye distances a cropped picture may span. They are tried in turn."""
CROP_SIDE, TINY_CROP_SIDE = 192, 128
DARKEST = 8 / 255


@dataclass(frozen=True)
class Face:
    """A face, or something that may be one, and where it lay in the upright full-size photo."""

    crop: Grey
    pose: Pose
    confidence: float
    """The log odds that this is a face."""
    photo_size: tuple[int, int]
    picture: Grey | None = None
    """The cropped picture that it came from, in which other poses can be tried."""
    framing: tuple[float, ...] | None = None
    """Its pose in that picture, as shares of the picture's size."""

    @property
    def sure(self) -> bool:
        return self.confidence >= SURE

    @property
    def box(self) -> tuple[int, int, int, int]:
        """(x, y, width, height), from the forehead to the chin, as far as the photo goes."""
        reach = np.multiply((1.1, 1.25), self.pose.unit)
        corners = np.rint([self.pose.pole - reach, self.pose.pole + reach])
        left, top, right, bottom = corners.clip(0, self.photo_size).astype(int).ravel().tolist()
        return left, top, right - left, bottom - top

    @property
    def pose_in_crop(self) -> Pose:
        return replace(CROP.pose, yaw=self.pose.yaw)

    def framed_as(self, framing: tuple[float, ...]) -> "Face":
        """Return this face as it lies if its picture was cropped just as another one was."""
        if self.picture is None:
            return self
        height, width = self.picture.shape
        x, y, unit, rotation, yaw = framing
        pose = Pose(x * width - 0.5, y * height - 0.5, unit * sqrt(width * height), rotation, yaw)
        return replace(
            self, crop=sample(self.picture, pose, CROP), pose=replace(self.pose, yaw=yaw)
        )


def find_faces(photo: Photo, *, cropped: bool = False) -> list[Face]:
    """Return the faces in a photo, the surest first. With `cropped`, the photo is the face.

    Doubtful ones come back only where there is no sure one: a gallery may yet know them.
    """
    return _cropped_face(photo) if cropped else _detected_faces(photo)


def is_too_dark(photo: Photo) -> bool:
    """Return whether darkness explains why no face was found."""
    return bool(np.quantile(photo.grey(_power_of_two(max(photo.size) / 128)), 0.99) < DARKEST)


def _cropped_face(photo: Photo) -> list[Face]:
    if min(photo.size) < 12 or max(photo.size) > 4 * min(photo.size):
        return []
    picture, shrink = _at_working_size(photo)
    height, width = picture.shape
    side = sqrt(width * height)

    tries = []
    for span in CROP_WIDTHS:
        pose, odds = align(picture, Pose(width / 2, height / 2, side / span))
        if 0 < pose.x < width and 0 < pose.y < height and pose.unit < 0.8 * side:
            tries.append((pose, odds))
            if odds >= SURE:
                break
    pose, odds = max(tries, key=lambda each: each[1], default=(CROP.pose, -np.inf))
    shares = (pose.x + 0.5) / width, (pose.y + 0.5) / height, pose.unit / side
    framing = *shares, pose.rotation, pose.yaw
    crop = sample(picture, pose, CROP)
    return [Face(crop, pose.resized(shrink), odds, photo.size, picture, framing)]


def _at_working_size(photo: Photo) -> tuple[Grey, float]:
    """Return a cropped picture near the size that is compared, and how much smaller that is."""
    shrink = _power_of_two(min(photo.size) / CROP_SIDE)
    picture, zoom = photo.grey(shrink), TINY_CROP_SIDE // min(photo.size)
    if zoom < 2:
        return picture, shrink
    # Linear sampling would print the pixel grid on the fine texture.
    enlarged = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LANCZOS4)
    return np.asarray(enlarged, np.float32).clip(0, 1), 1 / zoom


def _detected_faces(photo: Photo) -> list[Face]:
    # The smallest face sought has 25 pixels between its eyes; fewer in a small photo.
    longest = max(photo.size)
    reduction = max(1, min(longest / 320, 3), longest / 2000)
    shrink = _power_of_two(reduction)
    picture = photo.grey(shrink)
    found = _confirmed(picture, shrink / reduction)

    # Small faces are cut from a finer copy, in which they have all the detail that is compared.
    finest = min((_power_of_two(pose.unit * shrink / 48) for pose, _ in found), default=shrink)
    finest = max(finest, shrink // 4)  # or one small face would have all of 200 MP decoded
    if finest < shrink:
        picture = photo.grey(finest)
        found = [(pose.resized(shrink / finest), odds) for pose, odds in found]
        found, shrink = [(align(picture, pose)[0], odds) for pose, odds in found], finest
    return [
        Face(sample(picture, pose, CROP), pose.resized(shrink), odds, photo.size)
        for pose, odds in found
    ]


def _confirmed(picture: Grey, zoom: float) -> list[tuple[Pose, float]]:
    """Return the detections at `zoom` that the aligner bears out, with both networks' odds."""
    if min(picture.shape) * zoom < 12:
        return []
    small = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    sure: list[tuple[Pose, float]] = []
    doubtful: list[tuple[Pose, float]] = []
    for rough, rough_odds in detect(np.asarray(small, np.float32)):
        rough = rough.resized(1 / zoom)
        if sure and (rough_odds < PROMISING or any(overlap(rough, pose) for pose, _ in sure)):
            continue
        pose, odds = align(picture, rough)
        odds = min(odds, (odds + rough_odds) / 2)
        kind = sure if odds >= SURE else doubtful
        if odds >= DOUBTFUL and not any(overlap(pose, other) for other, _ in kind):
            kind.append((pose, odds))
    if sure:  # The odds of clear faces hardly differ, and a large one is the surer to be meant.
        return sorted(sure, key=lambda each: -each[1] - 3 * log(each[0].unit))
    return sorted(doubtful, key=lambda each: -each[1])[:MOST_DOUBTFUL]


def _power_of_two(ratio: float) -> int:
    """Return the largest power of two up to `ratio`, and at least 1."""
    return 1 << max(int(ratio), 1).bit_length() - 1
