"""The face frame, and where it lies in a picture.

Face coordinates have their origin at the pole, just above the tip of the nose. Their unit is the
distance between the eyes, x runs to the picture's right and y runs down.
"""

from dataclasses import dataclass
from functools import cache
from math import ceil, cos, radians, sin

import numpy as np
from numpy.typing import NDArray
lazy import cv2

from polarface.arrays import Floats, Grey, Point

EYE_LINE = -0.55
NOSE_BASE = 0.18
LANDMARKS = np.column_stack(
    [[-0.5, 0.5, 0, -0.415, 0.415], EYE_LINE + np.array([0, 0, 0.571, 1.156, 1.156])]
)
"""The eyes, the tip of the nose and the corners of the mouth, seen from the front."""
_LANDMARK_DEPTHS = np.array([0, 0, 0.5, 0.16, 0.16])  # as in `typical_depth`


@dataclass(frozen=True)
class Window:
    """A rectangle of the face frame, with `unit` pixels between the eyes.

    Its centre lies `rise` eye distances above the pole.
    """

    width: int
    height: int
    unit: float
    rise: float = 0.0

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def pose(self) -> Pose:
        """The pose of the face in a picture that was sampled through this window."""
        return Pose((self.width - 1) / 2, (self.height - 1) / 2 + self.rise * self.unit, self.unit)

    def resized(self, factor: float) -> Window:
        """Return the same rectangle with `factor` times as many pixels each way."""
        width, height = round(self.width * factor), round(self.height * factor)
        return Window(width, height, self.unit * factor, self.rise)

    def grid(self) -> tuple[Floats, Floats]:
        """Return the face coordinates of the columns, as a row, and of the rows, as a column."""
        x = (np.arange(self.width, dtype=np.float32) - self.pose.x) / self.unit
        y = (np.arange(self.height, dtype=np.float32) - self.pose.y) / self.unit
        return x[None, :], y[:, None]


CROP = Window(160, 184, 56)
"""The face with a small margin: all that gallery format 1 stored."""


@dataclass(frozen=True)
class Pose:
    """Where a face lies in a picture.

    `x` and `y` are the pole and `unit` the distance between the eyes, in pixels. `rotation` is in
    degrees, counter-clockwise on screen; `yaw` is in degrees, positive when the nose points right.
    """

    x: float
    y: float
    unit: float
    rotation: float = 0.0
    yaw: float = 0.0

    @property
    def pole(self) -> Point:
        return self.x, self.y

    @property
    def scale(self) -> float:
        """The size of the face, where 1 is that of a stored crop."""
        return self.unit / CROP.unit

    @property
    def eyes(self) -> NDArray[np.float64]:
        """The picture's left eye and its right eye, as rows (x, y)."""
        return self.landmarks[:2]

    @property
    def landmarks(self) -> NDArray[np.float64]:
        """The pixels of `LANDMARKS`, as rows (x, y)."""
        x, y = LANDMARKS.T
        turned = x * cos(radians(self.yaw)) + _LANDMARK_DEPTHS * sin(radians(self.yaw))
        return np.array(list(map(self.point, turned, y, strict=True)))

    def point(self, x: float, y: float) -> Point:
        """Return the pixel at face coordinates (x, y)."""
        c, s = cos(radians(self.rotation)), sin(radians(self.rotation))
        return self.x + self.unit * (c * x + s * y), self.y + self.unit * (c * y - s * x)

    def then(self, step: Pose) -> Pose:
        """Return the pose in pixels of `step`, which is given in this pose's face coordinates."""
        x, y = self.point(step.x, step.y)
        return Pose(x, y, self.unit * step.unit, self.rotation + step.rotation, step.yaw)

    def seen_from(self, frame: Pose) -> Pose:
        """Return the step for which `frame.then(step)` is this pose."""
        undo = Pose(0, 0, 1 / frame.unit, -frame.rotation)
        x, y = undo.point(self.x - frame.x, self.y - frame.y)
        return Pose(x, y, self.unit / frame.unit, self.rotation - frame.rotation, self.yaw)

    def resized(self, factor: float) -> Pose:
        """Return this pose in a copy of the picture that is `factor` times as large."""
        x, y = (self.x + 0.5) * factor - 0.5, (self.y + 0.5) * factor - 0.5
        return Pose(x, y, self.unit * factor, self.rotation, self.yaw)


def sample(picture: Grey, pose: Pose, window: Window) -> Grey:
    """Return the upright face at `pose`. Beyond the picture, its edge is repeated."""
    # Sampling finely and then averaging keeps a large face from aliasing.
    fineness = max(1, ceil(pose.unit / window.unit - 0.3))
    fine = window.resized(fineness)
    corner = pose.then(Pose(0, 0, 1).seen_from(fine.pose))
    c = corner.unit * cos(radians(corner.rotation))
    s = corner.unit * sin(radians(corner.rotation))
    face = cv2.warpAffine(
        picture,
        np.array([[c, s, corner.x], [-s, c, corner.y]]),
        (fine.width, fine.height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    if fineness > 1:
        face = cv2.resize(face, (window.width, window.height), interpolation=cv2.INTER_AREA)
    return np.asarray(face, np.float32)


@cache
def typical_depth(window: Window) -> Floats:
    """Return how far a typical face stands in front of its eyes, in eye distances."""
    x, y = window.grid()
    muzzle = 0.22 * np.exp(-((x / 0.55) ** 2) - ((y - 0.5) / 0.8) ** 2)
    nose = 0.24 * np.exp(-((x / 0.27) ** 2) - (y / 0.42) ** 2)
    return 0.11 - 0.44 * np.minimum(x**2, 1.5) + muzzle + nose


def sample_frontal(picture: Grey, pose: Pose, window: Window) -> Grey:
    """Return the face at `pose` as it would look from the front, had it the typical depth."""
    x, y = window.grid()
    turned = x * cos(radians(pose.yaw)) + typical_depth(window) * sin(radians(pose.yaw))
    columns, rows = np.array(pose.point(turned, y), np.float32)  # type: ignore[arg-type]
    face = cv2.remap(picture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(face, np.float32)
