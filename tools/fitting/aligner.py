"""The aligner: from a view of a face to the step that centres it, and whether it is a face."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from fitting.studio import Studio
from fitting.training import Rehearsal, as_batch, convolutions
from polarface.arrays import Floats
from polarface.detection.aligner import VIEW
from polarface.imaging.light import normalise_light
from polarface.imaging.pose import Pose

FACES, OTHERS, RECALLED = 48, 16, 4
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


class Lesson:
    """Batches of faces a random step off centre, and of things that pass for faces."""

    def __init__(self, model: nn.Module, studio: Studio, rng: Generator) -> None:
        self.model, self.studio, self.rng = model, studio, rng
        self.faces = Rehearsal(self._face, rng, memory=20_000)
        self.others = Rehearsal(self._other, rng, memory=10_000)
        self.lookalikes = self.others.draw(OTHERS)

    def __call__(self) -> Tensor:
        views, steps, spreads = zip(*self.faces.draw(FACES), strict=True)
        others = self.others.draw(OTHERS - RECALLED)
        recalled = [
            self.lookalikes[n] for n in self.rng.integers(len(self.lookalikes), size=RECALLED)
        ]
        batch, wanted = as_batch([*views, *others, *recalled]), torch.tensor(steps)
        if self.rng.random() < 0.5:
            batch, wanted = batch.flip(3), wanted * torch.tensor([-1, 1, 1, -1, -1])
        output = self.model(batch)
        self.lookalikes.append(others[int(output[FACES:-RECALLED, 0].argmax())])
        del self.lookalikes[:-1000]

        spread = torch.tensor(spreads)
        error = smooth_l1_loss(output[:FACES, 1:], wanted, reduction="none", beta=0.02)
        pose = (error @ torch.tensor([1, 1, 1.2, 1.2, 0.4]) / (0.6 + spread)).mean()
        is_face = torch.cat([torch.ones(FACES), torch.zeros(OTHERS)])
        counts = torch.cat([(spread < 0.6).float(), torch.full((OTHERS,), 2.0)])
        return pose + 0.5 * binary_cross_entropy_with_logits(output[:, 0], is_face, counts)

    def _face(self) -> tuple[Floats, list[float], float]:
        rng, people = self.rng, self.studio.population
        portrait = people.photograph(people.person(rng), rng, harsh=0.55)
        spread = float(rng.choice([0.15, 0.45, 1.0]))
        x, y, zoom, tilt = (spread * rng.normal(0, (0.22, 0.25, 0.24, 0.33))).tolist()
        pose = VIEW.pose.then(Pose(x, y, np.exp(zoom), np.degrees(tilt)))
        scene = self.studio.compose(portrait, pose, VIEW, rng, self.studio.background(rng, VIEW))
        view = normalise_light(self.studio.expose(scene, rng, coarsest=1.1))
        return view, [x, y, zoom, tilt, float(np.radians(portrait.yaw))], spread

    def _other(self) -> Floats:
        rng = self.rng
        scene = self.studio.background(rng, VIEW)
        if rng.random() < 0.4:
            pose = VIEW.pose.then(Pose(*rng.normal((0, 0, 1, 0), (0.1, 0.1, 0.1, 8))))
            scene = self.studio.compose(self.studio.decoy(rng), pose, VIEW, rng, scene)
        return normalise_light(self.studio.expose(scene, rng, coarsest=1.1))
