"""A photo at the sizes that detection reads it in."""

from math import ceil

import numpy as np
lazy import cv2

from polarface.arrays import Floats, Grey
from polarface.imaging.aligned import CHROMA_FRAME, FRAME, AlignedFace
from polarface.imaging.pose import Pose, sample
from polarface.sources.pixels import Pixels
from polarface.sources.reading import Photo

FULL_DETAIL = 48
"""A face with this many pixels between the eyes has all the detail that is compared."""


class Pyramid:
    """Decodes no finer than the faces need. Poses are in full-size pixels."""

    def __init__(self, photo: Photo, reduction: float) -> None:
        self.photo = photo
        self._coarsest = power_of_two(reduction)
        self._greys: dict[int, Grey] = {}

    def grey(self, shrink: int) -> Grey:
        if shrink not in self._greys:
            pixels = self._pixels(shrink)
            luma = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
            self._greys[shrink] = _unit_levels(luma)
        return self._greys[shrink]

    def shrink_for(self, pose: Pose, unit: float) -> int:
        """Return a level at which a face has at least `unit` pixels between the eyes.

        It is finer than that where this takes no finer decoding, but not so fine as to be slow.
        """
        finest = max(self._coarsest // 4, 1)  # or one small face would have all of 200 MP decoded
        at_hand = max(self._coarsest, power_of_two(pose.unit / (3 * unit)))
        return min(max(power_of_two(pose.unit / unit), finest), at_hand)

    def reduced_grey(self, reduction: float) -> Grey:
        """Return the grey photo `reduction` times smaller."""
        return self._reduced(self.grey(power_of_two(reduction)), reduction)

    def reduced_pixels(self, reduction: float) -> Pixels:
        """Return the photo `reduction` times smaller."""
        return self._reduced(self._pixels(power_of_two(reduction)), reduction)

    def aligned(self, pose: Pose, unit: float = FULL_DETAIL) -> AlignedFace:
        """Return the face at `pose`, from a level with `unit` pixels between its eyes."""
        shrink = self.shrink_for(pose, unit)
        grey = sample(self.grey(shrink), pose.resized(1 / shrink), FRAME)
        return AlignedFace(grey, self.chroma(pose, shrink), pose.yaw)

    def chroma(self, pose: Pose, shrink: int) -> Floats | None:
        """Return the colour of the face at `pose`, from level `shrink` or a coarser one."""
        if self._pixels(shrink).ndim == 2:
            return None
        shrink = max(shrink, power_of_two(pose.unit / CHROMA_FRAME.unit))
        pixels = self._pixels(shrink)
        rgb = sample(pixels, pose.resized(1 / shrink), CHROMA_FRAME) * _to_unit(pixels)
        return np.ascontiguousarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)[..., 1:], np.float32)

    def _pixels(self, shrink: int) -> Pixels:
        self.photo.pixels(min(shrink, self._coarsest))  # first, or a JPEG is decoded twice
        return self.photo.pixels(shrink)

    def _reduced(self, level: Pixels, reduction: float) -> Pixels:
        """Reduce a level by the rest, which is under two and so needs no averaging."""
        return cv2.resize(level, [ceil(side / reduction) for side in self.photo.size])


def power_of_two(ratio: float) -> int:
    """Return the largest power of two up to `ratio`, and at least 1."""
    return 1 << max(int(ratio), 1).bit_length() - 1


def _unit_levels(pixels: Pixels) -> Floats:
    return np.multiply(pixels, _to_unit(pixels), dtype=np.float32)


def _to_unit(pixels: Pixels) -> np.float32:
    return np.float32(1 / 255 if pixels.dtype == np.uint8 else 1)
