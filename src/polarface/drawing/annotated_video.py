"""A video with boxes and names."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Self

import av

from polarface.drawing.boxes import Mark, annotated
from polarface.drawing.new_files import owner_only
from polarface.drawing.saving import check_destination, save_privately
from polarface.errors import UsageError
from polarface.sources.guard import is_protected
from polarface.sources.pixels import Pixels

_H264 = "h264", "yuv420p", {"preset": "veryfast"}
_FORMATS = {
    ".mp4": ("mp4", *_H264),
    ".mov": ("mov", *_H264),
    ".mkv": ("matroska", *_H264),
    ".webm": ("webm", "libvpx-vp9", "yuv420p", {"deadline": "realtime", "cpu-used": "8"}),
    ".gif": ("gif", "gif", "rgb8", {}),
}
# Without fragments, an MP4's index grows in memory, and a crash loses the whole file.
_FRAGMENTS = {"movflags": "frag_keyframe+empty_moov"}
_TICK = Fraction(1, 1000)


class AnnotatedVideo:
    """Pass `write` to `Recognizer.watch` as `on_frame`. The first frame makes the file."""

    def __init__(self, path: str, inputs: Iterable[str] = (), *, endless: bool = False) -> None:
        check_destination(path, tuple(_FORMATS), inputs)
        if is_protected(path):
            raise UsageError(f"{path}: this is a gallery that is in use. Choose another name.")
        self._path, self._endless = path, endless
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
        kind, codec, pixel_format, options = _FORMATS[Path(self._path).suffix.lower()]
        save_privately(self._path, b"")
        file = self._open.enter_context(open(self._path, "wb", opener=owner_only))  # noqa: SIM115
        fragments = _FRAGMENTS if self._endless else {}
        self._container = self._open.enter_context(av.open(file, "w", kind, None, fragments))
        stream = self._container.add_stream(codec, 30, dict(options))
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.width, encoder.height = width + width % 2, height + height % 2  # as H.264 needs
        encoder.pix_fmt, encoder.time_base = pixel_format, _TICK
        return stream

    def _encode(self, stream: av.VideoStream, frame: av.VideoFrame | None) -> None:
        self._container.mux(stream.encode(frame))

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError) as error:
            raise UsageError(
                f"{self._path}: cannot write the video: {error.strerror}. Choose another place."
            ) from error
