"""Videos that have an end: every frame, at its own time."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from typing import Any

import av
from av.container import InputContainer

from polarface.sources.frames import MOST_PIXELS, DecodedPicture, Frame, Video, VideoError
from polarface.sources.guard import open_file

_TEXT_FORMATS = "tty", "bin", "xbin", "adf", "idf"  # FFmpeg plays text files as ANSI art
_NOT_A_VIDEO = (
    "this is not a video, or too little of it is left. Name a whole video file or an animated "
    "GIF; photos go to identify"
)
_END_TOLERANCE = 0.15  # seconds


def open_recording(path: str) -> Video:
    with ExitStack() as stack:
        try:
            file = stack.enter_context(open_file(path))
        except OSError as error:
            raise VideoError(f"{path}: {error.strerror}. Check the path.") from error
        try:
            # No protocol is allowed, or a playlist could lead to other files and addresses.
            options = {"protocol_whitelist": "none"}
            container = av.open(file, "r", container_options=options)
        except (av.FFmpegError, OSError) as error:
            raise VideoError(f"{path}: {_NOT_A_VIDEO}.") from error
        stack.enter_context(container)
        video_stream(container, path)
        return recording(container, path, stack.pop_all())


def recording(container: InputContainer, label: str, closing: ExitStack) -> Video:
    stream = video_stream(container, label)
    stream.codec_context.thread_type = "AUTO"
    count = stream.frames or round(_stated_length(container) * (stream.guessed_rate or 0))
    return Video(label, _Reader(container, stream, label).frames(closing), count or None)


def video_stream(container: InputContainer, label: str) -> av.VideoStream:
    stream = container.streams.best("video")
    is_text = container.format.name in _TEXT_FORMATS
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None or is_text:
        raise VideoError(f"{label}: {_NOT_A_VIDEO}.")
    width, height = stream.codec_context.width, stream.codec_context.height
    if width * height > MOST_PIXELS:
        raise VideoError(
            f"{label}: its frames are {width} × {height}, which is more than 8K. "
            "Scale the video down."
        )
    return stream


class _Reader:
    """Reads past damage, and reports it at the end."""

    def __init__(self, container: InputContainer, stream: av.VideoStream, label: str) -> None:
        self._container, self._stream, self._label = container, stream, label
        self._start = (container.start_time or 0) / av.time_base
        self._read_until = 0.0  # in any stream: the sound may go on after the picture
        self._time = 0.0
        self._first_damage: float | None = None

    def frames(self, closing: ExitStack) -> Generator[Frame]:
        shift = -self._start
        step = float(1 / (self._stream.guessed_rate or 25))
        with closing:
            length = _stated_length(self._container)
            decoded = self._decoded()
            first = list(islice(decoded, 2))
            if len(first) < 2:
                raise VideoError(f"{self._label}: {_NOT_A_VIDEO}.")
            for frame in chain(first, decoded):
                following = 0.0 if frame is first[0] else self._time + step
                if frame.time is not None and frame.time + shift < self._time - 1:
                    shift = following - frame.time  # two recordings were joined
                stated = following if frame.time is None else frame.time + shift
                self._time = max(stated, self._time)
                yield Frame(self._time, DecodedPicture(frame, self._stream, self._label))
        if self._read_until < length - _END_TOLERANCE - 2 * step:
            raise VideoError(
                f"{self._label}: the video is truncated: it ends at {self._time:.1f} s of "
                f"{length:.1f}. Copy it again to see the rest."
            )
        if self._first_damage is not None:
            raise VideoError(
                f"{self._label}: the video is damaged or truncated at {self._first_damage:.1f} s, "
                "so visits may be missing. Copy it again."
            )

    def _decoded(self) -> Iterator[av.VideoFrame]:
        last = None
        try:
            for packet in self._container.demux():
                if packet.size and (stamp := packet.pts or packet.dts) and packet.time_base:
                    end = float((stamp + (packet.duration or 0)) * packet.time_base)
                    self._read_until = max(self._read_until, end - min(self._start, 0))
                if packet.size and packet.stream is self._stream:
                    yield from self._decode(last := packet)
        except av.FFmpegError, OSError:
            self._note_damage()
        yield from self._decode(None)
        if self._container.format.name == "gif" and last and not _ends_gif(bytes(last)):
            self._note_damage()

    def _decode(self, packet: av.Packet[Any] | None) -> list[av.VideoFrame]:
        try:
            frames = self._stream.decode(packet)
        except av.FFmpegError:
            self._note_damage()
            return []
        if packet is not None and packet.is_corrupt:
            self._note_damage()
        for frame in frames:
            frame.time_base = self._stream.time_base  # which the last ones lack
        return frames

    def _note_damage(self) -> None:
        if self._first_damage is None:
            self._first_damage = self._time


def _ends_gif(packet: bytes) -> bool:
    """Say whether a GIF's last packet has the trailer. A GIF states no length."""
    return packet.rstrip(b"\0\r\n").endswith(b";")


def _stated_length(container: InputContainer) -> float:
    """Return the seconds that the header promises, or 0."""
    stream = container.streams.video[0]
    if container.format.name == "avi" and stream.time_base:  # FFmpeg shortens a truncated one
        return float(stream.frames * stream.time_base)
    if container.format.name.startswith(("mov", "matroska", "flv", "asf")):
        return (container.duration or 0) / av.time_base
    return 0.0  # FFmpeg guesses the others' from their size
