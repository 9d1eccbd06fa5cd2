"""What the networks share: their layers, the training loop and the export."""

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from polarface.arrays import Floats


def convolutions(*layers: tuple[int, int], inputs: int = 1) -> list[nn.Module]:
    """Return a stack on `inputs` channels, from the (channels, stride) of each layer."""
    stack: list[nn.Module] = []
    before = inputs
    for channels, stride in layers:
        size = 3 if stack else 5
        convolution = nn.Conv2d(before, channels, size, stride, size // 2, bias=False)
        stack += [convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]
        before = channels
    return stack


class ReplayBuffer[Example]:
    """Draws a quarter of each batch new and reuses the rest, since examples are slow to make."""

    def __init__(self, make: Callable[[], Example], rng: Generator, capacity: int) -> None:
        self.make, self.rng, self.capacity = make, rng, capacity
        self.examples = [make() for _ in range(500)]

    def draw(self, count: int) -> list[Example]:
        new = [self.make() for _ in range(count // 4)]
        old = [
            self.examples[n] for n in self.rng.choice(len(self.examples), count - len(new), False)
        ]
        self.examples += new
        del self.examples[: -self.capacity]
        return new + old


def as_batch(pictures: list[Floats] | Floats) -> Tensor:
    """Return pictures as a network's input."""
    batch = torch.from_numpy(np.asarray(pictures, np.float32))
    batch = batch.reshape(len(batch), -1, *batch.shape[-2:])
    return batch.contiguous(memory_format=torch.channels_last)


def train(network: nn.Module, loss: Callable[[], Tensor], steps: int, rate: float) -> None:
    """Minimise `loss`, which draws a new batch at each call."""
    network.to(memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.08)
    recent = []
    for step in range(1, steps + 1):
        value = loss()
        optimiser.zero_grad()
        value.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimiser.step()
        schedule.step()
        recent.append(value.item())
        if step % 200 == 0:
            print(f"step {step} of {steps}: loss {np.mean(recent[-200:]):.4f}", flush=True)
    network.eval()


def export(network: nn.Module, shape: tuple[int, int], path: Path, any_size: bool = False) -> None:
    """Write the network as ONNX, which OpenCV runs."""
    free = {0: "batch", 2: "height", 3: "width"} if any_size else {0: "batch"}
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        # The newer exporter would write the source files' paths into the model.
        torch.onnx.export(
            network,
            (torch.zeros(1, next(network.parameters()).shape[1], *shape),),
            path,
            dynamo=False,
            input_names=["picture"],
            dynamic_axes={"picture": free},
        )
