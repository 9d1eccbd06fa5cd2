"""SFace (Zhong and others 2021), the pretrained network that embeds a face."""

from functools import cache
from threading import Thread

import numpy as np

from polarface import models
from polarface.arrays import Floats
from polarface.imaging.aligned import AlignedFace
from polarface.imaging.light import lift_face
from polarface.imaging.pose import Window
from polarface.methods.embedding import EmbeddingMatcher
from polarface.networks import FITTED, Network, fingerprint, loaded_once
from polarface.networks.layers import read_layers
from polarface.workers.threads import run_job

VIEW = Window(112, 112, 37, rise=0.475)
"""A twentieth closer than SFace's own, which tells people apart better, most of all in shadow."""


class _SFaceMatcher(EmbeddingMatcher):
    needs_models = True

    def preload(self) -> None:
        preload()

    def along(self, direction: Floats) -> Floats:
        return direction / np.linalg.norm(direction @ _unwhitening())


def matcher() -> EmbeddingMatcher:
    hashes = "".join(digest[:8] for digest in models.SHA256.values())
    return _SFaceMatcher("sface", f"{hashes}-{fingerprint('whitening.npy')}", embed, 128)


def embed(face: AlignedFace) -> Floats:
    """Return the face's embedding, with what poor pictures have in common turned down."""
    return run_network(face) @ _whitening()


def run_network(face: AlignedFace) -> Floats:
    """Return SFace's own output, at length 1."""
    (output,) = _network(_model()).run(lifted_view(face).transpose(2, 0, 1))
    return output / np.linalg.norm(output)


def lifted_view(face: AlignedFace) -> Floats:
    """Return the network's input, as RGB from 0 to 255. A dark face is made lighter."""
    return 255 * lift_face(face.sample_rgb(VIEW), face.grey)


@cache
def preload() -> None:
    """Load the network on another thread. `run_network` waits for it."""
    Thread(target=run_job, args=[_network, _model()]).start()


def _model() -> bytes:
    loaded = models.load()
    assert loaded is not None, "get_matcher checks this"
    return loaded.embedder


@cache
def _whitening() -> Floats:
    return np.load(FITTED / "whitening.npy")


@cache
def _unwhitening() -> Floats:
    return np.linalg.inv(_whitening())


@loaded_once
def _network(model: bytes) -> Network:
    return Network(read_layers(model), rounded=True)
