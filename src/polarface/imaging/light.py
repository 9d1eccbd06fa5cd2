"""Cancelling the light on a picture."""

import cv2
import numpy as np

from polarface.arrays import Floats, Grey


def log_brightness(picture: Grey) -> Floats:
    """Return the picture on a scale where light adds to the face and does not multiply it."""
    black = 0.02 * cv2.mean(picture)[0] + 1e-6
    return np.asarray(cv2.log(picture + np.float32(black)), np.float32)


def normalise_light(picture: Grey) -> Floats:
    """Return the picture's detail, with the same contrast in shadow as in light.

    Light varies slowly, so a high-pass filter removes it from the logarithm. Dividing by the local
    contrast then tames the edges of shadows. A gain on the whole picture changes nothing.
    """
    log = log_brightness(picture)
    return _even_contrast(log - _blur(log, 2.0, reach=4), 3.0, faintest=0.02)


def fine_texture(picture: Grey) -> Floats:
    """Return `normalise_light` for the finest detail alone, where shading has least to add."""
    log = log_brightness(picture)
    detail = _blur(log, 0.5, reach=2) - _blur(log, 1.0, reach=3)
    return np.tanh(0.7 * _even_contrast(detail, 1.6, faintest=0.002))


def _even_contrast(detail: Floats, sigma: float, faintest: float) -> Floats:
    energy = _blur(detail * detail, sigma, reach=5)
    return detail / np.sqrt(energy + np.float32(faintest**2))


def _blur(picture: Floats, sigma: float, reach: int) -> Floats:
    return np.asarray(cv2.GaussianBlur(picture, (2 * reach + 1,) * 2, sigma), np.float32)
