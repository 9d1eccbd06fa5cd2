"""Pillow, set up for users' files: which formats it opens, how large, and how it fails."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import BinaryIO

from PIL import Image, UnidentifiedImageError

from polarface.errors import PhotoError
from polarface.sources.guard import open_file
from polarface.sources.overrides import Override
from polarface.sources.placeholders import has_placeholder

MAX_PIXELS = 256_000_000
"""Above a phone's 200 MP (16320 × 12240). Larger pictures are refused from their header."""

# Listed, because Pillow would otherwise hand a PostScript file to Ghostscript to run.
_FORMATS = ("JPEG", "PNG", "PPM", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "JPEG2000")

# Only for the error messages: how HEIC and the common video files begin.
_HEIC = re.compile(rb"....ftyp(hei|hev|mif|msf)", re.DOTALL)
_VIDEO = re.compile(
    rb"....(ftyp(?!hei|hev|mif|msf|avi|crx)|moov|mdat|wide)"  # MP4 and MOV, but not HEIC or AVIF
    rb"|\x1aE\xdf\xa3|RIFF....AVI |FLV\x01|0&\xb2u"  # MKV and WebM, AVI, FLV, WMV
    rb"|\0\0\x01[\xb3\xba]|(G.{187}){3}|(....G.{187}){3}",  # MPEG, TS, MTS
    re.DOTALL,
)


@Override
@contextmanager
def _raised_pixel_limit() -> Iterator[None]:
    previous = Image.MAX_IMAGE_PIXELS
    Image.MAX_IMAGE_PIXELS = previous and max(previous, MAX_PIXELS)
    yield
    Image.MAX_IMAGE_PIXELS = previous


@contextmanager
def open_image(file: BinaryIO) -> Iterator[Image.Image]:
    """Read a file's header. Its pixels can be decoded until the block ends."""
    if not (start := file.read(1024)):
        raise ValueError("the file is empty. Copy it again from its source")
    may_be_heic = start[4:8] == b"ftyp"  # only such a file waits for that decoder's import
    formats = (*_FORMATS, "HEIF") if may_be_heic and reads_heic() else _FORMATS
    with _raised_pixel_limit:
        try:
            image = Image.open(file, formats=formats)
        except UnidentifiedImageError:
            if is_video(start):
                raise ValueError("it is a video, not a photo. Give it to `watch`") from None
            if is_heic(start) and not reads_heic():
                raise ValueError(
                    "it is HEIC. Save it as JPEG, or run: pip install 'polarface[heic]'"
                ) from None
            raise
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image


def is_video(start: bytes) -> bool:
    """Say whether a file that is no picture begins as a video does."""
    return bool(_VIDEO.match(start))


def is_heic(start: bytes) -> bool:
    return bool(_HEIC.match(start))


def is_picture(path: str) -> bool:
    """Say whether a file begins as a picture does. Raises an OSError if it cannot be opened."""
    with open_file(path) as file:
        return starts_as_picture(file)


def starts_as_picture(file: BinaryIO) -> bool:
    try:
        with open_image(file):
            return True
    except Exception as error:
        return isinstance(error, Image.DecompressionBombError)


@contextmanager
def as_photo_error(label: str) -> Iterator[None]:
    """Turn any failure in the block into a PhotoError about the photo called `label`."""
    try:
        yield
    except Exception as error:  # on a broken file, Pillow's decoders raise almost anything
        raise PhotoError(f"{label}: cannot be read: {_cause(error)}.") from error


def _cause(error: Exception) -> str:
    if isinstance(error, Image.DecompressionBombError):
        return f"it is above the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down"
    if isinstance(error, UnidentifiedImageError):
        return "it is not a picture in a known format. Save it as JPEG or PNG"
    if isinstance(error, FileNotFoundError) and error.filename and has_placeholder(error.filename):
        return "only a cloud placeholder is here. Download the photo"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error).strip().rstrip(".") or type(error).__name__


@cache
def reads_heic() -> bool:
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        return False
    register_heif_opener()
    return True
