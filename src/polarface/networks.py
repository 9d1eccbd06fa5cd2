"""Running convolutional networks, through OpenCV."""

import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from polarface.arrays import Floats

FITTED = Path(__file__).with_name("fitted")


class Network:
    """An ONNX network that any number of threads may run.

    An OpenCV network keeps its buffers inside it, so each run borrows an idle copy. Copies outlive
    the threads that made them, and a fork inherits none that is in mid-run.
    """

    def __init__(self, model: bytes, input_name: str = "", outputs: Sequence[str] = ()) -> None:
        self._model = np.frombuffer(model, np.uint8)
        self._input_name = input_name
        self._outputs = outputs
        self._idle: list[cv2.dnn.Net] = []

    def run(self, pictures: Floats) -> Sequence[Floats]:
        """Return the outputs for pictures of shape (n, channels, height, width)."""
        try:
            copy = self._idle.pop()
        except IndexError:
            copy = cv2.dnn.readNetFromONNX(self._model)
        copy.setInput(np.ascontiguousarray(pictures), self._input_name)
        outputs = copy.forward(self._outputs or copy.getUnconnectedOutLayersNames())
        self._idle.append(copy)
        return [np.asarray(output, np.float32) for output in outputs]


def run_fitted(name: str, picture: Floats) -> Floats:
    """Return the output of the network `name` in `FITTED` for one grey picture."""
    return _fitted(name).run(picture[None, None])[0][0]


def fingerprint(*files: str) -> str:
    """Return a short text that changes when any of these fitted files does."""
    checksum = 0
    for file in files:
        checksum = zlib.crc32((FITTED / file).read_bytes(), checksum)
    return f"{checksum:08x}"


@cache
def _fitted(name: str) -> Network:
    return Network((FITTED / f"{name}.onnx").read_bytes())
