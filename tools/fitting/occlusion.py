"""The network that says which blocks of a face show something else."""

from dataclasses import replace

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from fitting.augmenter import Augmenter
from fitting.overlays import overlay
from fitting.training import ReplayBuffer, as_batch, convolutions
from polarface.arrays import Floats, Grey
from polarface.imaging.aligned import FRAME
from polarface.imaging.light import fine_texture
from polarface.imaging.pose import Pose, Window, sample_frontal
from polarface.imaging.rendering.heads import blur
from polarface.methods.elastic.features import TEXTURE, TEXTURE_WINDOW, occlusion_input

BATCH = 32
ROWS, COLUMNS = TEXTURE.grid
INPUT = Window(COLUMNS * TEXTURE.block, ROWS * TEXTURE.block, TEXTURE_WINDOW.unit)


class Position(nn.Module):
    """Adds a learned vector to each block, as a line on a cheek means more than one at an eye."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.randn(1, channels, ROWS, COLUMNS) / 4)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.bias


def network() -> nn.Module:
    stack = convolutions((16, 2), (32, 2), (32, 1), (40, 3), (40, 1), (40, 1), inputs=2)
    return nn.Sequential(*stack[:12], Position(40), *stack[12:], nn.Conv2d(40, 1, 1))


class Loss:
    """Cross-entropy against the share of each block's fine texture that is not the face's."""

    def __init__(self, model: nn.Module, augmenter: Augmenter, rng: Generator) -> None:
        self.model, self.augmenter, self.rng = model, augmenter, rng
        self.sharp = [face.grey for some in augmenter.population.sharp_faces for face in some]
        self.made_up = [self._made_up() for _ in range(2500)]
        self.examples = ReplayBuffer(self._example, rng, capacity=20_000)

    def __call__(self) -> Tensor:
        pictures, shares = zip(*self.examples.draw(BATCH), strict=True)
        odds = self.model(as_batch(list(pictures)))
        return binary_cross_entropy_with_logits(odds, as_batch(list(shares)))

    def _made_up(self) -> Grey:
        augmenter, rng = self.augmenter, self.rng
        portrait = augmenter.population.photograph(augmenter.population.person(rng), rng, harsh=0.6)
        scene = augmenter.compose(
            portrait, FRAME.pose, FRAME, rng, augmenter.background(rng, FRAME)
        )
        return sample_frontal(scene, replace(FRAME.pose, yaw=portrait.yaw), TEXTURE_WINDOW)

    def _face(self) -> Grey:
        rng = self.rng
        if rng.random() < 0.6:
            face = self.made_up[rng.integers(len(self.made_up))]
        else:
            step = Pose(
                *rng.normal(0, (0.03, 0.03)), np.exp(rng.normal(0, 0.05)), *rng.normal(0, (2, 8))
            )
            picture = self.sharp[rng.integers(len(self.sharp))]
            face = sample_frontal(picture, FRAME.pose.then(step), TEXTURE_WINDOW)
            face = face ** np.float32(np.exp(rng.normal(0.2, 0.4)))
        if rng.random() < 0.25:  # a soft, pale print, on which the faintest lines stand out
            face = blur(face, rng.uniform(0.4, 1.2)) + np.float32(rng.random() * face.mean())
        return face[:, :: rng.choice([-1, 1])].copy()

    def _example(self) -> tuple[Floats, Floats]:
        rng, face = self.rng, self._face()
        seed = rng.integers(2**32)
        plain = self._photograph(face, seed)
        skin = fine_texture(plain)
        if rng.random() < 0.35:
            return occlusion_input(plain, skin), np.zeros(TEXTURE.grid, np.float32)
        clutter = self.augmenter.background(rng, TEXTURE_WINDOW)
        covered, opacity = overlay(face, TEXTURE_WINDOW, clutter, rng)
        covered = self._photograph(covered, seed)
        texture = fine_texture(covered)
        a, b = (TEXTURE.blocks(each[..., None]) for each in (skin, texture))
        inner = opacity[TEXTURE.reach : -TEXTURE.reach, TEXTURE.reach : -TEXTURE.reach]
        hidden = cv2.resize(inner**4, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
        share = np.maximum(1 - np.vecdot(a, b).reshape(TEXTURE.grid) ** 2, hidden)
        return occlusion_input(covered, texture), share.clip(0, 1)

    def _photograph(self, face: Grey, seed: int) -> Grey:
        """Degrade a face, just as any other is with the same seed."""
        rng, size = np.random.default_rng(seed), face.shape[::-1]
        zoom = rng.uniform(0.35, 1) if rng.random() < 0.25 else 1
        small = cv2.resize(face, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        small = self.augmenter.degrade(small, rng, max_blur=1.0).astype(np.float32)
        return cv2.resize(small, size, interpolation=cv2.INTER_CUBIC).clip(0, 1)
