"""Made-up things in front of a face: covers, frames, lines, print and reflections."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from polarface.arrays import Floats, Grey
from polarface.imaging.pose import EYE_LINE, Pose, Window, sample

CANVAS = Window(288, 288, 96)
_SMOOTH = cv2.LINE_AA


def overlay(face: Grey, window: Window, clutter: Grey, rng: Generator) -> tuple[Grey, Floats]:
    """Return the face with one thing in front of it, and how much of each pixel that hides."""
    kind = _KINDS[rng.choice(len(_KINDS), p=_SHARES)]
    tilt = (
        rng.normal(0, 3) if kind in (_cover, _frames) or rng.random() < 0.5 else rng.uniform(0, 360)
    )
    pose = CANVAS.pose.then(Pose(*rng.normal(0, 0.05, 2), np.exp(rng.normal(0, 0.06)), tilt))
    opacity = sample(kind(rng).astype(np.float32) / 255, pose, window)
    level = np.float32(np.quantile(face, 0.8))
    pattern = clutter / (clutter.mean() + 1e-6)
    if kind is _cover:
        folds = sample(_lines(rng).astype(np.float32) / 255, pose, window) * rng.uniform(0, 0.4)
        paint = level * rng.uniform(0.1, 1.6) * (pattern if rng.random() < 0.4 else 1 - folds)
    elif kind is _frames:
        paint = level * (rng.uniform(0.02, 0.4) if rng.random() < 0.8 else rng.uniform(1.2, 1.6))
    elif kind is _pane:
        opacity, paint = opacity * rng.uniform(0.1, 0.4), level * pattern
    else:
        opacity *= 0.03 ** rng.random()
        paint = level * (rng.uniform(0, 0.5) if rng.random() < 0.5 else rng.uniform(1.2, 1.8))
    return (face + opacity * (paint - face)).astype(np.float32), opacity


def _blank() -> np.ndarray:
    return np.zeros(CANVAS.shape, np.uint8)


def _pixels(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.rint(np.stack(CANVAS.pose.point(x, y), axis=-1)).astype(np.int32)


def _cover(rng: Generator) -> np.ndarray:
    """A mask or scarf, a brim, or any flat thing."""
    x, style = np.linspace(-1.5, 1.5, 31), rng.random()
    if style < 0.55:
        edge = rng.uniform(-0.4, 0.35) + rng.uniform(0, 0.4) * np.abs(x) ** rng.uniform(0.7, 2)
        corners = _pixels(np.r_[x, 1.5, -1.5], np.r_[edge, 1.5, 1.5])
    elif style < 0.65:
        edge = rng.uniform(-0.9, -0.5) + rng.uniform(-0.15, 0.15) * x**2
        corners = _pixels(np.r_[x, 1.5, -1.5], np.r_[edge, -1.5, -1.5])
    else:
        sides = np.exp(rng.normal(5.6, 0.6)) / 2, rng.uniform(25, 110)
        corners = cv2.boxPoints((rng.uniform(50, 238, 2), sides, 180 * rng.random()))
    return cv2.fillPoly(_blank(), [corners.astype(np.int32)], 255, _SMOOTH)


def _frames(rng: Generator) -> np.ndarray:
    """Spectacles with heavy frames, at times tinted."""
    canvas, turn = _blank(), np.linspace(0, 2 * np.pi, 48)
    power, width, height = rng.uniform((0.35, 0.33, 0.2), (1, 0.46, 0.38))
    x, y = (np.sign(each) * np.abs(each) ** power for each in (np.cos(turn), np.sin(turn)))
    thickness, level = int(rng.integers(3, 12)), EYE_LINE + rng.uniform(0, 0.1)
    tint = int(rng.uniform(100, 255)) if rng.random() < 0.2 else 0
    for side in -1, 1:
        rim = _pixels(side * (width + 0.1) + width * x, level + height * y)
        cv2.fillPoly(canvas, [rim], tint, _SMOOTH)
        arm = _pixels(side * np.array([2 * width + 0.1, 1.3]), np.full(2, level - 0.1))
        cv2.polylines(canvas, [rim, arm], False, 255, thickness, _SMOOTH)
    bridge = _pixels(np.array([-0.1, 0.1]), np.full(2, level - 0.1))
    return cv2.polylines(canvas, [bridge], False, 255, thickness, _SMOOTH)


def _lines(rng: Generator) -> np.ndarray:
    """Bars, a mesh, or the waves of security printing."""
    canvas, along = _blank(), np.arange(-8, CANVAS.width + 8, 3)
    period, thickness = 9 * 9 ** rng.random(), int(1 + 5 * rng.random() ** 3)
    height = rng.uniform(2, 16) * (rng.random() < 0.5)
    wave = height * np.sin(along / rng.uniform(6, 35) + rng.uniform(0, 7))
    for y in np.arange(-period * rng.random(), CANVAS.height + period, period):
        for sign in (1, -1) if height and period > 11 and thickness < 3 else (1,):
            line = np.rint(16 * np.stack([along, y + sign * wave], axis=-1)).astype(np.int32)
            cv2.polylines(canvas, [line], False, 255, thickness, _SMOOTH, 4)
    return np.maximum(canvas, canvas.T) if rng.random() < (0.15 if height else 0.6) else canvas


def _print(rng: Generator) -> np.ndarray:
    """A word or rows of text, as on a watermark or a stamp."""
    image, size = Image.fromarray(_blank()), int(14 * 6 ** rng.random())
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(size)
    pitch = size * rng.uniform(1.1, 2.2)
    rows = (
        np.arange(-size * rng.random(), 288, pitch)
        if rng.random() < 0.6
        else [rng.uniform(40, 200)]
    )
    bold = int(rng.integers(size // 25 + 1))
    for y in rows:
        text = "".join(map(chr, rng.integers(48, 123, 600 // size)))
        draw.text((rng.uniform(-40, 40), y), text, 255, font, stroke_width=bold)
    return np.asarray(image)


def _pane(rng: Generator) -> np.ndarray:
    """Glass that reflects a room."""
    return _blank() + 255


_KINDS: tuple[Callable[[Generator], np.ndarray], ...] = _cover, _frames, _lines, _print, _pane
_SHARES = 0.15, 0.11, 0.34, 0.35, 0.05
