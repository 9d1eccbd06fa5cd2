"""The detector: for each cell of a picture, whether a face's pole is near, and its rough pose."""

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import smooth_l1_loss, softplus

from fitting.augmenter import Augmenter
from fitting.training import ReplayBuffer, as_batch, convolutions
from polarface.arrays import Floats
from polarface.detection.detector import STRIDE, UNIT
from polarface.imaging.light import normalise_light
from polarface.imaging.pose import Pose, Window

TILE = Window(72, 72, UNIT)
INPUT = TILE
FACES, NEGATIVES = 32, 16
NO_FACE = [-100.0, -100.0, UNIT, 0.0]


def network() -> nn.Module:
    stack = convolutions((16, 2), (24, 2), (24, 1), (40, 2), (40, 1), (40, 1))
    head = nn.Conv2d(40, 5, 1)
    nn.init.constant_(head.bias[:1], -3)
    return nn.Sequential(*stack, head)


class Loss:
    """Presence and pose error, on tiles with no face or one within about an octave of sizes."""

    def __init__(self, model: nn.Module, augmenter: Augmenter, rng: Generator) -> None:
        self.model, self.augmenter, self.rng = model, augmenter, rng
        self.faces = ReplayBuffer(lambda: self._tile(with_face=True), rng, capacity=15_000)
        self.negatives = ReplayBuffer(lambda: self._tile(with_face=False), rng, capacity=5_000)

    def __call__(self) -> Tensor:
        tiles, poses = zip(*self.faces.draw(FACES), *self.negatives.draw(NEGATIVES), strict=True)
        batch = as_batch(list(tiles))
        x, y, unit, rotation = torch.tensor(poses).T[..., None, None]
        if self.rng.random() < 0.5:
            batch, x, rotation = batch.flip(3), TILE.width - 1 - x, -rotation
        output = self.model(batch)
        cells = STRIDE * torch.arange(output.shape[-1])
        dx, dy = x - cells, y - cells[:, None]
        distance = torch.hypot(dx, dy)
        near, far = distance < 0.75 * STRIDE, distance > 1.4 * STRIDE

        logits = output[:, 0]
        false_positives = softplus(logits[far])
        hardest = false_positives.topk(3 * FACES).values
        presence = softplus(-logits[near]).mean() + hardest.mean() + false_positives.mean()
        targets = torch.broadcast_tensors(
            dx / UNIT, dy / UNIT, (unit / UNIT).log(), rotation.deg2rad()
        )
        found = output[:, 1:].permute(0, 2, 3, 1)
        return presence + 6 * smooth_l1_loss(found[~far], torch.stack(targets, -1)[~far], beta=0.05)

    def _tile(self, with_face: bool) -> tuple[Floats, list[float]]:
        rng, people = self.rng, self.augmenter.population
        scene = self.augmenter.background(rng, TILE)
        rotation = rng.normal(0, 8) if rng.random() < 0.5 else rng.uniform(-38, 38)
        place = [*rng.uniform(14, 54, 2).tolist(), UNIT * 2 ** rng.uniform(-0.6, 0.6), rotation]
        if with_face:
            portrait = people.photograph(people.person(rng), rng, harsh=0.55)
            scene = self.augmenter.compose(portrait, Pose(*place), TILE, rng, scene)
        elif rng.random() < 0.5:
            scene = self.augmenter.compose(
                self.augmenter.faceless(rng), Pose(*place), TILE, rng, scene
            )
        tile = normalise_light(self.augmenter.degrade(scene, rng, max_blur=0.8))
        return tile, place if with_face else NO_FACE
