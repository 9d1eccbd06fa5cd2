"""Photos of made-up people, for the demo, the tests, the benchmarks and fitting."""

import numpy as np
lazy import cv2

from polarface.arrays import Floats, Grey
from polarface.imaging.pose import Pose, Window, sample
from polarface.imaging.rendering.heads import CANVAS, make_head, smooth_noise
from polarface.imaging.rendering.optics import shade, turn

__all__ = ["place", "render_photo"]


def render_photo(
    person: int,
    *,
    seed: int = 0,
    light: tuple[float, float] = (0, 0),
    rotation: float = 0,
    scale: float = 1,
    yaw: float = 0,
    size: tuple[int, int] = (320, 240),
) -> Grey:
    """Return a photo of a made-up person, in 256 grey levels.

    Parameters
    ----------
    person : int
        Who it is. Each number is another face.
    seed : int
        Picks the expression, the background, the place in the frame and the noise.
    light : tuple of float
        The lamp's azimuth (positive to the right) and elevation, in degrees.
    rotation, yaw : float
        The tilt and the turn of the head, in degrees.
    scale : float
        At 1, the eyes are a fifth of the photo's shorter side apart.
    size : tuple of int
        The width and height of the photo.
    """
    rng = np.random.default_rng([person, seed])
    head = make_head(person, expression=seed)
    diffuse, gloss = shade(head.depth, *light)
    lit = head.albedo * (0.04 + diffuse) + 0.1 * gloss
    layers = turn(np.dstack([lit * head.mask, head.mask]), head.depth, yaw)

    unit = scale * min(size) / 5
    x, y = np.divide(size, 2) + rng.uniform(-0.15, 0.15, 2) * unit
    face, cover = cv2.split(place(layers, Pose(x, y, unit, rotation), size))
    wall = lit.mean() * np.exp(0.3 * smooth_noise(rng, face.shape, min(size) / 5))
    photo = face + wall * (1 - cover) + rng.normal(0, 0.002, face.shape)
    return (np.rint(255 * photo.clip(0, 1)) / 255).astype(np.float32)


def place(layers: Floats, pose: Pose, size: tuple[int, int]) -> Floats:
    """Return a picture of `size` in which `layers`, drawn on the canvas, lie at `pose`."""
    frame = Window(*size, unit=1)
    return sample(layers, CANVAS.pose.then(frame.pose.seen_from(pose)), frame)
