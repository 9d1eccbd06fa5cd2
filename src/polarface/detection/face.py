"""A face that was found in a photo."""

from dataclasses import dataclass, field, replace
from math import sqrt
from typing import Self

import numpy as np

from polarface.arrays import Floats, Grey
from polarface.imaging.aligned import FRAME, AlignedFace, Framing
from polarface.imaging.pose import Pose, sample
from polarface.sources.reading import FoundFace

SURE = 5.5
"""The confidence from which a detection counts as a face without matching anyone."""


@dataclass(frozen=True, eq=False)
class Face(FoundFace):
    """A face: where it lies in the upright full-size photo, and its aligned picture."""

    aligned: AlignedFace = field(repr=False)
    pose: Pose
    confidence: float
    """Higher is surer. It is roughly the log odds that this is a face."""
    photo_size: tuple[int, int]
    path: str = ""
    """What messages call the photo."""
    number: int = 1
    """Its place among the photo's faces, from 1."""
    source_crop: Grey | None = field(default=None, repr=False)
    """The cropped photo that it came from, in which other poses can be tried."""
    photo_key: bytes = field(default=b"", repr=False)
    """Shared by the faces of one photo. Photos in memory all have the same `path`."""

    @classmethod
    def stored(cls, aligned: AlignedFace) -> Self:
        """Return a face that was sure enough to enrol, with its aligned picture as its photo."""
        return cls(aligned, FRAME.pose, SURE, (FRAME.width, FRAME.height))

    @property
    def sure(self) -> bool:
        return self.confidence >= SURE

    @property
    def picture(self) -> Floats:
        """The upright face, as RGB from 0 to 1, of shape (208, 184, 3)."""
        return self.aligned.rgb

    @property
    def box(self) -> tuple[int, int, int, int]:
        """(x, y, width, height), from the forehead to the chin, as far as the photo goes."""
        sideways = round(self.pose.rotation / 90) % 2
        reach = np.multiply((1.25, 1.1) if sideways else (1.1, 1.25), self.pose.unit)
        corners = np.rint([self.pose.pole - reach, self.pose.pole + reach])
        left, top, right, bottom = corners.clip(0, self.photo_size).astype(int).ravel().tolist()
        return left, top, right - left, bottom - top

    @property
    def landmarks(self) -> Floats:
        """Rows (x, y) of the eyes, the nose's tip and the mouth's corners, the left one first.

        They are where a typical face has them at this pose, so they follow no expression.
        """
        return self.pose.landmarks.astype(np.float32)

    def framed_as(self, framing: Framing | None) -> AlignedFace | None:
        """Return the face as it lies if its photo was cropped just as another one was."""
        if self.source_crop is None or framing is None:
            return None
        height, width = self.source_crop.shape
        x, y, unit, rotation, yaw = framing
        pose = Pose(x * width - 0.5, y * height - 0.5, unit * sqrt(width * height), rotation)
        return replace(self.aligned, grey=sample(self.source_crop, pose, FRAME), yaw=yaw)


def framing_of(pose: Pose, crop: Grey) -> Framing:
    """Return a pose in a cropped photo as shares of that photo's size."""
    height, width = crop.shape
    shares = (pose.x + 0.5) / width, (pose.y + 0.5) / height, pose.unit / sqrt(width * height)
    return *shares, pose.rotation, pose.yaw
