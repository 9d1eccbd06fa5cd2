"""Each command and public function, at a usual size and at ten times that."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from sets import Sets
from timing import POLARFACE, Cost, call_cost, command_cost

import polarface


def growth_rows(sets: Sets, scratch: Path) -> Iterator[list[object]]:
    usual, tenfold = (dict(_costs(sets, scratch / f"times-{times}", times)) for times in (1, 10))
    for work in usual:
        yield [work, usual[work], tenfold[work]]


def _costs(sets: Sets, scratch: Path, times: int) -> Iterator[tuple[str, Cost]]:
    people, faces = scratch / "people", scratch / "faces"
    people.mkdir(parents=True)
    for shot in sets.strangers()[: 100 * times]:
        shutil.copy(shot.path, people)
    for person, path in sets["orl"].probes[: 36 * times]:
        (faces / person).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, faces / person)
    photo, gallery = scratch / "photo.jpg", scratch / "people.gallery"
    with Image.open(sets["caltech"].probes[0].path) as image:
        image.resize([round(side * (2.26 * times) ** 0.5) for side in image.size]).save(photo)

    once, run = partial(command_cost, POLARFACE, repeats=1), partial(command_cost, POLARFACE)
    yield "`enroll`, 100 crops", once("enroll", gallery, people, "--cropped")
    yield "`enroll --sync`, nothing changed", run("enroll", gallery, people, "--cropped", "--sync")
    yield "`identify`, those 100 crops", once("identify", gallery, people, "--cropped")
    yield "`identify`, one photo of 1.2 MP", run("identify", gallery, photo)
    yield "`verify`, two photos of 1.2 MP", run("verify", photo, photo)
    yield "`explain`, 1.2 MP", once("explain", gallery, photo, "--output", scratch / "why.png")
    yield "`evaluate`, 36 crops", once("evaluate", faces, "--cropped")
    yield "`list`, 100 people", run("list", gallery)
    yield "`rename`", once("rename", gallery, "0001", "someone")
    yield "`remove`", once("remove", gallery, "someone")

    with polarface.Recognizer(gallery) as recognizer:
        yield "`Recognizer.identify`, 1.2 MP", call_cost(partial(recognizer.identify, photo))
        yield "`Recognizer.verify`, 1.2 MP", call_cost(partial(recognizer.verify, photo, photo))
        yield "`Recognizer.people`, 100", call_cost(recognizer.people)
    pictures = np.random.default_rng(0).random((100 * times, 100, 80), np.float32)
    to_polar = partial(polarface.to_polar, pictures, (40, 65), 70)
    yield "`to_polar`, 100 pictures", call_cost(to_polar)
    yield (
        "`compensate_symmetry`, 100",
        call_cost(partial(polarface.compensate_symmetry, to_polar())),
    )
    strip = pictures[: 10 * times].reshape(-1, 80)
    correlate = partial(polarface.local_correlation, strip, strip, blocks=(8, 8))
    yield "`local_correlation`, 80,000 pixels", call_cost(correlate)
