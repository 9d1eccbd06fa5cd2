"""Data augmentation: random backgrounds, crops and camera faults."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from fitting.population import Population, Portrait, X, Y
from polarface.arrays import Floats, Grey
from polarface.imaging.pose import Pose, Window, sample
from polarface.imaging.rendering.heads import CANVAS, blur, smooth_noise

CLUTTER_SIDE = 320


class Augmenter:
    """Composes portraits over backgrounds, and adds blur, gamma and noise."""

    def __init__(self, population: Population, rng: Generator) -> None:
        self.population = population
        self.clutter = [_clutter(rng) for _ in range(900)]
        self.noise = rng.standard_normal((2 * CLUTTER_SIDE, 2 * CLUTTER_SIDE), np.float32)

    def background(self, rng: Generator, window: Window) -> Grey:
        """Return a picture without a face: mostly clutter, at times a bit of a head."""
        if rng.random() < 0.12:
            people = self.population
            portrait = people.photograph(people.person(rng, 0.9), rng, harsh=0.3)
            zoom = rng.uniform(1.1, 3)
            pose = CANVAS.pose.then(Pose(*rng.uniform(-1.1, 1.1, 2), 1, rng.uniform(0, 360)))
            return sample(portrait.albedo, replace(pose, unit=window.unit / zoom), window) + 0.002
        angle = (
            rng.normal(0, 4) + 90 * rng.integers(4) if rng.random() < 0.7 else 360 * rng.random()
        )
        pose = Pose(
            *rng.uniform(70, CLUTTER_SIDE - 70, 2), window.unit * rng.uniform(0.6, 1.3), angle
        )
        return sample(self.clutter[rng.integers(len(self.clutter))], pose, window)

    def faceless(self, rng: Generator) -> Portrait:
        """Return clutter in a head's outline, to teach that an outline alone is no face."""
        outline = self.population.sources[rng.integers(60)][0].mask
        pattern = self.background(rng, Window(CANVAS.width, CANVAS.height, 1))
        if rng.random() < 0.5:
            pattern = blur(pattern, rng.uniform(1, 3))
        return Portrait((pattern + 0.01) ** np.float32(rng.random() ** 2), outline)

    def compose(
        self, portrait: Portrait, pose: Pose, window: Window, rng: Generator, background: Grey
    ) -> Grey:
        """Lay the portrait over `background` at `pose`: whole, cut out, or cropped."""
        albedo, mask, style = portrait.albedo, portrait.mask, rng.random()
        if style < 0.5:
            albedo, inside = _crop(albedo, rng)
            mask = np.ones_like(mask) if style < 0.35 else inside
        elif style < 0.7:
            oval = (X / rng.uniform(1, 1.3)) ** 2 + ((Y + 0.25) / rng.uniform(1.5, 1.9)) ** 2
            mask = mask * np.clip((1 - oval) * 15, 0, 1)

        source = CANVAS.pose.then(window.pose.seen_from(pose))
        face, cover = sample(albedo, source, window), sample(mask, source, window)
        level = cv2.mean(albedo[60:150, 40:120])[0] * np.exp(rng.normal(-0.1, 0.7))
        background = background * np.float32(level / (cv2.mean(background)[0] + 1e-6))
        return background + cover * (face - background)

    def degrade(self, scene: Floats, rng: Generator, max_blur: float) -> Grey:
        """Apply random gamma, exposure, noise and up to `max_blur` pixels of blur."""
        if rng.random() < 0.3:
            scene = blur(scene, rng.uniform(0.3, max_blur))
        scene = cv2.pow(np.maximum(scene, 0) / (scene.max() + 1e-6), np.exp(rng.normal(0, 0.25)))
        peak = 255 * rng.uniform(0.6, 1.4) if rng.random() < 0.88 else 10 * 12 ** rng.random()
        top, left = rng.integers(CLUTTER_SIDE, size=2)
        grain = self.noise[top : top + scene.shape[0], left : left + scene.shape[1]]
        noise = 0.06 * 10 ** (rng.random() ** 2) + 0.015 * peak * rng.random() ** 16
        levels = (
            scene * np.float32(peak) + grain * np.float32(noise) + np.float32(rng.uniform(-0.3, 3))
        )
        # Real pictures are averaged down to this size, so they have more than 256 grey levels.
        return np.clip(np.rint(3 * levels) / 765, 0, 1)


