"""Whether a proposed pose holds a face, by the aligner and, if it is at hand, by YuNet."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
lazy import cv2

from polarface.detection import yunet
from polarface.detection.aligner import align, robust_odds
from polarface.detection.face import SURE
from polarface.detection.pyramid import Pyramid
from polarface.imaging.pose import Pose

DOUBTFUL = -2.0
"""Below this confidence a detection is dropped."""

_ALIGNED_ODDS = 2.0
"""From these odds the aligner sees a face. Its pose beats good landmarks only once it is sure."""
_YUNET_SURE, _YUNET_SLOPE = 0.89, 25.0
"""The score at which YuNet alone makes a face sure, and the confidence that a unit of it adds."""
_REPEATED_SCORE, _REPEATED_SLOPE = 0.75, 5.0
"""The same for a score that holds in two looks. Masks and profiles reach it; dogs and lamps not."""
_PROFILE_YAW, _PROFILE_UNIT = 25, 2 * yunet.SMALLEST_UNIT
"""The landmarks of a head that is turned further are too loose to take a second look by."""
_ALIGNER_UNIT = 12


class Detection(NamedTuple):
    pose: Pose
    confidence: float
    aligned: bool = True
    """Whether the aligner agrees. YuNet alone also fires on a face that lies on its side."""
    confirmed: bool = False
    """Whether YuNet agrees."""
    by_landmarks: bool = False
    """Whether YuNet's landmarks give the pose."""
    score: float = 0.0
    """That of YuNet's proposal."""

    @property
    def sure(self) -> bool:
        return self.confidence >= SURE


class Proposal(NamedTuple):
    """A rough pose, from one of the two detectors."""

    pose: Pose
    odds: float | None = None
    """The built-in detector's."""
    score: float = 0.0
    """YuNet's."""


def judge(pyramid: Pyramid, proposal: Proposal, model: bytes | None) -> Detection:
    """Align a proposal and weigh it."""
    rough, detector_odds, first_score = proposal
    shrink = pyramid.shrink_for(rough, _ALIGNER_UNIT)
    picture = pyramid.grey(shrink)
    local, odds = align(picture, rough.resized(1 / shrink))
    aligned = odds >= _ALIGNED_ODDS
    by_landmarks = odds < SURE and first_score >= _REPEATED_SCORE
    by_aligner = (aligned or detector_odds is not None) and not by_landmarks
    pose = local.resized(shrink) if by_aligner else rough
    if odds >= SURE and first_score >= _YUNET_SURE:  # each is sure alone: no second look
        return Detection(pose, _confidence(first_score, odds), confirmed=True, score=first_score)

    by_both = DOUBTFUL - 1
    if model is not None and (detector_odds is None or odds >= DOUBTFUL):
        face = pyramid.aligned(pose, _ALIGNER_UNIT)
        step, score = yunet.confirm(model, face)
        if odds >= SURE > _confidence(score, odds):  # noise, wire or print may hide it from YuNet
            smooth = np.asarray(cv2.medianBlur(face.grey, 5), np.float32)
            score = max(score, yunet.confirm(model, replace(face, grey=smooth))[1])
        is_profile = abs(rough.yaw) > _PROFILE_YAW and rough.unit >= _PROFILE_UNIT
        repeated = first_score if is_profile else min(first_score, (first_score + score) / 2)
        by_both = _confidence(max(score, (score + 3 * first_score) / 4), odds)
        if repeated >= _REPEATED_SCORE:
            by_both = max(by_both, SURE + _REPEATED_SLOPE * (repeated - _REPEATED_SCORE))
        if by_both >= SURE:
            pose = pose if aligned or by_landmarks else pose.then(step)
            return Detection(pose, by_both, aligned, True, by_landmarks, first_score)
    built_in = odds if detector_odds is None else min(odds, (odds + detector_odds) / 2)
    if built_in >= SURE:
        built_in = min(built_in, max(robust_odds(picture, local), DOUBTFUL))
    return Detection(pose, max(built_in, by_both), aligned, False, by_landmarks, first_score)


def _confidence(yunet_score: float, aligner_odds: float) -> float:
    """Return the confidence of both networks. The aligner only adds: it knows no turned head."""
    return SURE + _YUNET_SLOPE * (yunet_score - _YUNET_SURE) + max(aligner_odds - _ALIGNED_ODDS, 0)
