"""An enrolled face, in the form that probes are correlated with."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats
from polarface.methods.elastic.features import SHAPE, TEXTURE, Features
from polarface.networks import FITTED

LEVELS = 250
"""Blocks of length 1 are stored as int8 at this scale. Hardly any value is above a half."""
TEMPLATE = np.dtype(
    [
        ("shape", "i1", SHAPE.layout),
        ("texture", "i1", TEXTURE.layout),
        ("light", "<f4", TEXTURE.layout[0]),
        ("occlusion", "<f2", TEXTURE.layout[0]),
    ]
)
CODE_BYTES = 160
CODE_ORDER = np.argsort(
    np.pad(np.zeros((8, 4)), ((1, 1), (2, 2)), constant_values=1), None, "stable"
)
"""The shape blocks, with the middle of the face first: it says the most."""


def make_template(features: Features) -> NDArray[np.void]:
    """Return the features as an array of one template."""
    template = np.zeros(1, TEMPLATE)
    bands = {"shape": SHAPE.blocks(features.shape), "texture": _distinctive(features.texture)}
    for band, blocks in bands.items():
        template[band] = np.rint(blocks * LEVELS).clip(-127, 127)
    template["light"], template["occlusion"] = features.light, features.occlusion
    return template


def make_code(features: Features) -> NDArray[np.uint8]:
    """Return the signs of each shape block's features."""
    blocks = SHAPE.blocks(features.shape).reshape(SHAPE.layout[0], -1, SHAPE.channels)
    return np.packbits(blocks.sum(axis=1)[CODE_ORDER] > 0)


@cache
def load_cohort() -> NDArray[np.void]:
    return np.load(FITTED / "cohort.npy")


def plain_blocks(distinctive: Floats) -> Floats:
    """Return a template's texture blocks with the common patterns turned up again."""
    common = _common_patterns()
    amounts = np.vecdot(common, distinctive[:, None]) / (1 - np.vecdot(common, common))
    blocks = distinctive + (amounts[:, None] @ common)[:, 0]
    return blocks / (np.linalg.norm(blocks, axis=1, keepdims=True) + 1e-6)


def _distinctive(texture: Floats) -> Floats:
    """Return the blocks with the patterns that many faces and shadows share turned down."""
    blocks, common = TEXTURE.blocks(texture)[:, None], _common_patterns()
    blocks = (blocks - blocks @ common.transpose(0, 2, 1) @ common)[:, 0]
    return blocks / (np.linalg.norm(blocks, axis=1, keepdims=True) + 1e-3)


@cache
def _common_patterns() -> Floats:
    return np.load(FITTED / "patterns.npy").astype(np.float32)
