"""SFace (Zhong and others 2021), the pretrained network that embeds a face."""

from collections.abc import Callable
from functools import cache

import numpy as np

from polarface import models
from polarface.arrays import Floats
from polarface.imaging.aligned import AlignedFace
from polarface.imaging.light import lift_face
from polarface.imaging.pose import Window
from polarface.networks import FITTED, Network, loaded_once
from polarface.networks.layers import read_layers

SIZE = 128
_VIEW = Window(112, 112, 35.2, rise=0.439)
"""Puts the eyes at (38, 51.6) and (73, 51.6)."""


def embed(face: AlignedFace) -> Floats:
    """Return the face's embedding, with what poor pictures have in common turned down.

    Its length, at most 1, is the share that this leaves: low for a dark, hidden or made-up face.
    """
    return run_network(face) @ _whitening()


def run_network(face: AlignedFace) -> Floats:
    """Return SFace's own output, at length 1."""
    loaded = models.load()
    assert loaded is not None, "get_matcher checks this"
    view = 255 * lift_face(face.sample_rgb(_VIEW), face.grey)
    output = _network(loaded.embedder)(view.transpose(2, 0, 1))
    return output / np.linalg.norm(output)


@cache
def _whitening() -> Floats:
    return np.load(FITTED / "whitening.npy")


@loaded_once
def _network(model: bytes) -> Callable[[Floats], Floats]:
    # The dense layer holds most of the weights. NumPy runs it as fast as ncnn, without the four
    # copies that loading it there takes.
    *convolutions, dense, scale = read_layers(model)
    network = Network(convolutions, bfloat16=True)
    (matrix, bias), (gain, shift) = dense.weights, scale.weights
    return lambda picture: gain * (np.vecdot(matrix, network.run(picture)[0]) + bias) + shift
