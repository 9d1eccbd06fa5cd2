"""The local filters on whose outputs faces are correlated."""

from dataclasses import replace

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, normalize, pad

from fitting.augmenter import Augmenter
from fitting.population import Person
from fitting.training import ReplayBuffer, as_batch, convolutions
from polarface.arrays import Floats
from polarface.imaging.light import normalise_light
from polarface.imaging.pose import Pose, Window, sample_frontal
from polarface.methods.elastic.features import SHAPE, SHAPE_WINDOW

PEOPLE = 32
FACE, BLOCK, CHANNELS = SHAPE_WINDOW, SHAPE.block, SHAPE.channels
INPUT = FACE
SCENE = Window(96, 96, FACE.unit)


class Centre(nn.Module):
    """Subtracts the mean feature map, and bounds the length of each cell."""

    def __init__(self) -> None:
        super().__init__()
        cells = FACE.height // 4, FACE.width // 4
        self.register_buffer("mean", torch.zeros(1, CHANNELS, *cells))

    def forward(self, maps: Tensor) -> Tensor:
        mean = self.mean
        if self.training:
            mean = maps.mean(0, keepdim=True)
            self.mean.lerp_(mean.detach(), 0.02)
        maps = maps - mean
        return maps / (1 + (maps * maps).mean(1, keepdim=True)).sqrt()


def network() -> nn.Module:
    stack = convolutions((16, 2), (24, 1), (48, 2), (48, 1))
    return nn.Sequential(*stack, nn.Conv2d(48, CHANNELS, 1, bias=False), Centre())


def block_products(probes: Tensor, faces: Tensor) -> Tensor:
    """Return each block's product at its best shift, as (blocks, probes, faces)."""
    windows = pad(probes, (1, 1, 1, 1)).unfold(2, BLOCK + 2, BLOCK).unfold(3, BLOCK + 2, BLOCK)
    shifted = windows.unfold(4, BLOCK, 1).unfold(5, BLOCK, 1).permute(2, 3, 4, 5, 0, 1, 6, 7)
    blocks = faces.unfold(2, BLOCK, BLOCK).unfold(3, BLOCK, BLOCK).permute(2, 3, 1, 4, 5, 0)
    size = CHANNELS * BLOCK**2
    products = shifted.reshape(-1, 9 * len(probes), size) @ blocks.reshape(-1, size, len(faces))
    return products.unflatten(1, (9, -1)).max(1).values


def contrastive_loss(logits: Tensor, ignored: Tensor) -> Tensor:
    """Return the symmetric cross-entropy in which probe i belongs to face i."""
    logits = logits.masked_fill(ignored, -30)
    return -(logits.log_softmax(-1) + logits.log_softmax(-2)).diagonal(0, -1, -2).mean() / 2


class Loss:
    """Contrastive losses on two photos a person: by block, by whole face and by code."""

    def __init__(self, model: nn.Module, augmenter: Augmenter, rng: Generator) -> None:
        self.model, self.augmenter, self.rng = model, augmenter, rng
        self.pairs = ReplayBuffer(self._pair, rng, capacity=10_000)

    def _pair(self) -> tuple[Floats, Floats, tuple[int, int]]:
        person = self.augmenter.population.person(self.rng)
        probe, enrolled = (view(self.augmenter, person, self.rng, harsh) for harsh in (0.55, 0.1))
        return probe, enrolled, (person.first, person.second)

    def __call__(self) -> Tensor:
        probes, enrolled, blends = zip(*self.pairs.draw(PEOPLE), strict=True)
        batch = as_batch([*probes, *enrolled])
        if self.rng.random() < 0.5:
            batch = batch.flip(3)
        maps = self.model(batch)

        # Blends that share a source are neither the same person nor different ones.
        sources = torch.tensor(blends)
        related = (sources[:, None, :, None] == sources[None, :, None, :]).any(3).any(2)
        ignored = related & ~torch.eye(PEOPLE, dtype=torch.bool)

        products = block_products(*maps.chunk(2))
        energy = BLOCK**2 * avg_pool2d(maps.square().sum(1), BLOCK).flatten(1).T
        left, right = energy.chunk(2, dim=1)
        whole = products.sum(0) / (left.sum(0)[:, None] * right.sum(0)).sqrt()
        # A loss for each block keeps the filters from overfitting to ORL's few people.
        local = products / (left[:, :, None] * right[:, None] + 1e-3).sqrt()
        pooled = avg_pool2d(maps, BLOCK)[:, :, 1:-1].flatten(1)
        codes, other = normalize((2 * pooled / pooled.std(1, keepdim=True)).tanh()).chunk(2)
        return (
            contrastive_loss(8 * local, ignored)
            + 0.3 * contrastive_loss(14 * whole, ignored)
            + 0.3 * contrastive_loss(14 * codes @ other.T, ignored)
        )


def view(augmenter: Augmenter, person: Person, rng: Generator, harsh: float) -> Floats:
    """Return a photo of the person as the network's input, with a typical alignment error."""
    portrait = augmenter.population.photograph(person, rng, harsh)
    scene = augmenter.compose(portrait, SCENE.pose, SCENE, rng, augmenter.background(rng, SCENE))
    x, y, zoom, tilt, yaw = rng.normal(0, (0.025, 0.025, 0.025, 1.7, 4)).tolist()
    pose = replace(SCENE.pose.then(Pose(x, y, 1 + zoom, tilt)), yaw=portrait.yaw + yaw)
    return normalise_light(sample_frontal(augmenter.degrade(scene, rng, max_blur=1.3), pose, FACE))
