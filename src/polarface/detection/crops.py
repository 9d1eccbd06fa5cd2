"""The face in a photo that has been cropped to it."""

from math import inf, sqrt

import numpy as np
lazy import cv2

from polarface.arrays import Grey
from polarface.detection import yunet
from polarface.detection.aligner import align
from polarface.detection.confidence import Detection, Proposal, judge
from polarface.detection.face import SURE, Face, framing_of
from polarface.detection.pyramid import Pyramid, power_of_two
from polarface.imaging.aligned import FRAME, AlignedFace
from polarface.imaging.light import lift_shadows
from polarface.imaging.pose import CROP, Pose, sample
from polarface.sources.reading import Photo

_SPANS = 2.0, 3.0, 1.6, 4.5
"""How many eye distances a cropped photo may span. They are tried in turn."""
_WORKING_SIDE, _SMALLEST_WORKING_SIDE = 192, 128
_YUNET_SIDE = 96


def cropped_face(photo: Photo, model: bytes | None) -> list[Face]:
    """Return the one face, however doubtful, unless the photo cannot be a crop of a face."""
    if min(photo.size) < 12 or max(photo.size) > 4 * min(photo.size):
        return []
    reduction = min(photo.size) / _WORKING_SIDE
    pyramid, shrink = Pyramid(photo, reduction), power_of_two(reduction)
    zoom = max(_SMALLEST_WORKING_SIDE // min(photo.size), 1)
    picture, scale = _enlarged(pyramid.grey(shrink), zoom), shrink / zoom

    pose, confidence = _align_from_frame(picture)
    if confidence < SURE and model is not None:
        found = _by_yunet(pyramid, model)
        if found is not None and found.sure:
            pose, confidence = found.pose.resized(1 / scale), found.confidence
    chroma = pyramid.chroma(pose.resized(scale), shrink)
    aligned = AlignedFace(sample(picture, pose, FRAME), chroma, pose.yaw, framing_of(pose, picture))
    return [Face(aligned, pose.resized(scale), confidence, photo.size, source_crop=picture)]


def _enlarged(picture: Grey, zoom: int) -> Grey:
    if zoom == 1:
        return picture
    # Linear sampling would print the pixel grid on the fine texture.
    enlarged = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LANCZOS4)
    return np.asarray(enlarged, np.float32).clip(0, 1)


def _align_from_frame(picture: Grey) -> tuple[Pose, float]:
    height, width = picture.shape
    side = sqrt(width * height)
    best = CROP.pose, -inf
    for span in _SPANS:
        pose, odds = align(picture, Pose(width / 2, height / 2, side / span))
        if 0 < pose.x < width and 0 < pose.y < height and pose.unit < 0.8 * side and odds > best[1]:
            best = pose, odds
            if odds >= SURE:
                break
    return best


def _by_yunet(pyramid: Pyramid, model: bytes) -> Detection | None:
    reduction = max(pyramid.photo.size) / _YUNET_SIDE
    found = yunet.detect(model, lift_shadows(pyramid.reduced_pixels(reduction)), least_score=0.5)
    if not found:
        return None
    largest, score = max(found, key=lambda each: each[0].unit)
    return judge(pyramid, Proposal(largest.resized(reduction), score=score), model)
