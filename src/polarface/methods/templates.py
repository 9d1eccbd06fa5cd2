"""An enrolled face, in the form that probes are correlated with."""

from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Floats
from polarface.methods.elastic import against_chance
from polarface.methods.looks import SHAPE, TEXTURE, Look
from polarface.networks import FITTED

LEVELS = 250
"""Blocks of length 1 are stored as int8 at this scale. Hardly any value is above a half."""
TEMPLATE = np.dtype(
    [
        ("shape", "i1", SHAPE.layout),
        ("texture", "i1", TEXTURE.layout),
        ("light", "<f4", TEXTURE.layout[0]),
    ]
)
Templates: TypeAlias = NDArray[np.void]
CODE_BYTES = 160
CENTRE_BYTES = 64
"""A code starts with this many bytes for the middle of the face, which say the most."""
CODE_ORDER = np.argsort(
    np.pad(np.zeros((8, 4)), ((1, 1), (2, 2)), constant_values=1), None, "stable"
)
TEXTURE_WEIGHT, SHAPE_WEIGHT = 0.25, 0.1
"""They put a photo's score with itself near 1."""


def make_template(look: Look) -> Templates:
    """Return the look as an array of one template."""
    template = np.zeros(1, TEMPLATE)
    for band, blocks in ("shape", SHAPE.cut(look.shape)), ("texture", _distinctive(look.texture)):
        template[band] = np.rint(blocks * LEVELS).clip(-127, 127)
    template["light"] = look.light
    return template


def shape_likeness(look: Look, templates: Templates) -> Floats:
    """Return how like each template the look is in shape, from 0 to 1. This is the quick part."""
    cosines = SHAPE.cosines(look.shape, templates["shape"].astype(np.float32))
    return SHAPE.likeness(cosines) / np.float32(LEVELS)


def likeness(look: Look, templates: Templates, shapes: Floats) -> Floats:
    """Return how like each template the look is, given their `shape_likeness`."""
    cosines = TEXTURE.cosines(look.texture, templates["texture"].astype(np.float32))
    texture = TEXTURE.likeness(against_chance(cosines))
    return np.float32(TEXTURE_WEIGHT) * texture + np.float32(SHAPE_WEIGHT) * shapes


def code_of(look: Look) -> NDArray[np.uint8]:
    """Return the signs of each shape block's features, for shortlists by Hamming distance."""
    blocks = SHAPE.cut(look.shape).reshape(SHAPE.layout[0], -1, SHAPE.channels)
    return np.packbits(blocks.sum(axis=1)[CODE_ORDER] > 0)


@cache
def cohort() -> Templates:
    """Return the templates of made-up people, who give any face rivals to be measured against."""
    return np.load(FITTED / "cohort.npy")


def _distinctive(texture: Floats) -> Floats:
    """Return the blocks with the patterns that many faces and shadows share turned down."""
    blocks, common = TEXTURE.cut(texture)[:, None], _common_patterns()
    blocks = (blocks - blocks @ common.transpose(0, 2, 1) @ common)[:, 0]
    return blocks / (np.linalg.norm(blocks, axis=1, keepdims=True) + 1e-3)


@cache
def _common_patterns() -> Floats:
    return np.load(FITTED / "patterns.npy").astype(np.float32)
