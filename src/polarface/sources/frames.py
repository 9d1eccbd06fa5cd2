"""What every kind of video provides."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from polarface.errors import PolarfaceError
from polarface.sources.pixels import Pixels

if TYPE_CHECKING:
    import av

MOST_PIXELS = 8192 * 4320
_COLOUR_SPACES = {8: "YCgCo", 10: "BT.2020 constant luminance", 14: "ICtCp"}  # ITU-T H.273


class VideoError(PolarfaceError):
    """A video cannot be opened, or not read to its end."""


class Frame(NamedTuple):
    """One moment of a video."""

    time: float
    """Seconds into the source."""
    pixels: Callable[[], Pixels] | None
    """Converts the frame to an upright picture. None while a live source is silent."""
    clock: datetime | None = None
    """The time of day, for a live source."""


@dataclass(frozen=True)
class Video:
    label: str
    """What messages call it. It holds no password."""
    frames: Generator[Frame, None, None]
    """Raises VideoError after the last frame that could be read, if others could not."""
    count: int | None = None
    """About how many frames there are."""
    live: bool = False
    """Whether the next frame may be long in coming, so that nothing should wait for it."""
    is_timed: bool = True
    """False if the frames' times are only a guess."""


def converter(frame: "av.VideoFrame", stream: "av.VideoStream", label: str) -> Callable[[], Pixels]:
    """Return a function for the frame as a player shows it. Most frames are never converted."""
    stretched = round(frame.width * (stream.sample_aspect_ratio or 1))  # as in CCTV
    width = int(np.clip(stretched, frame.width / 3, frame.width * 3)) or 1
    return lambda: np.ascontiguousarray(_upright(_rgb(frame, width, label), frame))


def _rgb(frame: "av.VideoFrame", width: int, label: str) -> Pixels:
    from av import FFmpegError
    from av.video.reformatter import VideoReformatter

    try:
        # A frame's own reformatter is not safe in two threads.
        return VideoReformatter().reformat(frame, width=width, format="rgb24").to_ndarray()
    except FFmpegError as error:
        space = _COLOUR_SPACES.get(frame.colorspace, f"number {frame.colorspace}")
        raise VideoError(
            f"{label}: its colour space, {space}, cannot be converted to RGB. "
            "Record or export the video in BT.709."
        ) from error


def _upright(rgb: Pixels, frame: "av.VideoFrame") -> Pixels:
    """Apply the display matrix, which shows the pixel (x, y) at (ax + cy, bx + dy)."""
    from av.sidedata.sidedata import SideDataContainer

    # `frame.side_data` makes a reference cycle, so frames would pile up between collections.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return rgb
    a, b, _, c, d, *_ = memoryview(matrix).cast("i")
    if abs(b) > abs(a):
        rgb, a, d = rgb.swapaxes(0, 1), c, b
    return rgb[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
