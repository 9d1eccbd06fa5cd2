"""YuNet (Wu, Peng and Yu 2023), the pretrained detector."""

from math import hypot
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polarface.detection.detector import overlap
from polarface.imaging.aligned import AlignedFace
from polarface.imaging.light import lift_face
from polarface.imaging.pose import LANDMARKS, Pose, Window
from polarface.networks import Network, loaded_once
from polarface.networks.layers import read_layers

SMALLEST_UNIT = 9.0
"""The fewest pixels between the eyes at which it finds nearly every face."""

_STRIDES = 8, 16, 32
_OUTPUTS = [f"{kind}_{stride}" for stride in _STRIDES for kind in ("cls", "obj", "kps")]
# As x + yj. YuNet sets them a little closer together and higher than the aligner does.
_LANDMARKS = 0.95 * (LANDMARKS[:, 0] + 1j * (LANDMARKS[:, 1] - 0.04))
_NOSE_DEPTH = 0.55
_VIEW = Window(96, 96, 24, rise=0.2)


def detect(model: bytes, planes: NDArray[Any], least_score: float) -> list[tuple[Pose, float]]:
    """Return the poses that fit each face's five landmarks, with scores from 0 to 1, best first.

    `planes` are the picture's red, green and blue, from 0 to 255.
    """
    height, width = (-(-side // 32) * 32 for side in planes.shape[1:])
    padded = np.zeros((3, height, width), np.float32)
    padded[:, : planes.shape[1], : planes.shape[2]] = planes[::-1]
    outputs = _network(model).run(padded)

    scores, landmarks = [], []
    for level, stride in enumerate(_STRIDES):
        is_face, is_object, offsets = outputs[3 * level : 3 * level + 3]
        score = np.sqrt(is_face * is_object).ravel()
        cells = np.flatnonzero(score >= least_score)
        rows, columns = np.divmod(cells, width // stride)
        points = offsets.reshape(-1, 10)[cells].view(np.complex64)
        landmarks.append((points + (columns + 1j * rows)[:, None]) * stride)
        scores += score[cells].tolist()

    poses = _fit_poses(np.concatenate(landmarks))
    found: list[tuple[Pose, float]] = []
    for index in np.argsort(scores)[::-1]:
        pose = poses[index]
        if pose.unit > 1 and not any(overlap(pose, other) for other, _ in found):
            found.append((pose, scores[index]))
    return found


def confirm(model: bytes, face: AlignedFace) -> tuple[Pose, float]:
    """Look again at an aligned face. Return the step to its landmarks' pose, and its score."""
    view = lift_face(face.sample_rgb(_VIEW), face.grey)
    for pose, score in detect(model, 255 * view.transpose(2, 0, 1), least_score=0.3):
        step = pose.seen_from(_VIEW.pose)
        if hypot(step.x, step.y) < 0.7 and 0.65 < step.unit < 1.5:
            return step, score
    return Pose(0, 0, 1, 0, face.yaw or 0), 0.0


def _fit_poses(points: np.ndarray) -> list[Pose]:
    """Return the pose through which each row of points lies nearest to `_LANDMARKS`, and the yaw.

    The error is measured in the face frame, as for SFace's training faces. Measured in the picture,
    it would make a profile, whose landmarks fit badly, up to a third too large.
    """
    middles = points.mean(axis=1)
    offsets = points - middles[:, None]
    factors = np.vecdot(offsets, offsets) / (np.vecdot(offsets, _LANDMARKS) + 1e-6)
    poles = middles - factors * _LANDMARKS.mean()
    noses = (points[:, 2] - points[:, [0, 1, 3, 4]].mean(axis=1)) / np.where(factors, factors, 1)
    rotations, yaws = np.degrees([-np.angle(factors), np.arctan(noses.real / _NOSE_DEPTH)])
    rows = np.column_stack([poles.real, poles.imag, np.abs(factors), rotations, yaws])
    return [Pose(*row) for row in rows.tolist()]


@loaded_once
def _network(model: bytes) -> Network:
    return Network(read_layers(model), _OUTPUTS)
