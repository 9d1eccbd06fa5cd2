"""A photo in any form, as upright pixels at the size that the job needs."""

import math
import os
from contextlib import suppress
from io import BytesIO, IOBase, TextIOBase
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from polarface.arrays import Grey
from polarface.errors import PhotoError, UsageError
from polarface.sources.decoder import as_photo_error, open_image
from polarface.sources.guard import open_file
from polarface.sources.pixels import (
    Pixels,
    from_array,
    from_image,
    halved,
    to_grey,
    upright_transpose,
)


@runtime_checkable
class OpenFile(Protocol):
    def read(self) -> bytes: ...


Content = bytes | bytearray | memoryview | OpenFile
"""A file's bytes, or a binary file or stream that holds them."""


class FoundFace:
    """The base of `Face`, which stands for its photo and is not searched for again."""

    path: str


type Source = str | os.PathLike[str] | Content | NDArray[Any] | Image.Image | FoundFace
"""A path, a file's content, a Pillow image, or a grey or RGB array (uint8, uint16, or 0 to 1)."""

_SIDEWAYS = {
    Image.Transpose.TRANSPOSE,
    Image.Transpose.TRANSVERSE,
    Image.Transpose.ROTATE_90,
    Image.Transpose.ROTATE_270,
}


def read_grey(source: Source) -> Grey:
    """Return a photo upright and at full size, or raise a PhotoError."""
    return Photo(source).grey()


def is_source(source: object) -> bool:
    """Say whether something is one photo or path, though it may be iterable too."""
    return isinstance(source, str | os.PathLike | Content | np.ndarray | Image.Image | FoundFace)


def label_of(source: Source) -> str:
    """Return what messages call a photo: its path or name, or its kind in angle brackets."""
    if not is_source(source):
        raise UsageError(
            "A photo is a path, an open file, a file's bytes, an array or a Pillow image, "
            f"not {type(source).__name__}."
        )
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    if isinstance(source, FoundFace):
        return source.path
    if isinstance(source, OpenFile):
        # An upload's `filename` comes first, because its `name` may be the form's field.
        attributes = ["name"] if isinstance(source, IOBase) else ["filename", "name"]
        names = (getattr(source, attribute, None) for attribute in attributes)
        return next((name for name in names if name and isinstance(name, str)), "<file>")
    if isinstance(source, np.ndarray):
        return "<array>"
    return "<image>" if isinstance(source, Image.Image) else "<bytes>"


def read_content(source: Content) -> bytes:
    """Return a file's bytes. One that can seek is read from its start, and left where it was."""
    if not isinstance(source, OpenFile):
        return bytes(source)
    file: Any = source
    content = position = None
    if not isinstance(file, TextIOBase):
        with as_photo_error(label_of(file)):
            with suppress(AttributeError, OSError):  # a pipe or a socket
                position, _ = file.tell(), file.seek(0)
            content = file.read()
        if position is not None:
            with suppress(Exception):  # an archive that is streamed only seeks forwards
                file.seek(position)
    if not isinstance(content, bytes | bytearray | memoryview):
        raise UsageError(
            f'{label_of(file)}: reading this file gives no bytes. Open it in binary mode ("rb"), '
            "or pass its bytes."
        )
    return bytes(content)


class Photo:
    """A photo that can be read at several sizes. Any failure is a PhotoError.

    A JPEG is decoded on demand and no larger than asked, so ask for the finest size first. Other
    forms can only be decoded whole, so they are decoded here.

    Attributes
    ----------
    label : str
        What messages call the photo.
    size : tuple of int
        (width, height) in pixels, upright.
    """

    size: tuple[int, int]

    def __init__(self, source: Source, *, label: str | None = None) -> None:
        self.label = label or label_of(source)
        self._decoded: dict[int, Pixels] = {}  # by shrink
        if isinstance(source, FoundFace):
            raise PhotoError(f"{self.label}: this takes the whole photo, not a face found in it.")
        if isinstance(source, Content) and not isinstance(source, os.PathLike):
            source = read_content(source)
        with as_photo_error(self.label):
            if isinstance(source, np.ndarray):
                self._decoded[1] = from_array(source)
            elif isinstance(source, Image.Image):
                self._decoded[1] = from_image(source)
            else:
                self._read_file(source)
        if self._decoded:
            height, width = self._decoded[1].shape[:2]
            self.size = width, height

    def pixels(self, shrink: int = 1) -> Pixels:
        """Return the upright photo, read-only, reduced by the power of two `shrink`.

        Pixel i covers the full-size pixels [i * shrink, (i + 1) * shrink), on both axes.
        """
        if not any(done <= shrink for done in self._decoded):
            with as_photo_error(self.label):
                self._decode_jpeg(shrink)
        if shrink not in self._decoded:
            self._decoded[shrink] = halved(self.pixels(shrink // 2))
        view = self._decoded[shrink].view()
        view.flags.writeable = False
        return view

    def grey(self, shrink: int = 1) -> Grey:
        """Return the brightness of `pixels(shrink)`, from 0 to 1."""
        return to_grey(self.pixels(shrink))

    def _read_file(self, source: str | os.PathLike[str] | bytes) -> None:
        # Always a file object: given a path, Pillow garbles a grey TIFF that is stored sideways.
        file = BytesIO(source) if isinstance(source, bytes) else open_file(source)
        with file, open_image(file) as image:
            if image.format not in ("JPEG", "MPO"):
                self._decoded[1] = from_image(image)
                return
            width, height = image.size
            sideways = upright_transpose(image) in _SIDEWAYS
            self.size = (height, width) if sideways else (width, height)
            file.seek(0)
            self._jpeg = file.read()  # kept, because the file may be replaced between two decodes

    def _decode_jpeg(self, shrink: int) -> None:
        """Decode the photo, reduced by as much of `shrink` as the decoder can do."""
        with open_image(BytesIO(self._jpeg)) as image:
            width, height = image.size
            if upright_transpose(image) is not None:
                # Turning would bring a last, partly covered pixel first and shift all the rest.
                shrink = math.gcd(shrink, width, height)
            draft = image.draft(None, (max(width // shrink, 1), max(height // shrink, 1)))
            self._decoded[round(width / draft[1][2]) if draft else 1] = from_image(image)