def _crop(albedo: Floats, rng: Generator) -> tuple[Floats, Floats]:
    """Return the albedo with the edges of a random crop repeated outwards, and that crop."""
    frame = Pose(*rng.normal(0, 0.08, 2).tolist(), 1, float(rng.normal(0, rng.choice([2, 14]))))
    size = 0.72 + 0.5 * rng.random() ** 1.5
    width, height = size * rng.uniform(0.95, 1.05), size * rng.uniform(1.05, 1.25)
    x, y = Pose(0, 0, 1).seen_from(frame).point(X, Y)
    inside = (np.abs(x) < width) & (np.abs(y) < height)
    where = CANVAS.pose.then(frame).point(x.clip(-width, width), y.clip(-height, height))
    return cv2.remap(albedo, *where, cv2.INTER_LINEAR), inside.astype(np.float32)


def _clutter(rng: Generator) -> Grey:
    """Return a made-up background: blotches, heaps of shapes, shelves, gratings and writing."""
    background = _texture(rng)
    if rng.random() < 0.15:
        return background
    canvas = np.clip(background * rng.uniform(40, 160), 0, 255).astype(np.uint8)
    odds = rng.dirichlet(np.full(6, 0.6))
    count = int(8 * 120 ** rng.random())
    for size in np.sort(
        np.minimum(2.5 / rng.uniform(0.0005, 1, count) ** 0.6 * rng.uniform(1, 4), 150)
    )[::-1]:
        _draw_shape(canvas, rng, int(rng.choice(6, p=odds)), size)
    background = (canvas.astype(np.float32) + 3) / 255
    if rng.random() < 0.5:
        where = np.indices(background.shape, dtype=np.float32)[::-1]
        bend, grain = rng.uniform(1, 7), rng.uniform(10, 50)
        where += [bend * smooth_noise(rng, background.shape, grain) for _ in "xy"]
        background = cv2.remap(background, *where, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    if rng.random() < 0.15:  # teaches that symmetry alone is no face
        background[:, CLUTTER_SIDE // 2 :] = background[:, CLUTTER_SIDE // 2 - 1 :: -1]
    return blur(background, rng.uniform(0.3, 1.2)) * _texture(rng) ** rng.uniform(0.1, 1)


def _texture(rng: Generator) -> Floats:
    slope, finest = rng.uniform(0, 1.3), rng.integers(4)
    grains = [1, 2, 4, 8, 16, 32, 64][finest : finest + rng.integers(1, 8)]
    noise = sum(
        grain**slope * smooth_noise(rng, (CLUTTER_SIDE, CLUTTER_SIDE), grain) for grain in grains
    )
    return np.exp(noise * np.float32(0.03 * 25 ** rng.random() / noise.std()))


def _draw_shape(canvas: Grey, rng: Generator, kind: int, size: float) -> None:
    at = rng.integers(CLUTTER_SIDE, size=2)
    reach = (size * np.exp(rng.normal(0, 0.6, 2))).astype(int) + 1
    tone, smooth = int(255 * rng.random() ** 1.5), cv2.LINE_AA
    if kind == 0:
        cv2.ellipse(canvas, at, reach // 2, 180 * rng.random(), 0, 360, tone, -1, smooth)
    elif kind == 1:
        cv2.rectangle(canvas, at, at + reach, tone, int(rng.choice([-1, -1, 1, 2])))
    elif kind == 2:
        corners = at + rng.normal(0, size, (rng.integers(3, 6), 2)).astype(int)
        cv2.fillPoly(canvas, [corners], tone, smooth)
    elif kind == 3:
        arc, thickness = rng.uniform(30, 360), int(rng.integers(1, 4))
        cv2.ellipse(canvas, at, reach * 2, 360 * rng.random(), 0, arc, tone, thickness, smooth)
    elif kind == 4:
        step, regular = int(rng.integers(2, 9)), rng.random() < 0.4
        for x in range(at[0], at[0] + 3 * reach[0], step * (1 + regular)):
            spine = (tone, 0) if regular else (int(rng.integers(255)), int(rng.integers(6)))
            cv2.rectangle(canvas, (x, at[1] + spine[1]), (x + step, at[1] + reach[1]), spine[0], -1)
    else:
        text = "".join(map(chr, rng.integers(48, 123, rng.integers(2, 14))))
        cv2.putText(
            canvas, text, at, int(rng.integers(8)), min(size / 25 + 0.2, 2), tone, 1, smooth
        )
