"""Elastic local correlation: each block counts at the small shift where it fits best."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import as_strided

from polarface.arrays import Floats

_LARGEST_PRODUCT = 2**18
"""For more multiplications OpenBLAS wakes threads, which then spin on other photos' cores."""


@dataclass(frozen=True)
class Band:
    """Feature maps that are correlated in a `grid` of squares, `block` cells a side.

    A block may shift by up to `reach` cells each way, so maps carry a margin that wide. `coupling`
    is how much say a block's neighbours have in its shift: at 0 blocks move freely, and towards 1
    they move together, as the parts of a turning head do.
    """

    grid: tuple[int, int]
    block: int
    channels: int
    reach: int
    coupling: float

    @property
    def layout(self) -> tuple[int, int]:
        """The number of blocks, and of values in each."""
        return self.grid[0] * self.grid[1], self.block**2 * self.channels

    def blocks(self, maps: Floats) -> Floats:
        """Return an enrolled face's maps as blocks of length 1, in `layout`."""
        inner = maps[self.reach :, self.reach :]
        blocks, lengths = self._shifted(inner, shifts=1)
        return blocks[:, 0] / lengths

    def cosines(self, probe: Floats, faces: Floats) -> Floats:
        """Return the cosines (blocks, shifts, faces) of a probe's maps with faces in `blocks`."""
        blocks, lengths = self._shifted(probe, shifts=2 * self.reach + 1)
        cosines = _product(blocks, faces.transpose(1, 2, 0))
        cosines /= lengths[..., None]
        return cosines

    def fits(self, cosines: Floats) -> Floats:
        """Return (blocks, faces): the cosine, averaged with its neighbours', at its best shift."""
        return self.smoothed(cosines.transpose(1, 0, 2)).max(axis=0, initial=0)

    def at_best_shifts(self, probe: Floats, cosines: Floats) -> Floats:
        """Return the probe's blocks, of length 1, each where one face's `cosines` are best."""
        best = np.arange(len(cosines)), self.smoothed(cosines).argmax(axis=1)
        blocks, lengths = self._shifted(probe, shifts=2 * self.reach + 1)
        return blocks[best] / lengths[best][:, None]

    def smoothed(self, values: Floats) -> Floats:
        """Return values (..., blocks, faces), each averaged with its neighbours'."""
        return _product(self._neighbours, values)

    @cached_property
    def _neighbours(self) -> Floats:
        down, across = (
            np.eye(n) + self.coupling * (np.eye(n, k=1) + np.eye(n, k=-1)) for n in self.grid
        )
        weights = np.kron(down, across)
        return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)

    def _shifted(self, maps: Floats, shifts: int) -> tuple[Floats, Floats]:
        """Return each block at each shift, (blocks, shifts², values), and the length of each."""
        (rows, columns), side = self.grid, self.block
        maps = np.ascontiguousarray(maps, np.float32)
        # Cutting upright strips first leaves each block in one piece, which is quick to copy.
        down, across, _ = maps.strides
        strips = as_strided(
            maps,
            (columns, shifts, len(maps), side * self.channels),
            (side * across, across, down, maps.itemsize),
        ).copy()
        column, right, down, value = strips.strides
        blocks = as_strided(
            strips,
            (rows, columns, shifts, shifts, self.layout[1]),
            (side * down, column, down, right, value),
        ).reshape(rows * columns, shifts**2, -1)
        return blocks, np.sqrt(np.vecdot(blocks, blocks) + 1e-6)


def similarity(fits: Floats, shared: Floats | None = None, chance: float = 0) -> Floats:
    """Return the root mean square of each face's `Band.fits`.

    Squaring lets the blocks that fit outweigh those lost to shadow, glasses or a smile. A block is
    brought down to `chance` as far as `shared`, (blocks, faces) from 0 to 1, says that both faces
    show something else there.
    """
    squares = np.square(fits)
    if shared is not None:
        squares -= shared * np.maximum(squares - chance**2, 0)
    return np.sqrt(squares.mean(axis=0))


def against_chance(cosines: Floats) -> Floats:
    """Return the cosines in units of their spread over all shifts, in that block and overall.

    Blurred faces and straight edges correlate well with anything, but then at every shift.
    """
    power = np.einsum("bsf,bsf->bf", cosines, cosines) / cosines.shape[1]
    return cosines / np.sqrt((power + power.mean(axis=0)) / 2 + 1e-6)[:, None]


def _product(a: Floats, b: Floats) -> Floats:
    """Return ``a @ b``, a few columns at a time so that it stays on this thread."""
    step = max(_LARGEST_PRODUCT // (a.shape[-2] * a.shape[-1]), 1)
    if b.shape[-1] <= step:
        return a @ b
    return np.concatenate([a @ b[..., at : at + step] for at in range(0, b.shape[-1], step)], -1)
