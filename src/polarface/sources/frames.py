"""What every kind of video provides."""

from collections.abc import Generator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

import numpy as np
lazy import av
lazy from av import FFmpegError
lazy from av.sidedata.sidedata import SideDataContainer
lazy from av.video.reformatter import VideoReformatter

from polarface.arrays import Grey
from polarface.errors import PolarfaceError
from polarface.sources.pixels import Pixels, to_grey
from polarface.sources.reading import Photo

MOST_PIXELS = 8192 * 4320
_COLOUR_SPACES = {8: "YCgCo", 10: "BT.2020 constant luminance", 14: "ICtCp"}  # ITU-T H.273


class VideoError(PolarfaceError):
    """A video cannot be opened, or not read to its end."""


class Picture(Protocol):
    """A frame's picture, converted on demand. Most frames never are."""

    def __call__(self) -> Pixels:
        """Return it as a player shows it."""

    def thumbnail(self, side: int) -> Grey:
        """Return its brightness, at least `side` pixels long if it is, and under twice that."""


class Frame(NamedTuple):
    """One moment of a video."""

    time: float
    """Seconds into the source."""
    pixels: Picture | None
    """None while a live source is silent."""
    clock: datetime | None = None
    """The time of day, for a live source."""
    failure: str | None = None
    """Why a live source is silent, once that is known."""


@dataclass(frozen=True)
class Video:
    label: str
    """What messages call it. It holds no password."""
    frames: Generator[Frame]
    """Raises VideoError after the last frame that could be read, if others could not."""
    count: int | None = None
    """About how many frames there are."""
    live: bool = False
    """Whether the next frame may be long in coming, so that nothing should wait for it."""
    is_timed: bool = True
    """False if the frames' times are only a guess."""


class PhotoPicture(NamedTuple):
    photo: Photo

    def __call__(self) -> Pixels:
        return self.photo.pixels()

    def thumbnail(self, side: int) -> Grey:
        return self.photo.grey(_shrink(self.photo.size, side))


class DecodedPicture:
    def __init__(self, frame: av.VideoFrame, stream: av.VideoStream, label: str) -> None:
        self._frame, self._label = frame, label
        stretched = round(frame.width * (stream.sample_aspect_ratio or 1))  # as in CCTV
        self._size = min(max(stretched, frame.width // 3, 1), frame.width * 3), frame.height

    def __call__(self) -> Pixels:
        return self._converted(1, "rgb24", "BILINEAR")

    def thumbnail(self, side: int) -> Grey:
        return to_grey(self._converted(_shrink(self._size, side), "gray", "AREA"))

    def _converted(self, shrink: int, format: str, interpolation: str) -> Pixels:
        frame, (width, height) = self._frame, (-(-side // shrink) for side in self._size)
        try:
            # A frame's own reformatter is not safe in two threads.
            converted = VideoReformatter().reformat(
                frame, width, height, format, interpolation=interpolation, threads=1
            )
        except FFmpegError as error:
            space = _COLOUR_SPACES.get(frame.colorspace, f"number {frame.colorspace}")
            raise VideoError(
                f"{self._label}: its colour space, {space}, cannot be converted to RGB. "
                "Record or export the video in BT.709."
            ) from error
        return np.ascontiguousarray(_upright(converted.to_ndarray(), frame))


def _shrink(size: tuple[int, int], side: int) -> int:
    return 1 << max((max(size) // side).bit_length() - 1, 0)


def _upright(pixels: Pixels, frame: av.VideoFrame) -> Pixels:
    """Apply the display matrix, which shows the pixel (x, y) at (ax + cy, bx + dy)."""
    # `frame.side_data` makes a reference cycle, so frames would pile up between collections.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return pixels
    a, b, _, c, d, *_ = memoryview(matrix).cast("i")
    if abs(b) > abs(a):
        pixels, a, d = pixels.swapaxes(0, 1), c, b
    return pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
