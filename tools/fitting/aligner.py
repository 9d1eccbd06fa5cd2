"""The aligner: predicts the change of pose that centres a face, and whether there is one."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from fitting.augmenter import Augmenter
from fitting.training import ReplayBuffer, as_batch, convolutions
from polarface.arrays import Floats
from polarface.detection.aligner import VIEW
from polarface.imaging.light import normalise_light
from polarface.imaging.pose import Pose

FACES, NEGATIVES, HARD_NEGATIVES = 48, 16, 4
INPUT = VIEW


def network() -> nn.Module:
    stack = convolutions((16, 2), (32, 2), (32, 1), (64, 2), (64, 1), (96, 2))
    head = [
        nn.Flatten(),
        nn.Linear(96 * 16, 160),
        nn.BatchNorm1d(160),
        nn.ReLU(),
        nn.Linear(160, 6),
    ]
    return nn.Sequential(*stack, *head)


class Loss:
    """Pose error and face classification, on misaligned faces and on negatives.

    The negative that scores highest in each batch is kept, and shown again later.
    """

    def __init__(self, model: nn.Module, augmenter: Augmenter, rng: Generator) -> None:
        self.model, self.augmenter, self.rng = model, augmenter, rng
        self.faces = ReplayBuffer(self._face, rng, capacity=20_000)
        self.negatives = ReplayBuffer(self._negative, rng, capacity=10_000)
        self.hard_negatives = self.negatives.draw(NEGATIVES)

    def __call__(self) -> Tensor:
        views, steps, spreads = zip(*self.faces.draw(FACES), strict=True)
        negatives = self.negatives.draw(NEGATIVES - HARD_NEGATIVES)
        hard = [
            self.hard_negatives[n]
            for n in self.rng.integers(len(self.hard_negatives), size=HARD_NEGATIVES)
        ]
        batch, targets = as_batch([*views, *negatives, *hard]), torch.tensor(steps)
        if self.rng.random() < 0.5:
            batch, targets = batch.flip(3), targets * torch.tensor([-1, 1, 1, -1, -1])
        output = self.model(batch)
        self.hard_negatives.append(negatives[int(output[FACES:-HARD_NEGATIVES, 0].argmax())])
        del self.hard_negatives[:-1000]

        spread = torch.tensor(spreads)
        error = smooth_l1_loss(output[:FACES, 1:], targets, reduction="none", beta=0.02)
        pose = (error @ torch.tensor([1, 1, 1.2, 1.2, 0.4]) / (0.6 + spread)).mean()
        is_face = torch.cat([torch.ones(FACES), torch.zeros(NEGATIVES)])
        weights = torch.cat([(spread < 0.6).float(), torch.full((NEGATIVES,), 2.0)])
        return pose + 0.5 * binary_cross_entropy_with_logits(output[:, 0], is_face, weights)

    def _face(self) -> tuple[Floats, list[float], float]:
        rng, people = self.rng, self.augmenter.population
        portrait = people.photograph(people.person(rng), rng, harsh=0.55)
        spread = float(rng.choice([0.15, 0.45, 1.0]))
        x, y, zoom, tilt = (spread * rng.normal(0, (0.22, 0.25, 0.24, 0.33))).tolist()
        pose = VIEW.pose.then(Pose(x, y, np.exp(zoom), np.degrees(tilt)))
        scene = self.augmenter.compose(
            portrait, pose, VIEW, rng, self.augmenter.background(rng, VIEW)
        )
        view = normalise_light(self.augmenter.degrade(scene, rng, max_blur=1.1))
        return view, [x, y, zoom, tilt, float(np.radians(portrait.yaw))], spread

    def _negative(self) -> Floats:
        rng = self.rng
        scene = self.augmenter.background(rng, VIEW)
        if rng.random() < 0.4:
            pose = VIEW.pose.then(Pose(*rng.normal((0, 0, 1, 0), (0.1, 0.1, 0.1, 8))))
            scene = self.augmenter.compose(self.augmenter.faceless(rng), pose, VIEW, rng, scene)
        return normalise_light(self.augmenter.degrade(scene, rng, max_blur=1.1))
