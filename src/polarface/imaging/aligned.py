"""An upright face in a fixed frame: what matchers describe and galleries store."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy import cv2

from polarface.arrays import Floats, Grey
from polarface.imaging.pose import CROP, Pose, Window, sample

FRAME = Window(184, 208, CROP.unit, rise=12 / CROP.unit)
"""Holds `CROP` and the wider view that SFace needs. Part of the gallery format."""
CHROMA_FRAME = FRAME.resized(0.5)

_TOP, _SIDE = FRAME.height - CROP.height, (FRAME.width - CROP.width) // 2

type Framing = tuple[float, ...]
"""Where a face lay in a cropped picture: x, y and eye distance as shares of it, rotation, yaw."""


@dataclass(frozen=True, eq=False)
class AlignedFace:
    """A face as it appears in `FRAME`."""

    grey: Grey
    chroma: Floats | None = None
    """Cr and Cb in `CHROMA_FRAME`, from 0 to 1 with 0.5 for no colour; None for a grey photo."""
    yaw: float | None = None
    """Degrees; None if it has not been measured."""
    framing: Framing | None = None
    """None unless the photo was a cropped face."""

    @classmethod
    def from_crop(cls, crop: Grey, framing: Framing | None = None) -> Self:
        """Return the face of a picture in `CROP`, whose edge is repeated to fill the frame."""
        return cls(np.pad(crop, ((_TOP, 0), (_SIDE, _SIDE)), mode="edge"), framing=framing)

    @property
    def crop(self) -> Grey:
        """The part of `grey` in `CROP`."""
        return self.grey[_TOP:, _SIDE:-_SIDE]

    @property
    def rgb(self) -> Floats:
        """The face in colour, of shape (height, width, 3), from 0 to 1."""
        return self.sample_rgb(FRAME)

    def sample_rgb(self, window: Window) -> Floats:
        """Return the face in colour through another window."""
        grey = sample(self.grey, FRAME.pose, window)
        if self.chroma is None:
            return np.dstack([grey] * 3)
        chroma = sample(self.chroma, CHROMA_FRAME.pose, window)
        rgb = cv2.cvtColor(np.dstack([grey, chroma]), cv2.COLOR_YCrCb2RGB)
        return np.asarray(rgb, np.float32).clip(0, 1)

    def moved(self, step: Pose) -> Self:
        """Return the face as the frame shows it after `step`."""
        grey, chroma = sample(self.grey, FRAME.pose.then(step), FRAME), self.chroma
        if chroma is not None:
            chroma = sample(chroma, CHROMA_FRAME.pose.then(step), CHROMA_FRAME)
        return type(self)(grey, chroma, step.yaw)

    def mirrored(self) -> Self:
        """Return the mirror image."""
        chroma = None if self.chroma is None else self.chroma[:, ::-1].copy()
        return type(self)(self.grey[:, ::-1].copy(), chroma, self.yaw and -self.yaw)
