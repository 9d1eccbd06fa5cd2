"""Random people, blended from ORL's and from rendered heads, under any light."""

import csv
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from math import atan, cos, degrees, radians
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from polarface.arrays import Floats
from polarface.detection.finder import find_faces
from polarface.imaging.aligned import AlignedFace
from polarface.imaging.pose import EYE_LINE, NOSE_BASE, Pose, sample_frontal, typical_depth
from polarface.imaging.rendering.heads import CANVAS, blur, make_head, smooth_noise
from polarface.imaging.rendering.optics import shade, turning_map
from polarface.sources.reading import Photo, read_grey

HELD_OUT = tuple(f"s{number}" for number in range(4, 41, 4))
"""ORL's people that nothing is fitted on, so that they can be tested."""

HEADS, EXPRESSIONS, SHAPES, LIGHTS = 500, 3, 120, 40
MILD_LIGHTS = 10
X, Y = CANVAS.grid()


@dataclass(frozen=True)
class Portrait:
    """A frontal face on the canvas, and the yaw at which it was taken."""

    albedo: Floats
    mask: Floats
    yaw: float = 0.0


@dataclass(frozen=True)
class Person:
    """A blend of two sources, with its own proportions, skin marks and relief."""

    first: int
    second: int
    share: Floats
    mirrored: bool
    warp: Floats
    marks: Floats
    shape: int


