"""Time the papers' steps beside scikit-image and beside literal loops over the printed steps.

    python benchmarks/paper_steps.py

Each side runs on the same arrays and is timed in CPU seconds, so more cores help neither.
The work does not depend on what the pictures show, so they are smooth noise.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.transform import warp_polar
from threadpoolctl import threadpool_limits

from polarface.arrays import Floats
from polarface.imaging.polar import Interpolation, to_polar
from polarface.locating.rotation import estimate_rotation
from polarface.locating.scale import SCALES, estimate_scale

POLE = (40, 65)


@dataclass(frozen=True)
class Timing:
    """Seconds an image, for polarface and for its peer."""

    work: str
    peer: str
    seconds: float
    peer_seconds: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def time_paper_steps() -> list[Timing]:
    """Return every row."""
    return [time_polar("cubic"), time_polar("linear"), time_rotation(), time_scale()]


def time_polar(interpolation: Interpolation, count: int = 64) -> Timing:
    """Time 80 × 100 crops to 70 × 360. A loop is the peer's faster way to do a batch."""
    crops, order = pictures(count), {"linear": 1, "cubic": 3}[interpolation]
    ours = _seconds(lambda: to_polar(crops, POLE, 70, interpolation=interpolation))
    peer = _seconds(lambda: [warp_polar(c, POLE[::-1], radius=70, order=order) for c in crops])
    return Timing(f"Polar transform, {interpolation}", "warp_polar", ours / count, peer / count)


def time_rotation(count: int = 32) -> Timing:
    """Time steps 2 to 4 of Algorithm 1 on 70 × 360, over ±30°."""
    polars = to_polar(pictures(count), POLE, 70)
    ours = _seconds(lambda: estimate_rotation(polars))
    peer = _seconds(lambda: [literal_rotation(polar) for polar in polars])
    return Timing("Algorithm 1", "literal loop", ours / count, peer / count)


def time_scale(count: int = 4) -> Timing:
    """Time steps 2 and 3 of Algorithm 2 on 40 × 90, over 15 people and 101 scales."""
    polars = to_polar(pictures(15), POLE, 40, rays=90)
    ours = _seconds(lambda: estimate_scale(polars[:count], polars))
    peer = _seconds(lambda: [literal_scale(polar, polars) for polar in polars[:count]])
    return Timing("Algorithm 2", "literal loop", ours / count, peer / count)


def literal_rotation(polar: Floats, limit: int = 30, rounds: int = 1) -> int:
    """Algorithm 1 as printed, for 360 rays."""
    found = 0
    for _ in range(rounds):
        upright = np.roll(polar, -found, axis=1)
        means = upright.mean(axis=0)
        delta = means - means[(180 - np.arange(360)) % 360]
        compensated = np.roll(upright - delta / 2, found, axis=1)
        scores = []
        for theta in range(-limit, limit + 1):
            p = np.roll(compensated, -theta, axis=1)
            q1, q2 = p[:, :90], p[:, 180:90:-1]
            q3, q4 = p[:, 180:270], p[:, np.arange(360, 270, -1) % 360]
            scores.append(_corrcf(q1, q2) + _corrcf(q3, q4))
        found = int(np.argmax(scores)) - limit
    return found


def literal_scale(polar: Floats, means: Floats) -> NDArray[np.float64]:
    """Algorithm 2 as printed: the table c(i, s), whose largest entry is the answer."""
    rings, rays = means.shape[1:]
    scores = np.empty((len(means), len(SCALES)))
    for person, mean in enumerate(means):
        for index, scale in enumerate(SCALES):
            stretch = np.array([[1, 0, 0], [0, scale, 0]])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            resized = cv2.warpAffine(polar, stretch, (rays, rings), flags=flags)
            scores[person, index] = _corrcf(mean, resized)
    return scores


def pictures(count: int) -> Floats:
    """Return smooth random 80 × 100 pictures."""
    noise = np.random.default_rng(0).random((count, 100, 80), np.float32)
    return np.stack([cv2.GaussianBlur(picture, (0, 0), 1.5) for picture in noise])


def _corrcf(a: Floats, b: Floats) -> float:
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


def _seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the least CPU time of a few runs on one thread."""
    threads, times = cv2.getNumThreads(), []
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
    cv2.setNumThreads(threads)
    return min(times)


def main() -> None:
    for row in time_paper_steps():
        print(
            f"{row.work:<24}{row.seconds * 1e3:7.3f} ms   "
            f"{row.peer:<13}{row.peer_seconds * 1e3:8.2f} ms   {row.ratio:5.0f}×"
        )


if __name__ == "__main__":
    main()
