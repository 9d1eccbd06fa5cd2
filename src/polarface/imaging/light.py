"""Cancelling the light on a picture."""

from functools import reduce

import numpy as np
from numpy.typing import NDArray
lazy import cv2

from polarface.arrays import Floats, Grey
from polarface.sources.pixels import Pixels

_SHADOW = 0.2  # lifting anything brighter costs small faces their contrast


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


def exposure(face: Grey) -> tuple[float, float]:
    """Return the median and the highlights of the middle of an aligned face."""
    height, width = face.shape
    middle = face[height // 3 : height * 5 // 6 : 4, width // 4 : width * 3 // 4 : 4]
    levels = np.sort(middle, axis=None)
    return float(levels[len(levels) // 2]), float(levels[len(levels) * 97 // 100])


def lift_face(rgb: Floats, face: Grey) -> Floats:
    """Return a view of the aligned `face`, exposed as the pretrained networks expect.

    A gain takes the face's highlights near white, and a gamma its median to mid-grey. Nothing is
    made darker.
    """
    median, highlight = exposure(face)
    gain = max(1.0, 0.85 / max(highlight, 1 / 255))
    gamma = min(1.0, np.log(0.45) / np.log(np.clip(median * gain, 0.02, 0.45)))
    lifted = np.clip(rgb * np.float32(gain), 1e-6, 1)
    return np.asarray(cv2.pow(lifted, gamma), np.float32) if gamma < 1 else lifted


def lift_shadows(pixels: Pixels) -> NDArray[np.uint8]:
    """Return RGB planes with dark regions brightened, so that a backlit face shows."""
    (height, width), planes = pixels.shape[:2], cv2.split(pixels)
    white = 255 if pixels.dtype == np.uint8 else 1
    brightest = np.asarray(reduce(cv2.max, planes), np.float32)
    zoom = 1 / min(8, height, width)  # averaging is only quick at a whole ratio
    coarse = cv2.resize(brightest, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    level = _blur(np.asarray(coarse, np.float32) / white, 4.0, reach=10)
    gain = cv2.resize(np.maximum(_SHADOW / (level + 0.002), 1) * (255 / white), (width, height))
    lifted = [cv2.multiply(plane, gain, dtype=cv2.CV_8U) for plane in planes]
    return np.broadcast_to(lifted, (3, height, width))
