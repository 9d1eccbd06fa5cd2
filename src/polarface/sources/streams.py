"""Videos at an address: cameras, and recordings on a server."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from math import inf

import av
from av.container import InputContainer

from polarface.sources.connection import LONGEST_SILENCE, connect
from polarface.sources.frames import DecodedPicture, Video, VideoError
from polarface.sources.live import Pictures, live_video
from polarface.sources.recordings import recording, video_stream

_MOST_DELAY = 1.0  # seconds
_MADE_UP_SIZE = 2**30  # bytes; a server may state a huge Content-Length for an endless stream


def open_address(address: str, certificate: bytes | None, label: str) -> Video:
    """Open a live stream, or a recording on a server."""
    container, stack = connect(address, certificate, label)
    if _has_an_end(container):
        return recording(container, label, stack)
    reconnect = partial(stream_pictures, address, certificate, label)
    return live_video(label, reconnect, _pictures(container, stack, label))


def stream_pictures(address: str, certificate: bytes | None, label: str) -> Pictures:
    """Open a live stream. A recording would be shown again at each reconnection."""
    container, stack = connect(address, certificate, label)
    if _has_an_end(container):
        stack.close()
        raise VideoError(
            f"{label}: this is a recording or a single picture. Name the camera's live stream."
        )
    return _pictures(container, stack, label)


def _has_an_end(container: InputContainer) -> bool:
    """Tell a recording from a live stream, whose duration is none, 0 or its first fragment's."""
    has_duration = (container.duration or 0) > 0
    if container.size:
        return has_duration or container.size < _MADE_UP_SIZE
    is_fragmented = (
        container.format.name.startswith("mov") and not container.streams.video[0].frames
    )
    return has_duration and not is_fragmented


def _pictures(container: InputContainer, stack: ExitStack, label: str) -> Pictures:
    with stack, suppress(av.FFmpegError):
        stream = video_stream(container, label)
        frames = _decoded(container, stream)
        if not container.format.flags & av.format.Flags.no_timestamps.value:
            frames = _on_time(frames)
        yield from (DecodedPicture(frame, stream, label) for frame in frames)


def _decoded(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    asked = time.monotonic()
    for packet in container.demux(stream):
        if time.monotonic() - asked >= LONGEST_SILENCE:
            return  # FFmpeg answers a timeout with the packet that it held back, not an error
        with suppress(av.FFmpegError):  # a lost packet costs only a few frames
            yield from stream.decode(packet)
        asked = time.monotonic()


def _on_time(frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Drop the frames that a stall held up, which would pass for what the camera sees now.

    A frame's delay is its arrival less its timestamp. One that is late by `_MOST_DELAY` more than
    the last is dropped. If that goes on for as long, the camera's clock has changed instead.
    """
    last_delay, late_since = inf, inf
    for frame in frames:
        now = time.monotonic()
        delay = last_delay if frame.time is None else now - frame.time
        if delay > last_delay + _MOST_DELAY:
            late_since = min(late_since, now)
            if now < late_since + _MOST_DELAY:
                continue
        last_delay, late_since = delay, inf
        yield frame
