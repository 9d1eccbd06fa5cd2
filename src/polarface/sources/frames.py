"""What every kind of video provides."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from polarface.errors import PolarfaceError
from polarface.sources.pixels import Pixels

if TYPE_CHECKING:
    import av

MOST_PIXELS = 8192 * 4320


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


def converter(frame: "av.VideoFrame", stream: "av.VideoStream") -> Callable[[], Pixels]:
    """Return a function for the frame as a player shows it. Most frames are never converted."""
    width = round(frame.width * (stream.sample_aspect_ratio or 1))  # CCTV's pixels are not square
    return partial(_upright, frame, int(np.clip(width, frame.width / 3, frame.width * 3)) or 1)


def _upright(frame: "av.VideoFrame", width: int) -> Pixels:
    from av.video.reformatter import VideoReformatter

    # A frame's own reformatter is not safe in two threads.
    rgb = VideoReformatter().reformat(frame, width=width, format="rgb24").to_ndarray()
    return np.ascontiguousarray(np.rot90(rgb, round(frame.rotation / 90)))
