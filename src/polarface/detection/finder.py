"""Every face in a photo, found by the built-in detector and by YuNet together."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import log
from typing import Any

import numpy as np

from polarface import models
from polarface.detection import detector, yunet
from polarface.detection.aligner import align
from polarface.detection.confidence import DOUBTFUL, Detection, Proposal, judge
from polarface.detection.crops import cropped_face
from polarface.detection.detector import overlap
from polarface.detection.face import Face
from polarface.detection.pyramid import FULL_DETAIL, Pyramid, power_of_two
from polarface.errors import Message, UsageError
from polarface.imaging.light import exposure, lift_shadows
from polarface.imaging.pose import Pose
from polarface.sources.reading import Photo

_PROMISING_ODDS = 2.0
"""Below these odds from the built-in detector, the aligner cannot make a face sure."""
_LEAST_YUNET_SCORE = 0.3
_MOST_DOUBTFUL = 2
_CLEAR_CONFIDENCE = 8.0
_DARK_FACE, _DARK_PHOTO = 0.25, 8 / 255
_LARGEST_SEARCH = 16_000_000
"""Pixels that a detector is given at most, which bounds its memory."""


@dataclass(frozen=True)
class DetectionSettings:
    cropped: bool = False
    """The photo is the face."""
    min_face: float | None = None
    """The fewest pixels between the eyes of a face that is sought; by default, by photo size."""
    yunet: bool = False
    """Use YuNet too, if the models can be had."""
    any_way_up: bool = True
    """Where no upright face is found, try the photo on its side and upside down."""
    whole_side: int | None = None
    """The longest side of the picture that the photo was cut from, for the default `min_face`."""

    @property
    def model(self) -> bytes | None:
        loaded = models.load() if self.yunet else None
        return loaded and loaded.detector

    def __post_init__(self) -> None:
        size = self.min_face
        if size is not None and not (isinstance(size, int | float | np.number) and 5 <= size < 1e6):
            raise UsageError(
                Message(
                    "{min_face} is in pixels between the eyes, and must be at least 5, not {0!r}.",
                    size,
                )
            )


def find_faces(photo: Photo, settings: DetectionSettings | None = None) -> list[Face]:
    """Return the faces in a photo, the surest and largest first.

    Doubtful ones come back only where there is no sure one: a gallery may yet know them.
    """
    settings = settings or DetectionSettings()
    model = settings.model
    faces = (
        cropped_face(photo, model) if settings.cropped else _Search(photo, settings, model).run()
    )
    return numbered(faces, photo)


def numbered(faces: list[Face], photo: Photo) -> list[Face]:
    """Return the faces, marked as this photo's."""
    origin: dict[str, Any] = {"path": photo.label, "photo_key": os.urandom(8)}
    return [replace(face, number=n, **origin) for n, face in enumerate(faces, start=1)]


def face_at(found: Detection, pyramid: Pyramid) -> Face:
    """Return a detection's face, with all the detail that is compared."""
    pose = found.pose
    shrink = pyramid.shrink_for(pose, FULL_DETAIL)
    if found.aligned and not found.by_landmarks:  # one more step
        pose = align(pyramid.grey(shrink), pose.resized(1 / shrink), steps=1)[0].resized(shrink)
    pose = replace(pose, rotation=(pose.rotation + 180) % 360 - 180)
    return Face(pyramid.aligned(pose), pose, found.confidence, pyramid.photo.size)


def find_near(photo: Photo, pose: Pose, settings: DetectionSettings) -> Face | None:
    """Return the face at about this pose, which a search of the whole photo may miss."""
    pyramid = Pyramid(photo, 2)
    found = judge(pyramid, Proposal(pose), settings.model)
    if found.confidence < DOUBTFUL:
        return None
    return Face(pyramid.aligned(found.pose), found.pose, found.confidence, photo.size)


def is_too_dark(photo: Photo) -> bool:
    """Return whether darkness explains why no face was found."""
    return bool(np.quantile(photo.grey(power_of_two(max(photo.size) / 128)), 0.99) < _DARK_PHOTO)


