"""An aligned face in about 20 KB, a quarter of what a gallery spends on it.

The brightness is scaled to its peak, and its square root is stored, so that shadows keep their
detail in 8 bits.
"""

import struct
from typing import NamedTuple, Self

import numpy as np
lazy import cv2

from polarface.arrays import Floats
from polarface.detection.face import SURE, Face
from polarface.detection.portraits import quality
from polarface.gallery.schema import DamageError
from polarface.imaging.aligned import AlignedFace

_HEAD = struct.Struct("<fI")  # the peak, and the length of the first JPEG
_GREY_QUALITY, _CHROMA_QUALITY = 97, 92


class Crop(NamedTuple):
    """What a store keeps of a face that was found."""

    box: tuple[int, ...]
    confidence: float
    yaw: float
    quality: float
    picture: bytes

    @property
    def sure(self) -> bool:
        return self.confidence >= SURE

    @classmethod
    def of(cls, face: Face) -> Self:
        return cls(face.box, face.confidence, face.pose.yaw, quality(face), encode(face.aligned))


def encode(face: AlignedFace) -> bytes:
    peak = max(float(face.grey.max()), 1e-6)
    grey = _to_jpeg(np.sqrt(face.grey.clip(0) / peak), _GREY_QUALITY)
    chroma = b""
    if face.chroma is not None:  # Cr above Cb
        chroma = _to_jpeg(np.vstack(cv2.split(face.chroma)), _CHROMA_QUALITY)
    return _HEAD.pack(peak, len(grey)) + grey + chroma


def decode(picture: bytes, yaw: float) -> AlignedFace:
    if not picture:
        raise DamageError("a picture is missing")
    peak, length = _HEAD.unpack_from(picture)
    end = _HEAD.size + length
    grey = np.square(_from_jpeg(picture[_HEAD.size : end])) * np.float32(peak)
    chroma = np.dstack(np.vsplit(_from_jpeg(picture[end:]), 2)) if picture[end:] else None
    return AlignedFace(grey, chroma, yaw)


def _to_jpeg(values: Floats, quality: int) -> bytes:
    levels = np.rint(255 * values.clip(0, 1)).astype(np.uint8)
    options = cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, 1
    return cv2.imencode(".jpg", levels, options)[1].tobytes()


def _from_jpeg(jpeg: bytes) -> Floats:
    levels = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    if levels is None:
        raise DamageError("a picture cannot be decoded")
    return levels.astype(np.float32) / 255
