"""A video with boxes and names."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from io import BufferedWriter
from pathlib import Path
from typing import Self

import av

from polarface.drawing.boxes import Mark, annotated
from polarface.drawing.new_files import open_new, owner_only
from polarface.drawing.saving import check_destination, save_privately
from polarface.errors import UsageError
from polarface.sources.pixels import Pixels

# So that a killed recording plays to its last seconds, no encoder holds frames back, and each
# container is written a second at a time.
_H264 = "h264", "yuv420p", {"preset": "veryfast", "tune": "zerolatency"}
_VP9 = "libvpx-vp9", "yuv420p", {"deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0"}
_FRAGMENTS = {"movflags": "hybrid_fragmented", "frag_duration": "1000000"}  # microseconds
_CLUSTERS = {"cluster_time_limit": "1000"}  # milliseconds
_FORMATS = {
    ".mp4": ("mp4", _FRAGMENTS, *_H264),
    ".mov": ("mov", _FRAGMENTS, *_H264),
    ".mkv": ("matroska", _CLUSTERS, *_H264),
    ".webm": ("webm", _CLUSTERS, *_VP9),
    ".gif": ("gif", {}, "gif", "rgb8", {}),
}
_TICK = Fraction(1, 1000)
_log = logging.getLogger("polarface")


class AnnotatedVideo:
    """Pass `write` to `Recognizer.watch` as `on_frame`. The first frame makes the file.

    A file that is there is refused, unless `overwrite` is set. With `endless`, for a live source
    that has to go on after a restart, the new file gets a number instead.
    """

    def __init__(
        self,
        path: str,
        inputs: Iterable[str] = (),
        *,
        endless: bool = False,
        overwrite: bool = False,
    ) -> None:
        check_destination(path, tuple(_FORMATS), inputs, overwrite=overwrite or endless)
        self._path, self._endless, self._overwrite = Path(path), endless, overwrite
        self._open = ExitStack()
        self._stream: av.VideoStream | None = None
        self._tick = -1

    def write(
        self, time: float, pixels: Pixels, faces: list[tuple[tuple[int, int, int, int], str | None]]
    ) -> None:
        image = annotated(pixels, (Mark(*face) for face in faces))
        with self._errors():
            self._stream = self._stream or self._start(*image.size)
            frame = av.VideoFrame.from_image(image)
            self._tick = max(round(time / _TICK), self._tick + 1)
            frame.pts, frame.time_base = self._tick, _TICK
            self._encode(self._stream, frame)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._errors(), self._open:
            if self._stream:
                self._encode(self._stream, None)

    def _start(self, width: int, height: int) -> av.VideoStream:
        kind, layout, codec, pixel_format, options = _FORMATS[self._path.suffix.lower()]
        layout = {**layout, "flush_packets": "1"}
        if self._endless and "movflags" in layout:  # or its index would grow in memory
            layout["movflags"] = "empty_moov"
        self._file = self._open.enter_context(self._create())
        self._container = self._open.enter_context(av.open(self._file, "w", kind, None, layout))
        stream = self._container.add_stream(codec, 30, dict(options))
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.width, encoder.height = width + width % 2, height + height % 2  # as H.264 needs
        encoder.pix_fmt, encoder.time_base = pixel_format, _TICK
        return stream

    def _create(self) -> BufferedWriter:
        if self._overwrite or not self._endless:
            save_privately(self._path, b"", overwrite=self._overwrite)
            return open(self._path, "wb", opener=owner_only)
        file = open_new(self._path.parent, self._path.stem, self._path.suffix)
        if Path(file.name) != self._path:
            _log.warning("%s is there already, so the video goes to %s.", self._path, file.name)
            self._path = Path(file.name)
        return file

    def _encode(self, stream: av.VideoStream, frame: av.VideoFrame | None) -> None:
        self._container.mux(stream.encode(frame))
        self._file.flush()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            raise UsageError(
                f"{self._path}: cannot write the video: {error.strerror}. Choose another place."
            ) from error
