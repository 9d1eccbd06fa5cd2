"""An aligned face as bytes: a 16-bit PNG of its brightness, and an 8-bit one of its chroma."""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import cv2

from polarface.arrays import Floats
from polarface.gallery.schema import DamageError
from polarface.imaging.aligned import AlignedFace, Framing
from polarface.imaging.pose import CROP

_LENGTH_BYTES = 4


def encode(face: AlignedFace) -> bytes:
    chroma = b""
    if face.chroma is not None:  # Cr above Cb
        chroma = _to_png(np.vstack(cv2.split(_levels(face.chroma, np.uint8))))
    return join(_to_png(_levels(face.grey, np.uint16)), chroma)


def join(grey_png: bytes, chroma_png: bytes = b"") -> bytes:
    return len(grey_png).to_bytes(_LENGTH_BYTES) + grey_png + chroma_png


def decode(picture: bytes, yaw: float | None, framing: Framing | None) -> AlignedFace:
    end = _LENGTH_BYTES + int.from_bytes(picture[:_LENGTH_BYTES])
    grey = _from_png(picture[_LENGTH_BYTES:end])
    if grey.shape == CROP.shape:  # migrated from format 1
        return AlignedFace.from_crop(grey, framing)
    chroma = np.dstack(np.vsplit(_from_png(picture[end:]), 2)) if picture[end:] else None
    return AlignedFace(grey, chroma, yaw, framing)


def as_stored(face: AlignedFace) -> AlignedFace:
    """Return the face exactly as a gallery would give it back."""
    chroma = None if face.chroma is None else _floats(_levels(face.chroma, np.uint8))
    return replace(face, grey=_floats(_levels(face.grey, np.uint16)), chroma=chroma)


def digest_of_face(face: AlignedFace) -> bytes:
    """Return the SHA-256 of the brightness, which does not depend on the PNG library."""
    return hashlib.sha256(_levels(face.grey, np.uint16).astype("<u2").tobytes()).digest()


def _levels(values: Floats, dtype: type[np.unsignedinteger[Any]]) -> NDArray[Any]:
    return np.rint(values.clip(0, 1) * np.iinfo(dtype).max).astype(dtype)


def _floats(levels: NDArray[Any]) -> Floats:
    return levels / np.float32(np.iinfo(levels.dtype).max)


def _to_png(levels: NDArray[Any]) -> bytes:
    return cv2.imencode(".png", levels)[1].tobytes()


def _from_png(png: bytes) -> Floats:
    levels = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_ANYDEPTH)
    if levels is None:
        raise DamageError("a picture cannot be decoded")
    return _floats(levels)
