"""Telling a camera's fixed pattern from the skin's own texture.

Whatever a sensor adds to every picture correlates wherever two faces lie on the same pixels. Two
photos of one face also agree in the patterns that all faces have, so their plain blocks correlate
better than their distinctive ones. With a fixed pattern they do not.
"""

import numpy as np

from polarface.arrays import Floats
from polarface.methods.elastic.features import Features
from polarface.methods.elastic.templates import LEVELS, plain_blocks

_PLAIN_WEIGHT, _LIGHT_WEIGHT, _LEAST_SUPPORT = 0.84, 0.13, 0.045
_WIDEST_LIGHT_GAP = 0.6


def is_fixed_pattern(probe: Features, blocks: Floats, template: np.void, weights: Floats) -> bool:
    """Return whether the probe's `blocks`, each at its best shift, fit by such a pattern alone.

    `weights` are the blocks' parts in the similarity.
    """
    distinctive = template["texture"] / np.float32(LEVELS)
    cosines = np.vecdot(blocks, _PLAIN_WEIGHT * plain_blocks(distinctive) - distinctive)
    # Other light moves the shadows, and with them the common patterns.
    light_gap = min(np.std(probe.light - template["light"]), _WIDEST_LIGHT_GAP)
    return bool(np.average(cosines, weights=weights) + _LIGHT_WEIGHT * light_gap < _LEAST_SUPPORT)