class Population:
    """The sources and lights from which people are drawn."""

    def __init__(self, data: Path, rng: Generator) -> None:
        self._data = data
        self.sources = _read_orl(data)
        self.real = len(self.sources)
        self.shading = []
        for person in range(HEADS):
            # The demo and the tests use small numbers, which must not be fitted on.
            heads = [make_head(10**9 + person, expression) for expression in range(EXPRESSIONS)]
            relief = 0.4 + 0.6 * shade(heads[0].depth, 0, 15)[0]
            self.sources.append([Portrait(head.albedo * relief, head.mask) for head in heads])
            if person < SHAPES:
                self.shading.append([_light(heads[0].depth, rng, n) for n in range(LIGHTS)])
        depths = [typical_depth(CANVAS) * rng.uniform(0.75, 1.25) for _ in range(5)]
        self.turns = {yaw: [turning_map(d, yaw) for d in depths] for yaw in range(-48, 49, 3)}
        self.warps = [
            np.dstack([smooth_noise(rng, CANVAS.shape, grain) for _ in "xy"])
            for grain in rng.uniform(22, 60, 200)
        ]
        self.marks = [_marks(rng) for _ in range(400)]
        self.pixels = np.dstack(np.indices(CANVAS.shape, dtype=np.float32)[::-1])
        from_eyes = (np.abs(X) - 0.5) ** 2 + (Y - EYE_LINE) ** 2
        self.warp_strength = (1 - np.exp(-from_eyes / 0.1))[..., None]  # the eyes stay in place

    @cached_property
    def sharp_faces(self) -> list[list[AlignedFace]]:
        """Every second person of London. ORL is grey, and too coarse to show pores and stubble."""
        people = sorted((self._data / "london").iterdir())[::2]
        return [
            [find_faces(Photo(photo))[0].aligned for photo in sorted(person.glob("*.jpg"))]
            for person in people
        ]

    def person(self, rng: Generator, real_share: float = 0.8) -> Person:
        """Return a new person."""

        def source(real: bool) -> int:
            return int(rng.integers(self.real) if real else rng.integers(self.real, HEADS))

        real = rng.random() < real_share
        first, second = source(real), source(real or rng.random() < 0.4)
        if rng.random() < 0.4:  # the upper face of one over the lower face of the other
            share = np.clip(0.5 + rng.choice([-3, 3]) * (Y - rng.uniform(-0.25, 0.35)), 0, 1)
        else:
            share = np.full_like(Y, rng.choice([0, rng.uniform(0, 0.5)]))
        warp = self.warps[rng.integers(len(self.warps))] * np.float32(rng.normal(0, 1.3))
        warp[..., 1] += np.maximum(Y - 0.1, 0).clip(0, 0.5) * np.float32(rng.normal(0, 6))
        warp[..., 1] += (Y - EYE_LINE) * np.float32(rng.normal(0, 3))
        return Person(
            first,
            second,
            share.astype(np.float32),
            mirrored=rng.random() < 0.5,
            warp=self.pixels + warp * self.warp_strength,
            marks=1 + self.marks[rng.integers(len(self.marks))] * np.float32(rng.uniform(-1, 1)),
            shape=int(rng.integers(SHAPES)),
        )

    def photograph(self, person: Person, rng: Generator, harsh: float) -> Portrait:
        """Return the person, turned and lit at random. `harsh` is the odds of a hard light."""
        first, second = (self._portrait(index, rng) for index in (person.first, person.second))
        albedo = first.albedo + person.share * (second.albedo - first.albedo)
        mask, yaw = first.mask, first.yaw
        if person.mirrored:
            albedo, mask, yaw = cv2.flip(albedo, 1), cv2.flip(mask, 1), -yaw
        albedo = albedo * person.marks

        hard = rng.random() < harsh
        if hard or rng.random() < 0.6:
            light = rng.integers(MILD_LIGHTS, LIGHTS) if hard else rng.integers(MILD_LIGHTS)
            diffuse, gloss = self.shading[person.shape][light].astype(np.float32)
            fill = _log_uniform(rng, 0.012, 0.25) if hard else _log_uniform(rng, 0.08, 1)
            bounced = self.shading[person.shape][rng.integers(LIGHTS)][0].astype(np.float32)
            albedo = albedo * (diffuse + fill * (0.7 + 0.6 * bounced))
            albedo += gloss * (0.35 * rng.random() ** 2)

        yaw = yaw * rng.uniform(0.6, 1.1) + rng.normal(0, rng.choice([3, 8, 20]))
        yaw = 3 * round(np.clip(yaw, -48, 48) / 3)
        columns, rows = self.turns[yaw][rng.integers(5)]
        rows = rows + typical_depth(CANVAS) * np.float32(rng.normal(0, 5))  # a nod
        where = cv2.remap(person.warp, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        albedo, mask = (
            cv2.remap(layer, where, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            for layer in (albedo, mask)
        )
        return Portrait(albedo, mask, yaw)

    def _portrait(self, source: int, rng: Generator) -> Portrait:
        return self.sources[source][rng.integers(len(self.sources[source]))]


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _light(depth: Floats, rng: Generator, number: int) -> Floats:
    if number < MILD_LIGHTS:
        azimuth, elevation = rng.normal(0, 18), rng.normal(10, 16)
    else:
        azimuth = rng.choice([-1, 1]) * rng.uniform(25, 118)
        elevation = rng.uniform(-40, 65)
        if number % 5 == 0:
            azimuth, elevation = rng.normal(0, 25), rng.choice([-60, -50, -40, 50, 70, 85])
    diffuse, gloss = shade(blur(depth, rng.uniform(0.5, 1.6)), azimuth, elevation)
    # Light spreads a little under the skin.
    return np.array([0.85 * diffuse + 0.15 * blur(diffuse, 5), gloss], np.float16)


def _marks(rng: Generator) -> Floats:
    return sum(0.035 * smooth_noise(rng, CANVAS.shape, grain) for grain in (2.5, 5, 12, 30))


def _read_orl(data: Path) -> list[list[Portrait]]:
    """Return each fitted person's photos, made frontal, with the nose at its usual height."""
    labels = defaultdict(list)
    with (data / "eyes" / "orl.csv").open(newline="") as file:
        for name, *numbers in list(csv.reader(file))[1:]:
            left, right, nose = np.array(numbers, float).view(complex)
            nose = (nose - (left + right) / 2) / (right - left)
            labels[name.split("/")[0]].append((name, left, right, nose))

    people = []
    for person, photos in labels.items():
        if person in HELD_OUT:
            continue
        portraits = []
        for name, left, right, nose in photos:
            yaw = degrees(atan(nose.real / 0.45))
            eyes, line = (left + right) / 2, right - left
            between = Pose(
                eyes.real, eyes.imag, abs(line) / cos(radians(yaw)), -np.angle(line, deg=True)
            )
            pose = replace(between.then(Pose(0, -EYE_LINE, 1)), yaw=yaw).resized(3)
            picture = cv2.resize(read_grey(data / "orl" / name), None, None, 3, 3, cv2.INTER_CUBIC)
            inside = np.pad(np.ones_like(picture)[1:-1, 1:-1], 1)
            stretch = nose.imag * cos(radians(yaw)) / (NOSE_BASE - EYE_LINE)
            eye_row = CANVAS.pose.point(0, EYE_LINE)[1]
            move = np.array([[1, 0, 0], [0, 1 / stretch, eye_row * (1 - 1 / stretch)]])
            albedo, mask = (
                cv2.warpAffine(
                    sample_frontal(layer, pose, CANVAS).clip(0, 1),
                    move,
                    CANVAS.shape[::-1],
                    borderMode=cv2.BORDER_REPLICATE,
                )
                for layer in (picture, inside)
            )
            mask[[0, -1]] = mask[:, [0, -1]] = 0
            portraits.append(Portrait(albedo, mask, yaw))
        people.append(portraits)
    return people
