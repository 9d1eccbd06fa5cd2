"""An ONNX file from a face to its embedding, run by OpenCV."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
lazy import cv2

from polarface.arrays import Floats
from polarface.errors import Message, ModelError, UsageError
from polarface.networks import loaded_once
from polarface.networks.onnx import input_name
from polarface.sources.guard import open_file

SCALINGS = {"signed": (127.5, 127.5), "unit": (0, 255), "bytes": (0, 1)}
"""What is taken from each pixel, and what it is then divided by."""
CHANNELS = {"rgb": [0, 1, 2], "bgr": [2, 1, 0]}


@dataclass(frozen=True)
class OnnxFile:
    """Any number of threads may call it. A cluster's workers are sent only its path."""

    path: str
    sha256: str
    scaling: str
    channels: str

    @classmethod
    def at(cls, path: str | os.PathLike[str], scaling: str, channels: str) -> Self:
        digest = hashlib.sha256(_read(path)).hexdigest()
        return cls(str(Path(path).absolute()), digest, scaling, channels)

    def __post_init__(self) -> None:
        for option, choices in ("scaling", SCALINGS), ("channels", CHANNELS):
            if (value := getattr(self, option)) not in choices:
                text = f"{{{option}}} is one of {', '.join(choices)}, not {{0!r}}."
                raise UsageError(Message(text, value))

    def __call__(self, picture: NDArray[np.uint8]) -> Floats:
        offset, divisor = SCALINGS[self.scaling]
        planes = picture.transpose(2, 0, 1)[CHANNELS[self.channels]].astype(np.float32)
        try:
            return _runner((self.path, self.sha256)).run((planes[None] - offset) / divisor)
        except cv2.error as error:
            cause = " ".join(error.err.split())
            raise ModelError(
                f"{self.path}: OpenCV cannot run it ({cause}). Use an ONNX file that takes "
                "floats of shape (1, 3, 112, 112), or pass a function in Python."
            ) from error


class _Runner:
    """Keeps a copy of the network for each thread at work, since OpenCV's hold their state."""

    def __init__(self, model: bytes) -> None:
        self._model = np.frombuffer(model, np.uint8)
        self._idle = [cv2.dnn.readNetFromONNX(self._model)]
        self._input = input_name(model)

    def run(self, batch: Floats) -> Floats:
        try:
            net = self._idle.pop()
        except IndexError:
            net = cv2.dnn.readNetFromONNX(self._model)
        net.setInput(np.ascontiguousarray(batch), self._input)
        outputs = net.forward(net.getUnconnectedOutLayersNames())
        embedding = np.array(max(outputs, key=np.size), np.float32)  # AdaFace also gives its norm
        self._idle.append(net)
        return embedding


@loaded_once
def _runner(file: tuple[str, str]) -> _Runner:
    path, sha256 = file
    model = _read(path)
    if hashlib.sha256(model).hexdigest() != sha256:
        raise ModelError(
            f"{path}: this is not the network that was calibrated. Restore it, or calibrate again."
        )
    return _Runner(model)


def _read(path: str | os.PathLike[str]) -> bytes:
    try:
        with open_file(path) as file:
            return file.read()
    except OSError as error:
        raise ModelError(
            f"{path}: {error.strerror}. The network's file must be at this path, on a cluster's "
            "workers too."
        ) from error
