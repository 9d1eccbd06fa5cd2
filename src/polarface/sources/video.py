"""A video in any form that a user may name."""

import os
import re
from collections.abc import Generator, Iterable, Sized
from numbers import Real
from pathlib import Path
from typing import TypeAlias

import numpy as np

from polarface.errors import UsageError
from polarface.sources.folders import iter_photos
from polarface.sources.frames import Frame, Video
from polarface.sources.reading import Photo, Source, is_source

VideoSource: TypeAlias = str | os.PathLike[str] | int | Iterable[Source]
"""A file, an RTSP or MJPEG address, a camera's number, or frames in any form that a photo takes."""

DEFAULT_FPS = 30
_ENCRYPTED = "rtsps://", "https://"


def open_video(
    source: VideoSource, fps: float | None = None, certificate: str | os.PathLike[str] | None = None
) -> Video:
    """Open the source, or raise a VideoError. `fps` gives the times of frames in an iterable."""
    if certificate is not None and not (isinstance(source, str) and source.startswith(_ENCRYPTED)):
        raise UsageError(
            f"{certificate}: only an encrypted source has a certificate. "
            "Start the address with rtsps:// or https://."
        )
    is_stack = isinstance(source, np.ndarray) and source.ndim == 4
    if isinstance(source, Iterable) and (is_stack or not is_source(source)):
        if fps is not None and not (isinstance(fps, Real) and 0 < fps < np.inf):
            raise UsageError(f"`fps` must be a number above 0, not {fps!r}.")
        count = len(source) if isinstance(source, list | tuple | np.ndarray) else None
        frames = _timed(iter(source), fps or DEFAULT_FPS)
        return Video("<frames>", frames, count, not isinstance(source, Sized), fps is not None)
    if not isinstance(source, str | os.PathLike | int):
        raise UsageError(
            "A video is a path, an address, a camera's number or an iterable of frames, "
            f"not {type(source).__name__}."
        )
    if fps is not None:
        raise UsageError("`fps` is only for an iterable of frames. A video has its own times.")
    # Here, because PyAV is slow to import.
    from polarface.sources.live import open_camera
    from polarface.sources.recordings import open_recording
    from polarface.sources.streams import open_address

    name = str(source) if isinstance(source, int) else os.fsdecode(source)
    if re.fullmatch(r"\d{1,4}", name) and not isinstance(source, os.PathLike):
        return open_camera(int(name))
    if is_address(name):
        return open_address(name, certificate)
    if name.startswith(("/dev/video", "/dev/v4l/")) and Path(name).is_char_device():
        return open_camera(name)
    return open_recording(name)


def is_address(name: str) -> bool:
    """Say whether a name is meant as an address, even a mistyped one, and may hold a password."""
    return bool(re.search(r"\w\w:/|:.*@|(?i:pass|pwd)\w*=", name)) and not os.path.lexists(name)


def _timed(pictures: Iterable[Source], fps: float) -> Generator[Frame, None, None]:
    for number, picture in enumerate(iter_photos(pictures)):
        yield Frame(number / fps, Photo(picture.source, label=picture.label).pixels)