class _Search:
    """The search of one whole photo."""

    def __init__(self, photo: Photo, settings: DetectionSettings, model: bytes | None) -> None:
        self._settings, self._model = settings, model
        longest = settings.whole_side or max(photo.size)
        least = np.sqrt(np.prod(photo.size) / _LARGEST_SEARCH)
        if settings.min_face is None:
            built_in = max(1, min(longest / 320, 3), longest / (1500 if model else 2000))
            by_yunet = max(1, min(longest / 320, 15 / yunet.SMALLEST_UNIT), longest / 1210)
        else:
            built_in = settings.min_face / detector.SMALLEST_UNIT
            by_yunet = settings.min_face / yunet.SMALLEST_UNIT
        self._built_in_reduction = float(max(built_in, least))
        self._yunet_reduction = float(max(by_yunet, least))
        finest = min(built_in, by_yunet) if model else built_in
        self._pyramid = Pyramid(photo, max(finest, least))

    def run(self) -> list[Face]:
        found = self._any_way_up() if self._settings.any_way_up else self._detections(turns=0)
        faces = [(each, face_at(each, self._pyramid)) for each in found]
        if any(each.confirmed for each in found):  # then only darkness excuses YuNet's silence
            faces = [
                (each, face)
                for each, face in faces
                if each.confirmed or exposure(face.aligned.grey)[0] < _DARK_FACE
            ]
        smallest = 0.8 * (self._settings.min_face or 0)  # a pose's size is only so exact
        return [face for _, face in faces if face.pose.unit >= smallest]

    def _any_way_up(self) -> list[Detection]:
        """Turn the photo until the aligner vouches for a face that YuNet likes no less.

        Neither is enough alone: both take a masked face that is upside down for an upright one.
        """
        best = self._detections(turns=0)
        for turns in 1, 3, 2:
            if _has_upright_face([each for each in best if not each.by_landmarks]):
                break
            found = self._detections(turns)
            if _has_upright_face(found) and _best_score(found) >= _best_score(best):
                best = found
        return best

    def _detections(self, turns: int) -> list[Detection]:
        """Search the photo after that many quarter turns counter-clockwise."""
        sure: list[Detection] = []
        doubtful: list[Detection] = []
        for proposal in self._proposals(turns):
            rough, odds, _ = proposal
            unpromising = odds is not None and odds < _PROMISING_ODDS
            if (unpromising and (sure or turns)) or any(
                each.aligned and overlap(rough, each.pose) for each in sure
            ):
                continue
            found = judge(self._pyramid, proposal, self._model)
            if found.confidence >= DOUBTFUL:
                (sure if found.sure else doubtful).append(found)
        if not sure:
            return _distinct(doubtful)[:_MOST_DOUBTFUL]
        # The confidences of clear faces hardly differ, and a large one is more likely the subject.
        return sorted(
            _distinct(sure),
            key=lambda each: -min(each.confidence, _CLEAR_CONFIDENCE) - 3 * log(each.pose.unit),
        )

    def _proposals(self, turns: int) -> Iterator[Proposal]:
        """Yield YuNet's, and then the built-in detector's."""
        if self._model is not None:
            pixels = self._pyramid.reduced_pixels(self._yunet_reduction)
            turned = np.rot90(lift_shadows(pixels), turns, axes=(1, 2))
            for pose, score in yunet.detect(self._model, turned, _LEAST_YUNET_SCORE):
                pose = _unturned(pose, turns, pixels).resized(self._yunet_reduction)
                yield Proposal(pose, score=score)
        grey = self._pyramid.reduced_grey(self._built_in_reduction)
        for pose, odds in detector.detect(np.ascontiguousarray(np.rot90(grey, turns))):
            yield Proposal(_unturned(pose, turns, grey).resized(self._built_in_reduction), odds)


def _has_upright_face(found: list[Detection]) -> bool:
    return any(each.sure and each.aligned for each in found)


def _best_score(found: list[Detection]) -> float:
    return max((each.score for each in found if each.sure), default=0)


def _distinct(found: list[Detection]) -> list[Detection]:
    """Return the surest of each set of detections that overlap."""
    kept: list[Detection] = []
    for each in sorted(found, key=lambda each: -each.confidence):
        if not any(overlap(each.pose, other.pose) for other in kept):
            kept.append(each)
    return kept


def _unturned(pose: Pose, turns: int, picture: np.ndarray) -> Pose:
    """Return a pose in ``np.rot90(picture, turns)`` as it lies in the picture."""
    bottom, right = picture.shape[0] - 1, picture.shape[1] - 1
    x, y = ((0, 0), (right, 0), (right, bottom), (0, bottom))[turns]
    return Pose(x, y, 1, -90 * turns).then(pose)
