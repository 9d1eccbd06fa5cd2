"""Live sources: always the newest frame, through any break."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from typing import TypeAlias

import cv2

from polarface.sources.frames import Frame, Video, VideoError
from polarface.sources.pixels import Pixels

Pictures: TypeAlias = Generator[Callable[[], Pixels], None, None]
"""One connection's frames. It ends when the connection breaks."""

_RETRY_EVERY = 1.0
_TICK = 0.25
_log = logging.getLogger("polarface")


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

    return live_video(label, connect(), connect)


def _camera_pictures(capture: cv2.VideoCapture) -> Pictures:
    try:
        while (read := capture.read())[0]:
            yield partial(cv2.cvtColor, read[1], cv2.COLOR_BGR2RGB)
    finally:
        capture.release()


def live_video(label: str, pictures: Pictures, reconnect: Callable[[], Pictures]) -> Video:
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
