"""Algorithm 1: the rotation of a frontal face, from its symmetry (polar paper, section 2.3).

Compensation only adds a constant to each ray. So the rays are split into their means and their
detail, the detail is correlated once, and every round works on one number a ray.
"""

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import ArrayLike, NDArray

from polarface.arrays import Floats
from polarface.imaging.polar import as_images
from polarface.imaging.symmetry import mirror_rays

type Reals = NDArray[np.floating]

LIMIT = 30.0
"""Degrees searched on each side of upright, by default."""

_BATCH = 8  # polar images that stay in the processor's cache together


def estimate_rotation(
    polar: ArrayLike, limit: float = LIMIT, *, rounds: int = 1
) -> NDArray[np.float64]:
    """Return how far each face is turned, in degrees counter-clockwise.

    The light is compensated, and the θ within ±`limit` with the largest
    ``c(θ) = corr(Q1, Q2) + corr(Q3, Q4)`` wins. Q1 and Q3 are the quarters of the polar image
    that start at θ and θ + 180°; Q2 and Q4 are their mirrors.

    Parameters
    ----------
    polar : array of shape (..., rings, rays)
    rounds : above 1, the paper's repeated form for severe light. Each further round compensates
        the light afresh about the axis that the last one found.

    Returns
    -------
    degrees : array of shape (...), in whole rays. 0 for an image without contrast.
    """
    polar = as_images(polar)
    rings, rays = polar.shape[-2:]
    if rays % 4 or not 0 <= limit < 90 or rounds < 1:
        raise ValueError(
            f"Cannot search ±{limit}° over {rays} rays in {rounds} rounds. Use a limit from 0° "
            "to under 90°, a number of rays that divides by 4, and one round or more."
        )
    stack, reach = polar.reshape(-1, rings, rays), int(limit * rays / 360)
    shifts = np.empty(len(stack))
    for start in range(0, len(stack), _BATCH):
        shifts[start : start + _BATCH] = _best_shifts(stack[start : start + _BATCH], reach, rounds)
    return (shifts * (360 / rays)).reshape(polar.shape[:-2])


def undo_rotation(polar: ArrayLike, degrees: ArrayLike) -> Floats:
    """Roll polar images (..., rings, rays) back by their `degrees`, to the nearest ray."""
    polar = as_images(polar)
    rays = polar.shape[-1]
    shifts = np.broadcast_to(np.rint(np.multiply(degrees, rays / 360)), polar.shape[:-2])
    columns = (np.arange(rays) + shifts.astype(int)[..., None, None]) % rays
    return np.take_along_axis(polar, columns, axis=-1)


def _best_shifts(polars: Floats, reach: int, rounds: int) -> NDArray[np.intp]:
    count, rings, rays = polars.shape
    detail = polars.transpose(0, 2, 1).copy()
    means = np.einsum("nir->ni", detail)[..., None] / rings
    detail -= means
    detail_product = np.vecdot(*_quarters(detail, reach)) / rings
    energies = _quarters(np.vecdot(detail, detail)[..., None] / rings, reach)
    detail_a, detail_b = (np.einsum("...i->...", energy) for energy in energies)

    shifts = np.zeros(count, np.intp)
    for _ in range(rounds):
        mirrors = (mirror_rays(rays) + 2 * shifts[:, None]) % rays
        compensated = (means + np.take_along_axis(means, mirrors[..., None], axis=1)) / 2
        a, b = _quarters(compensated.astype(np.float64), reach)
        sum_a, sum_b = np.einsum("...i->...", a), np.einsum("...i->...", b)
        covariance = detail_product + np.vecdot(a, b) - sum_a * sum_b / a.shape[-1]
        spread_a = detail_a + np.vecdot(a, a) - sum_a**2 / a.shape[-1]
        spread_b = detail_b + np.vecdot(b, b) - sum_b**2 / b.shape[-1]
        scores = (covariance / np.sqrt(np.maximum(spread_a * spread_b, 1e-60))).sum(axis=1)
        shifts = scores.argmax(axis=1) - reach
    return np.where(np.ptp(polars, axis=(1, 2)) > 0, shifts, 0)


def _quarters(rays: Reals, reach: int) -> tuple[Reals, Reals]:
    """Return (Q1, Q3) and (Q2, Q4) of (n, rays, depth) at each shift, as (n, 2, shifts, pixels).

    With a ray to a row, a quarter at any shift is one stretch of memory, so these are views
    of two short runs of rays, and nothing is rolled.
    """
    count, quarter = rays.shape[1], rays.shape[1] // 4
    run, halves = np.arange(-reach, reach + quarter), np.array([[0], [2 * quarter]])
    forward = rays.take(halves + run, axis=1, mode="wrap")
    backward = rays.take(count // 2 - halves - run, axis=1, mode="wrap")
    shape = (len(rays), 2, 2 * reach + 1, quarter * rays.shape[2])
    strides = (*forward.strides[:3], forward.itemsize)
    return as_strided(forward, shape, strides), as_strided(backward, shape, strides)[:, :, ::-1]
