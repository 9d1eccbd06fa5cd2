"""Made-up heads: a height field and its albedo, drawn in face coordinates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
lazy import cv2

from polarface.arrays import Floats
from polarface.imaging.pose import EYE_LINE, NOSE_BASE, Window

CANVAS = Window(160, 208, 48)
type Field = NDArray[Any]
"""A value at each point of the canvas."""


@dataclass(frozen=True)
class Head:
    """A frontal head on the canvas. `depth` is towards the camera from the eyes."""

    albedo: Floats
    depth: Floats
    mask: Floats


def make_head(person: int, expression: int = 0) -> Head:
    """Return the head of a made-up person. Expression 0 is neutral."""
    rng = np.random.default_rng([1, person])
    mood = np.random.default_rng([2, person, expression])
    smile, gape, squint, frown = mood.random(4) ** 3 if expression else np.zeros(4)

    sketch = _Sketch(rng)
    sketch.add_nose()
    sketch.add_beard()
    sketch.add_mouth(float(smile), float(gape))
    sketch.add_eyes(float(squint), gaze=mood.normal(0, 0.015))
    sketch.add_brows(float(frown))
    sketch.add_hair()
    return Head(sketch.albedo, sketch.depth, sketch.mask)


def blur(picture: Field, sigma: float) -> Floats:
    """Return the picture under a Gaussian blur."""
    return np.asarray(cv2.GaussianBlur(np.asarray(picture, np.float32), (0, 0), sigma), np.float32)


def smooth_noise(rng: Generator, shape: tuple[int, ...], grain: float) -> Floats:
    """Return noise of about unit strength, in blotches `grain` pixels across."""
    coarse = rng.standard_normal([int(side / grain) + 2 for side in shape], np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def _bump(x: Field, y: Field, width: float, height: float | Field) -> Field:
    return np.exp(-np.minimum((x / width) ** 2 + (y / height) ** 2, 30))


def _inside(margin: Field, softness: float = 0.02) -> Field:
    """Return 1 where `margin` is positive and 0 elsewhere, with a soft edge."""
    return np.clip(0.5 + margin / softness, 0, 1)


class _Sketch:
    """A head being drawn. Every trait is drawn from `rng`, in an order that no mood changes."""

    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self.between = between = rng.uniform
        x, y = CANVAS.grid()
        # No face is quite symmetric. The eyes stay put, because they define the frame.
        lopsided = 0.018 * (1 - _bump(np.abs(x) - 0.5, y - EYE_LINE, 0.3, 0.3))
        self.x = x = x + lopsided * self.noise(28)
        self.y = y = y + lopsided * self.noise(28)
        self.side = np.abs(x)

        width, chin, jaw = between(1.0, 1.22), between(1.15, 1.45), between(1.8, 2.8)
        below = np.maximum(y + 0.4, 0) / (chin + 0.4)
        above = np.maximum(-0.4 - y, 0) / 1.5
        self.radius = (self.side / width) ** 2.3 + below**jaw + above**2.4
        self.face = _inside(1 - self.radius, 0.05)
        ears = _inside(_bump(self.side - width, y + 0.25, between(0.1, 0.2), 0.36) - 0.4, 0.1)
        neck = _inside(between(0.7, 0.9) - self.side + np.maximum(y - 1.5, 0) * 1.5) * (y > 0)
        self.mask = np.maximum(self.face, np.maximum(ears, neck))

        upright = (self.side / width) ** 2.3 + below ** (jaw + 1.5) + above**3.4
        dome = np.sqrt(np.maximum(1.02 - upright, 0)) * _inside(1 - self.radius, 0.25)
        self.depth = (dome - 0.86) * between(1.0, 1.35) + 0.006 * self.noise(12)
        self.depth += 0.35 * _bump(x, y - 1.9, 0.7, 0.6)
        self.depth += between(0.02, 0.1) * _bump(self.side - 0.6, y, 0.3, between(0.2, 0.4))
        self.depth += between(0.1, 0.3) * _bump(x, y - chin + 0.25, between(0.3, 0.5), 0.25)
        self.depth += 0.0012 * self.noise(2.5)

        self.skin, self.hair = between(0.22, 0.8), between(0.1, 0.55)
        mottle = 0.04 * self.noise(14) + 0.03 * self.noise(5) + 0.025 * self.noise(2)
        moles = np.maximum(self.noise(2.5) - between(2.2, 3.2), 0)
        self.albedo = self.skin * np.exp(mottle - moles)

    def noise(self, grain: float) -> Floats:
        return smooth_noise(self.rng, CANVAS.shape, grain)

    def paint(self, cover: Field, tone: float | Field) -> None:
        self.albedo += cover * (tone - self.albedo)

    def add_nose(self) -> None:
        x, between = self.x, self.between
        y = self.y - NOSE_BASE - between(-0.07, 0.09)
        wings, height = between(0.18, 0.28), between(0.2, 0.36)
        along = np.clip((y + 0.9) / 0.75, 0, 1)
        ridge = (between(0.05, 0.3) + along ** between(1, 1.8)) * _inside(y + 0.9, 0.4)
        across = np.exp(-np.minimum((x / (0.1 + between(0.03, 0.09) * along)) ** 2, 30))
        bridge = 0.8 * height * ridge * across * _inside(-0.05 - y, 0.14)
        tip = np.sqrt(np.maximum(1 - (x / between(0.13, 0.19)) ** 2 - ((y + 0.14) / 0.16) ** 2, 0))
        wing = 1 - ((self.side - wings + 0.02) / 0.12) ** 2 - ((y + 0.1) / 0.11) ** 2
        wing = between(0.08, 0.14) * np.sqrt(np.maximum(wing, 0))
        self.depth += blur(np.maximum(bridge, np.maximum(0.9 * height * tip, wing)), 1.1)
        slant = between(-0.1, 0.4) * (self.side - 0.14)
        nostril = _bump(self.side - 0.62 * wings, y + 0.04 + slant, 0.07, between(0.015, 0.045))
        self.paint(0.9 * nostril, 0.03)
        self.albedo *= 1 - 0.25 * _bump(self.side - wings - 0.1, y + 0.09, 0.025, 0.09)

    def add_beard(self) -> None:
        thickness = max(self.between(-1.3, 0.9), 0)
        moustache = _inside(_bump(self.x, self.y - 0.4, 0.45, 0.13) - 0.4, 0.4)
        beard = _inside(self.y - 0.75 + self.between(0, 0.8) * self.side**2, 0.3) * self.face
        cover = np.maximum(moustache, beard * self.between(0, 1)) * (1 + 0.3 * self.noise(1.5))
        self.paint(np.clip(thickness * cover, 0, 1), self.skin * self.hair)

    def add_mouth(self, smile: float, gape: float) -> None:
        between = self.between
        x = self.x / (between(0.36, 0.5) + 0.1 * smile)
        y = self.y - between(0.5, 0.66) + (between(-0.05, 0.04) + 0.1 * smile) * x**2
        self.depth += between(0.08, 0.17) * _bump(self.x, y + 0.05, 0.5, 0.35)
        taper = np.maximum(1 - x**2, 0)
        gap = 0.13 * max(gape, 0.7 * smile) * taper
        bow = 1 - between(0, 0.4) * _bump(x, y, 0.15, 1)
        upper, lower = between(0.04, 0.12) * taper * bow, between(0.07, 0.17) * taper**0.7
        lips = _inside(y + upper, 0.03) * _inside(gap + lower - y, 0.04) * _inside(taper - 0.1, 0.2)
        self.albedo *= 1 - between(0.1, 0.4) * lips
        parting = _bump(np.maximum(np.abs(x) - 0.9, 0), y - gap / 2, 0.15, 0.016 + gap / 2)
        self.paint(0.85 * parting, 0.04)
        self.paint(_inside(np.minimum(y - 0.02, np.minimum(0.75 * gap, 0.09) - y)), 0.7)
        self.depth += 0.04 * blur(lips, 1.5) - 0.03 * parting
        self.depth -= between(0.01, 0.06) * _bump(x, y - gap - 0.24, 0.8, 0.08)
        crease = self.side - 0.36 - between(0.3, 0.6) * (self.y - 0.1)
        fold = _bump(crease, self.y - 0.33, 0.04, 0.25) * (between(0, 0.6) + smile)
        self.depth -= 0.025 * fold
        self.albedo *= 1 - 0.15 * fold

    def add_eyes(self, squint: float, gaze: float) -> None:
        between = self.between
        out = self.side - 0.5
        y = self.y - EYE_LINE + between(-0.05, 0.2) * out
        socket = _bump(out + 0.08, y + 0.02, 0.3, 0.19)
        self.depth += 0.05 * _bump(out, y, 0.19, 0.12) - between(0.05, 0.18) * socket
        self.albedo *= 1 - between(0.05, 0.4) * socket

        arch = 1 - (out / between(0.19, 0.245)) ** 2
        ends = _inside(arch + 0.15, 0.3)
        top = between(0.05, 0.095) * arch * (1 - 0.7 * squint)
        bottom = between(0.04, 0.065) * arch * (1 - 0.4 * squint)
        opening = _inside(y + top) * _inside(bottom - y) * ends
        from_pupil = np.hypot(out - gaze * np.sign(self.x), y + 0.015)
        self.paint(opening, between(0.45, 0.75))
        self.paint(opening * _inside(between(0.085, 0.105) - from_pupil), between(0.04, 0.25))
        self.paint(opening * _inside(0.04 - from_pupil), 0.02)
        self.paint(0.9 * ends * _bump(out, y + top, 1, between(0.014, 0.03)), 0.03)
        for line, strength in (-top - between(0.04, 0.08), 0.45), (bottom + between(0, 0.1), 0.3):
            wrinkle = between(0, strength) * ends * _bump(out, y - line, 1, 0.018)
            self.albedo *= 1 - wrinkle
            self.depth -= 0.03 * wrinkle

    def add_brows(self, frown: float) -> None:
        between = self.between
        out = self.side - between(0.48, 0.58)
        y = self.y - EYE_LINE + between(0.2, 0.36) - 0.05 * frown
        y += between(-0.1, 0.2) * out - between(0.2, 1.0) * out**2
        self.depth += between(0.02, 0.08) * _bump(out + 0.1, y, 0.45, 0.14)
        thickness = between(0.035, 0.085) * np.clip(1 - between(0, 1.5) * out, 0.3, 2)
        brow = _inside(_bump(out, y, between(0.3, 0.42), thickness) - 0.4, 0.6)
        cover = brow * between(0.5, 1) * (1 + 0.2 * self.noise(1.5))
        self.paint(np.clip(cover, 0, 1), self.skin * self.hair * 0.7)

    def add_hair(self) -> None:
        x, y, between = self.x, self.y, self.between
        strands = cv2.resize(self.noise(1.5)[:14], CANVAS.shape[::-1]).astype(np.float32)
        line = between(-1.75, -0.95) + between(0.1, 0.5) * x**4 + between(-0.2, 0.2) * x
        fringe = _inside(line - y + between(0.01, 0.08) * strands, 0.08)
        sides = _inside(between(-1, 1) ** 3 * 1.8 - y, 0.2) * (1 - self.face)
        hair = np.maximum(fringe, sides) * _inside(between(1.2, 1.7) - self.radius, 0.1)
        self.paint(hair, self.skin * self.hair * 0.7 * np.exp(0.3 * strands))
        self.depth += hair * (0.05 + 0.004 * strands)
        self.mask = np.maximum(self.mask, hair) * _inside(1.58 - self.side) * _inside(y + 2.08)
