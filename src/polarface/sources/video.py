"""A video in any form that a user may name."""

import os
import re
from collections.abc import Generator, Iterable, Sized
from functools import partial
from numbers import Real
from pathlib import Path

import numpy as np

from polarface.errors import UsageError
from polarface.sources.folders import iter_photos
from polarface.sources.frames import Frame, PhotoPicture, Video
from polarface.sources.reading import Photo, Source, is_source
from polarface.sources.tunnel import read_certificate
lazy from polarface.sources.connection import label_of_address
lazy from polarface.sources.live import device_pictures, live_video
lazy from polarface.sources.recordings import open_recording
lazy from polarface.sources.streams import open_address, stream_pictures

type VideoSource = str | os.PathLike[str] | int | Iterable[Source]
"""A file, an RTSP or MJPEG address, a camera's number, or frames in any form that a photo takes."""

DEFAULT_FPS = 30
ENCRYPTED = "rtsps://", "https://"
DEVICES = "/dev/video", "/dev/v4l/"


def open_video(
    source: VideoSource,
    fps: float | None = None,
    certificate: str | os.PathLike[str] | None = None,
    label: str | None = None,
) -> Video:
    """Open the source, or raise a VideoError.

    `fps` gives the times of frames in an iterable, and `label` is what messages call a camera.
    """
    if certificate is not None and not (isinstance(source, str) and source.startswith(ENCRYPTED)):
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
    name = str(source) if isinstance(source, int) else os.fsdecode(source)
    is_number = re.fullmatch(r"\d{1,4}", name) and not isinstance(source, os.PathLike)
    if is_number or (name.startswith(DEVICES) and Path(name).is_char_device()):
        label = label or f"camera {name}"
        connect = partial(device_pictures, int(name) if is_number else name, label)
        return live_video(label, connect, connect())
    if is_address(name):
        trusted = None if certificate is None else read_certificate(certificate)
        return open_address(name, trusted, label or label_of_address(name))
    return open_recording(name)


def open_camera(source: str | int, certificate: Path | None, label: str) -> Video:
    """Return a camera's live video at once. While it is down, the frames say why."""
    if isinstance(source, int) or source.startswith(DEVICES):
        return live_video(label, partial(device_pictures, source, label), None)
    trusted = None if certificate is None else read_certificate(certificate)
    return live_video(label, partial(stream_pictures, source, trusted, label), None)


def is_address(name: str) -> bool:
    """Say whether a name is meant as an address, even a mistyped one, and may hold a password."""
    return bool(re.search(r"\w\w:/|:.*@|(?i:pass|pwd)\w*=", name)) and not os.path.lexists(name)


def _timed(pictures: Iterable[Source], fps: float) -> Generator[Frame]:
    for number, picture in enumerate(iter_photos(pictures)):
        yield Frame(number / fps, PhotoPicture(Photo(picture.source, label=picture.label)))
