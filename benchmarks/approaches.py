"""How often someone enrolled is announced as a stranger first, and how soon arrivals come.

python benchmarks/approaches.py [--fitted]
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from harness import print_table
from PIL import Image
from sets import Sets, Trial

from polarface import Recognizer, Visit, detect

SETS = "webcam", "caltech", "muct", "lfw", "poses"
MOST_PEOPLE, MOST_WALKS, HOUSEHOLD = 25, 25, 5
FPS, SIZE = 5, (640, 480)
MIN_FACE = 15  # the default at 1080p
CLEAR = 30
"""Pixels between the eyes from which a frontal face counts as clear."""
WALK = 100 / np.concatenate([np.arange(9, 2, -0.25), np.full(10, 2)])
"""Each frame's eye distance: from 9 m to 2 m at 1.25 m/s, before a 1080p camera that sees 62°."""
TURN = np.repeat([90, 75, 60, 45, 0], [3, 3, 3, 3, 10])


class Approach(NamedTuple):
    person: str
    frames: list[np.ndarray]
    clear_from: float


def filmed(photo: Path, eye_distances: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Return the photo's middle face at these sizes, swaying, with blur, noise and compression."""
    pixels = np.asarray(Image.open(photo).convert("RGB"))
    middle, frames = np.array(pixels.shape[1::-1]) / 2, []
    poses = [face.pose for face in detect(pixels)]
    pose = min(poses, key=lambda each: np.hypot(*(each.pole - middle)) / each.unit, default=None)
    pole, unit = (pose.pole, pose.unit) if pose else (middle, len(pixels) / 5)
    for scale in eye_distances / unit:
        small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        turn = cv2.getRotationMatrix2D(np.multiply(pole, scale), rng.normal(0, 2), 1)
        turn[:, 2] += np.divide(SIZE, 2) - np.multiply(pole, scale) + rng.normal(0, 2, 2)
        frame = cv2.GaussianBlur(
            cv2.warpAffine(small, turn, SIZE, borderValue=[110] * 3), (0, 0), 1
        )
        noisy = cv2.add(frame, rng.integers(0, 8, frame.shape, np.uint8))
        frames.append(
            cv2.imdecode(cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 50])[1], 1)
        )
    return frames


def approaches(name: str, trial: Trial) -> Iterator[Approach]:
    rng = np.random.default_rng(0)
    if name != "poses":
        probes = random.Random(0).sample(trial.probes, min(len(trial.probes), MOST_WALKS))
        for person, photo in probes:
            yield Approach(person, filmed(photo, WALK, rng), np.argmax(WALK >= CLEAR) / FPS)
        return
    for person, photo in trial.gallery:  # `front.jpg` is enrolled, so they end by looking down
        for side in "+-":
            stems = [f"tilt+00_pan{side}{x}" if x else "tilt-30_pan+00" for x in TURN]
            frames = [filmed(photo.with_stem(x), np.array([40]), rng)[0] for x in stems]
            yield Approach(person, frames, np.argmax(TURN == 0) / FPS)


def announced(recognizer: Recognizer, approach: Approach) -> list[Visit]:
    """Return the arrivals of the face in the middle. Each one's `end` is when it was announced."""
    arrivals: list[Visit] = []
    callbacks = {"on_arrival": arrivals.append, "on_stranger": arrivals.append}
    area = 0.47, 0.4, 0.06, 0.2
    list(recognizer.watch(approach.frames, fps=FPS, min_face=MIN_FACE, area=area, **callbacks))
    return arrivals


def household(trial: Trial, visitor: str, *, is_member: bool) -> Recognizer:
    others = [shot for shot in trial.gallery if shot.person != visitor][: HOUSEHOLD - 1]
    recognizer = Recognizer()
    for person, photo in others + [x for x in trial.gallery if is_member and x.person == visitor]:
        faces = detect(photo)
        middle = np.divide(faces[0].photo_size, 2)
        face = min(faces, key=lambda each: np.hypot(*(each.pose.pole - middle)) / each.pose.unit)
        recognizer.enroll_face(face, person, force=True)
    return recognizer


def row(name: str, fitted: bool) -> list[object]:
    trial = Sets()[name]
    trial = trial.among(sorted(trial.fitted if fitted else trial.held_out)[:MOST_PEOPLE])
    counts = defaultdict(int)
    for approach in approaches(name, trial):
        own, strange = (
            announced(household(trial, approach.person, is_member=is_member), approach)
            for is_member in (True, False)
        )
        named = [each for each in own if each.name == approach.person]
        counts["Visits"] += 1
        counts["named"] += bool(named)
        counts["stranger first"] += bool(named) and own[0].name is None
        counts["stranger ever"] += bool(named) and not all(each.name for each in own)
        counts["in time"] += bool(named) and named[0].end <= approach.clear_from + 0.7
        counts["stranger"] += bool(strange) and not any(each.name for each in strange)
        counts["stranger again"] += len(strange) > 1
        counts["stranger in time"] += bool(strange) and strange[0].end <= approach.clear_from + 0.7
    return [f"`{name}`", *counts.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--fitted", action="store_true", help="the half that the rule was chosen on"
    )
    fitted = parser.parse_args().fitted
    print("In time: by a frame at most 0.6 s after the face is clear.\n")
    enrolled = "Enrolled: named", "A stranger first", "A stranger at any time", "Named in time"
    header = "Set", "Visits", *enrolled, "Not enrolled: a stranger", "More than once", "In time"
    print_table(header, (row(name, fitted) for name in SETS))


if __name__ == "__main__":
    main()
