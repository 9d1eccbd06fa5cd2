"""Cameras and streams: always the newest frame, through any break."""

import logging
import re
import ssl
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from functools import partial
from typing import TypeAlias

import av
import cv2
from av.container import InputContainer

from polarface.sources.frames import Frame, Video, VideoError, converter
from polarface.sources.pixels import Pixels
from polarface.sources.recordings import recording, video_stream

Pictures: TypeAlias = Generator[Callable[[], Pixels], None, None]
"""One connection's frames. It ends when the connection breaks."""

_SCHEMES = "rtsp", "rtsps", "http", "https"
_TIMEOUTS = 10.0, 5.0  # seconds to connect, and of silence that count as a break
_RETRY_EVERY = 1.0
_TICK = 0.25
_log = logging.getLogger("polarface")


def open_address(address: str) -> Video:
    """Open an RTSP or MJPEG stream, or a recording on a server."""
    label = label_of_address(address)
    if address.partition("://")[0] not in _SCHEMES:
        raise VideoError(f"{label}: start the address with rtsp://, rtsps://, http:// or https://.")
    container, stack = _connect(address, label)
    if container.duration is not None:
        return recording(container, label, stack)

    def reconnect() -> Pictures:
        return _stream_pictures(*_connect(address, label), label)

    return _live(label, _stream_pictures(container, stack, label), reconnect)


def open_camera(camera: int | str) -> Video:
    """Open a camera by its number or its device's path."""
    label = f"camera {camera}"

    def connect() -> Pictures:
        opencv_log = getattr(cv2.utils, "logging", cv2)  # it moved after OpenCV 4.11
        level = opencv_log.setLogLevel(0)  # or each driver that is tried prints its failure
        capture = cv2.VideoCapture(camera)
        opencv_log.setLogLevel(level)
        if not capture.isOpened():
            raise VideoError(
                f"{label}: it cannot be opened. Check that it is plugged in, that you may use it, "
                "and that no other program does."
            )
        return _camera_pictures(capture)

    return _live(label, connect(), connect)


def label_of_address(address: str) -> str:
    """Return the scheme and the host alone: cameras also take passwords in the path or query."""
    # An @ after the first / ? or # leaves it unclear where a password ends.
    parts = re.fullmatch(r"(\w+://)(?:[^/?#]*@)?([\w.-]+|\[[\w:]+\])(:\d+)?([/?#][^@]*)?", address)
    return "".join(parts.groups("")[:3]) if parts else "the address"


def _connect(address: str, label: str) -> tuple[InputContainer, ExitStack]:
    options = {
        "protocol_whitelist": "http,https,tcp,tls,udp,rtp",
        "rtsp_flags": "prefer_tcp",
        "allowed_media_types": "video",
        "analyzeduration": "200000",  # microseconds; the first name waits for this
        "fpsprobesize": "0",
        "tls_verify": "1",
    }
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    # No one protocol uses every option, and a redirect can change the protocol.
    warnings.filterwarnings("ignore", category=av.error.UnusedOptionWarning, module=__name__)
    try:
        container = av.open(address, "r", container_options=options, timeout=_TIMEOUTS)
    except av.FFmpegError as error:
        cause = "it does not answer" if isinstance(error, av.ExitError) else error.strerror
    else:
        with ExitStack() as stack:
            video_stream(stack.enter_context(container), label)
            return container, stack.pop_all()
    # Raised out here, so that it does not carry FFmpeg's error, which holds the address.
    advice = "Check the address and the password"
    if address.startswith(("https", "rtsps")):
        advice += ", and that SSL_CERT_FILE names the certificate if it is self-signed"
    raise VideoError(f"{label}: cannot read a video: {cause}. {advice}.")


def _stream_pictures(container: InputContainer, stack: ExitStack, label: str) -> Pictures:
    with stack, suppress(av.FFmpegError):
        stream = video_stream(container, label)
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):  # a lost packet costs only a few frames
                yield from (converter(frame, stream) for frame in stream.decode(packet))


def _camera_pictures(capture: cv2.VideoCapture) -> Pictures:
    try:
        while (read := capture.read())[0]:
            yield partial(cv2.cvtColor, read[1], cv2.COLOR_BGR2RGB)
    finally:
        capture.release()


def _live(label: str, pictures: Pictures, reconnect: Callable[[], Pictures]) -> Video:
    return Video(label, _Receiver(label, reconnect).frames(pictures), live=True)


class _Receiver:
    """Decodes on a thread of its own, so a slow reader loses frames and never falls behind."""

    def __init__(self, label: str, reconnect: Callable[[], Pictures]) -> None:
        self._label, self._reconnect = label, reconnect
        self._newest: deque[Frame | Exception] = deque(maxlen=1)
        self._arrived = threading.Condition()
        self._stopped = threading.Event()
        self._start = time.monotonic()

    def frames(self, pictures: Pictures) -> Generator[Frame, None, None]:
        thread = threading.Thread(target=self._receive, args=[pictures], daemon=True)
        thread.start()
        try:
            while True:
                with self._arrived:
                    self._arrived.wait_for(lambda: self._newest, _TICK)
                    frame = self._newest.pop() if self._newest else self._frame(None)
                if isinstance(frame, Exception):
                    raise frame
                yield frame
        finally:
            self._stopped.set()
            thread.join(1)  # longer only while it waits on a silent network

    def _receive(self, pictures: Pictures) -> None:
        try:
            is_broken = False
            while not self._stopped.is_set():
                with closing(pictures):
                    for pixels in pictures:
                        if self._stopped.is_set():
                            return
                        if is_broken:
                            _log.warning("%s: the video is back.", self._label)
                        is_broken = False
                        self._publish(self._frame(pixels))
                if not is_broken:
                    _log.warning("%s: the video broke off. Reconnecting.", self._label)
                is_broken = True
                if not self._stopped.wait(_RETRY_EVERY):
                    with suppress(VideoError):
                        pictures = self._reconnect()
        except Exception as error:  # or the reader would wait for ever
            self._publish(error)

    def _publish(self, frame: Frame | Exception) -> None:
        with self._arrived:
            self._newest.append(frame)
            self._arrived.notify()

    def _frame(self, pixels: Callable[[], Pixels] | None) -> Frame:
        return Frame(time.monotonic() - self._start, pixels, datetime.now().astimezone())
