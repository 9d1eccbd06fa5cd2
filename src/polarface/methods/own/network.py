"""Any function from a picture to an embedding, in SFace's place."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from polarface.arrays import Floats
from polarface.errors import ModelError
from polarface.imaging.aligned import AlignedFace
from polarface.methods.own.onnx_file import OnnxFile
from polarface.methods.sface import lifted_view

type Network = Callable[[NDArray[np.uint8]], ArrayLike]
"""From an aligned face, as RGB of shape (112, 112, 3), to a vector of any size."""

_one_at_a_time = threading.Lock()  # a user's function may hold state, as OpenCV's networks do


def output_of(network: Network, face: AlignedFace) -> Floats:
    """Return the network's embedding, at length 1."""
    picture = np.rint(lifted_view(face)).clip(0, 255).astype(np.uint8)
    with nullcontext() if isinstance(network, OnnxFile) else _one_at_a_time:
        output = np.array(network(picture), np.float32).squeeze()
    length = np.linalg.norm(output)
    if output.ndim != 1 or not 0 < length < np.inf:
        name = network.path if isinstance(network, OnnxFile) else "The network"
        raise ModelError(
            f"{name}: its output, of shape {output.shape} and length {length:.3g}, is no "
            "embedding. Use a network that gives one vector of finite numbers for a face."
        )
    return output / length


@dataclass(frozen=True, eq=False)
class CentredNetwork:
    """Takes off the mean embedding, which in some networks is most of each one."""

    network: Network
    centre: Floats

    def __call__(self, face: AlignedFace) -> Floats:
        return output_of(self.network, face) - self.centre
