"""Modular PCA (Gottumukkal and Asari 2004), the local-correlation paper's baseline.

With a grid of one block it is plain PCA. `local.correlate_parts` on the weights gives the
paper's other classifier for them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from polarface.arrays import Floats
from polarface.imaging.polar import as_images
from polarface.matching.local import Grid, split_blocks
from polarface.matching.subspace import Doubles, Subspace, fit_pca

COMPONENTS = 20
"""Neither paper here gives a number. This one was fixed before anything was measured."""


@dataclass(frozen=True)
class ModularBasis:
    """One eigenbasis that serves every block of a grid."""

    subspace: Subspace
    blocks: Grid

    def weights(self, images: ArrayLike) -> Floats:
        """Return the (n, blocks, components) weights of (n, height, width) pictures."""
        parts = split_blocks(as_images(images), self.blocks)
        weights = self.subspace.project(parts.reshape(-1, parts.shape[-1]))
        return weights.reshape(*parts.shape[:-1], weights.shape[1]).astype(np.float32)


def fit_modular_pca(images: ArrayLike, blocks: Grid, components: int = COMPONENTS) -> ModularBasis:
    """Fit PCA to all blocks of all pictures. Small blocks may have fewer than `components`."""
    parts = split_blocks(as_images(images), blocks)
    return ModularBasis(fit_pca(parts.reshape(-1, parts.shape[-1]), components), blocks)


def weight_distances(probes: Floats, class_weights: Doubles) -> Doubles:
    """Return the (probes, classes) mean absolute differences from each class's mean weights."""
    return np.stack([np.abs(probes - mean).mean(axis=(1, 2)) for mean in class_weights], axis=1)
