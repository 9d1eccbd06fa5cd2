"""Live sources: always the newest frame, through any break."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from datetime import datetime

lazy import cv2

from polarface.sources.frames import Frame, PhotoPicture, Picture, Video, VideoError
from polarface.sources.reading import Photo

type Pictures = Generator[Picture]
"""One connection's frames. It ends when the connection breaks."""

_RETRY_EVERY = 1.0
_TICK = 0.25
_log = logging.getLogger("polarface")


def device_pictures(device: int | str, label: str) -> Pictures:
    """Open a camera by its number or its device's path."""
    opencv_log = getattr(cv2.utils, "logging", cv2)  # it moved after OpenCV 4.11
    level = opencv_log.setLogLevel(0)  # or each driver that is tried prints its failure
    capture = cv2.VideoCapture(device)
    opencv_log.setLogLevel(level)
    if not capture.isOpened():
        raise VideoError(
            f"{label}: it cannot be opened. Check that it is plugged in, that you may use it, "
            "and that no other program does."
        )
    return _captured(capture)


def _captured(capture: cv2.VideoCapture) -> Pictures:
    try:
        while (read := capture.read())[0]:
            yield PhotoPicture(Photo(cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB)))
    finally:
        capture.release()


def live_video(label: str, connect: Callable[[], Pictures], opened: Pictures | None) -> Video:
    """Unless it is `opened` already, even the first connection may fail."""
    return Video(label, _Receiver(label, connect).frames(opened), live=True)


class _Receiver:
    """Decodes on a thread of its own, so a slow reader loses frames and never falls behind."""

    def __init__(self, label: str, connect: Callable[[], Pictures]) -> None:
        self._label, self._connect = label, connect
        self._newest: deque[Frame | Exception] = deque(maxlen=1)
        self._arrived = threading.Condition()
        self._stopped = threading.Event()
        self._start = time.monotonic()
        self._failure: str | None = None

    def frames(self, opened: Pictures | None) -> Generator[Frame]:
        thread = threading.Thread(target=self._keep_receiving, args=[opened], daemon=True)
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

    def _keep_receiving(self, opened: Pictures | None) -> None:
        while True:
            try:
                self._receive(opened or self._connect())
                failure = f"{self._label}: the video broke off. Reconnecting."
            except VideoError as error:
                failure = error.args[0]
            except Exception as error:  # or the reader would wait for ever
                return self._publish(error)
            if self._failure is None and not self._stopped.is_set():
                _log.warning(failure)
            self._failure, opened = failure, None
            if self._stopped.wait(_RETRY_EVERY):
                return None

    def _receive(self, pictures: Pictures) -> None:
        with closing(pictures):
            for picture in pictures:
                if self._stopped.is_set():
                    return
                if self._failure:
                    _log.warning("%s: the video is back.", self._label)
                self._failure = None
                self._publish(self._frame(picture))

    def _publish(self, frame: Frame | Exception) -> None:
        with self._arrived:
            self._newest.append(frame)
            self._arrived.notify()

    def _frame(self, picture: Picture | None) -> Frame:
        now = datetime.now().astimezone()
        return Frame(time.monotonic() - self._start, picture, now, self._failure)
