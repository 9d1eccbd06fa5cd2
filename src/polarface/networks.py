"""Running the small fitted networks that ship with the package."""

import threading
import zlib
from pathlib import Path

import cv2
import numpy as np

from polarface.arrays import Floats

FITTED = Path(__file__).with_name("fitted")

# An OpenCV network keeps its buffers inside it, so each thread needs its own.
_loaded = threading.local()


def fingerprint(*files: str) -> str:
    """Return a short text that changes when any of these fitted files does."""
    checksum = 0
    for file in files:
        checksum = zlib.crc32((FITTED / file).read_bytes(), checksum)
    return f"{checksum:08x}"


def run(name: str, pictures: Floats) -> Floats:
    """Return the output of the network `name` for pictures of shape (n, height, width)."""
    if name not in vars(_loaded):
        model = np.fromfile(FITTED / f"{name}.onnx", np.uint8)
        setattr(_loaded, name, cv2.dnn.readNetFromONNX(model))
    network = getattr(_loaded, name)
    network.setInput(pictures[:, None])
    return network.forward()
