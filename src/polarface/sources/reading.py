"""A photo in any form, as upright grey pixels at the size that the job needs."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from polarface.arrays import Grey
from polarface.errors import UsageError
from polarface.sources.decoder import blamed_on, open_image
from polarface.sources.pixels import as_floats, grey_from_array, turn_to_upright, upright_grey

Source: TypeAlias = str | os.PathLike[str] | bytes | NDArray[Any] | Image.Image
"""A path, a file's bytes, a Pillow image, or a grey or RGB array (uint8, uint16, or 0 to 1)."""

_SIDEWAYS = {
    Image.Transpose.TRANSPOSE,
    Image.Transpose.TRANSVERSE,
    Image.Transpose.ROTATE_90,
    Image.Transpose.ROTATE_270,
}


def read_grey(source: Source) -> Grey:
    """Return a photo upright and at full size, or raise a PhotoError."""
    return Photo(source).grey()


def label_of(source: Source) -> str:
    """Return what messages call a photo: its path, or its kind in angle brackets."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    for kind, label in ((bytes, "<bytes>"), (np.ndarray, "<array>"), (Image.Image, "<image>")):
        if isinstance(source, kind):
            return label
    raise UsageError(
        f"A photo is a path, a file's bytes, an array or a Pillow image, not {type(source)}."
    )


class Photo:
    """A photo that can be read at several sizes. Any failure is a PhotoError.

    A JPEG is decoded on demand and no larger than asked. Other forms can only be decoded whole,
    so they are decoded once, here.

    Attributes
    ----------
    label : str
        What messages call the photo.
    size : tuple of int
        (width, height) in pixels, upright.
    """

    def __init__(self, source: Source, *, label: str | None = None) -> None:
        self.label = label or label_of(source)
        self._whole: Image.Image | None = None
        with blamed_on(self.label):
            if isinstance(source, np.ndarray):
                self._whole = grey_from_array(source)
            elif isinstance(source, Image.Image):
                self._whole = upright_grey(source.copy())
            else:
                self._file = source
                self._read_header()
        if self._whole is not None:
            self.size: tuple[int, int] = self._whole.size

    def grey(self, shrink: int = 1) -> Grey:
        """Return the upright photo, reduced by the power of two `shrink`.

        Pixel i covers the full-size pixels [i * shrink, (i + 1) * shrink), on both axes.
        """
        with blamed_on(self.label):
            grey, done = self._decode_jpeg(shrink) if self._whole is None else (self._whole, 1)
            return as_floats(grey.reduce(shrink // done) if shrink > done else grey)

    @contextmanager
    def _open(self) -> Iterator[Image.Image]:
        # Always a file object: given a path, Pillow garbles a grey TIFF that is stored sideways.
        file = BytesIO(self._file) if isinstance(self._file, bytes) else Path(self._file).open("rb")  # noqa: SIM115
        with file, open_image(file) as image:
            yield image

    def _read_header(self) -> None:
        with self._open() as image:
            if image.format in ("JPEG", "MPO"):
                width, height = image.size
                sideways = turn_to_upright(image) in _SIDEWAYS
                self.size = (height, width) if sideways else (width, height)
            else:
                self._whole = upright_grey(image)

    def _decode_jpeg(self, shrink: int) -> tuple[Image.Image, int]:
        """Return the photo reduced by as much of `shrink` as the decoder can do, and how much."""
        with self._open() as image:
            width, height = image.size
            if turn_to_upright(image) is not None:
                # Turning would bring a last, partly covered pixel first and shift all the rest.
                shrink = math.gcd(shrink, width, height)
            draft = image.draft("L", (max(width // shrink, 1), max(height // shrink, 1)))
            return upright_grey(image), round(width / draft[1][2]) if draft else 1
