"""Local correlation (Xu, Yang, Jin and Zheng 2006, sections 2 and 3).

Within a small block a change of light is close to one gain, and ``|a · b| / (|a| |b|)`` does not
see a gain. As printed, the correlation is not centred, and it is 0 if either block is all zero.
"""

from itertools import pairwise, product

import numpy as np
from numpy.typing import ArrayLike

from polarface.arrays import Floats
from polarface.imaging.polar import as_images

type Grid = tuple[int, int]
"""How many (rows, columns) of blocks a picture is cut into."""

PAPER_GRID = (8, 8)


def local_correlation(a: ArrayLike, b: ArrayLike, blocks: Grid = PAPER_GRID) -> float:
    """Return the mean block correlation of two pictures, from 0 to 1.

    The paper sums over the blocks; the mean ranks alike and does not grow with the grid.
    """
    return float(block_correlations(a, b, blocks).mean())


def block_correlations(a: ArrayLike, b: ArrayLike, blocks: Grid = PAPER_GRID) -> Floats:
    """Return the correlation of each pair of blocks of two pictures, in the shape of the grid."""
    a, b = _comparable(a, b, ndim=2)
    products = _unit_length(split_blocks(a, blocks)) * _unit_length(split_blocks(b, blocks))
    return np.minimum(np.abs(products.sum(axis=-1)), 1).reshape(blocks)


def local_correlations(probes: ArrayLike, gallery: ArrayLike, blocks: Grid = PAPER_GRID) -> Floats:
    """Return `local_correlation` for all pairs of two stacks, in shape (probes, gallery).

    The paper's classifier names each probe after the largest entry of its row.
    """
    probes, gallery = _comparable(probes, gallery, ndim=3)
    return correlate_parts(split_blocks(probes, blocks), split_blocks(gallery, blocks))


def cosine_similarities(probes: ArrayLike, gallery: ArrayLike) -> Floats:
    """Return the paper's holistic baseline: the correlation with the whole picture as one block."""
    return local_correlations(probes, gallery, blocks=(1, 1))


def correlate_parts(probes: Floats, gallery: Floats) -> Floats:
    """Return the mean correlation of all pairs of two (n, blocks, length) arrays.

    A block's vector may hold its pixels or features of them, such as modular PCA's weights.
    """
    probes, gallery = _unit_length(probes), _unit_length(gallery)
    total = np.zeros((len(probes), len(gallery)), np.float32)
    for block in range(probes.shape[1]):  # one at a time, so that memory is that of the result
        total += np.abs(probes[:, block] @ gallery[:, block].T)
    return np.minimum(total / probes.shape[1], 1)


def split_blocks(images: Floats, blocks: Grid) -> Floats:
    """Cut (..., height, width) into (..., blocks, pixels), the blocks in reading order.

    Where the grid does not divide the picture, blocks differ in size by a pixel and the smaller
    are padded with zeros, which change no correlation. Every pixel is in exactly one block.
    """
    *stack, height, width = images.shape
    rows, columns = blocks
    if not (1 <= rows <= height and 1 <= columns <= width):
        raise ValueError(
            f"A picture of {height} × {width} pixels cannot be cut into {rows} × {columns} "
            "blocks. Use one block at least, and no more blocks than pixels, each way."
        )
    tallest, widest = -(-height // rows), -(-width // columns)
    parts = np.zeros((*stack, rows * columns, tallest, widest), np.float32)
    spans = product(_spans(height, rows), _spans(width, columns))
    for block, ((top, bottom), (left, right)) in enumerate(spans):
        parts[..., block, : bottom - top, : right - left] = images[..., top:bottom, left:right]
    return parts.reshape(*stack, rows * columns, tallest * widest)


def _spans(length: int, count: int) -> list[tuple[int, int]]:
    return list(pairwise(length * edge // count for edge in range(count + 1)))


def _unit_length(vectors: Floats) -> Floats:
    # Squares in float64, because those of a very dark block vanish in float32.
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors, dtype=np.float64))[..., None]
    return np.divide(vectors, np.where(lengths > 0, lengths, 1), dtype=np.float32)


def _comparable(a: ArrayLike, b: ArrayLike, ndim: int) -> tuple[Floats, Floats]:
    a, b = as_images(a), as_images(b)
    if a.ndim != ndim or b.ndim != ndim or a.shape[-2:] != b.shape[-2:]:
        wanted = "(height, width)" if ndim == 2 else "(n, height, width)"
        raise ValueError(
            f"Cannot correlate shapes {a.shape} and {b.shape}. "
            f"Give two grey arrays of shape {wanted} with the same height and width."
        )
    return a, b
