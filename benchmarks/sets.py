"""The test sets, each as one enrolled photo a person and the probes."""

import csv
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from polarface.imaging.rendering import render_photo

SHARED = Path(__file__).resolve().parents[2] / "shared"
WORK = Path(tempfile.gettempdir()) / "polarface-benchmarks"
REPORTED_SEED = 1
"""The hard-light sets were developed on with seed 0."""
UNFITTED_ORL = {f"s{number}" for number in range(4, 41, 4)}


class Shot(NamedTuple):
    person: str
    path: Path


class Trial(NamedTuple):
    gallery: list[Shot]
    probes: list[Shot]
    cropped: bool = False
    unseen: frozenset[str] = frozenset()
    """People on whom nothing was developed or fitted, where the set has both kinds."""


class Sets:
    """Writes the derived sets under `work` when they are first asked for."""

    def __init__(self, work: Path = WORK, seed: int = REPORTED_SEED, share: float = 1.0) -> None:
        self.data = SHARED / "data"
        self.work, self.seed, self.share = work / f"seed-{seed}-share-{share}", seed, share

    def __getitem__(self, name: str) -> Trial:
        return getattr(self, name.replace("-", "_"))()

    def crops(self) -> Trial:
        return self._hard_light("gallery", "crops", cropped=True)

    def tilted(self) -> Trial:
        return self._hard_light("gallery", "tilted", cropped=True)

    def scenes(self) -> Trial:
        return self._hard_light("scene-gallery", "scenes", cropped=False)

    def caltech(self) -> Trial:
        return _first_enrolled(_by_folder(self.data.glob("caltech/*/*.jpg")))

    def yale(self) -> Trial:
        shots = [Shot(path.stem, path) for path in sorted(self.data.glob("yale/subject*"))]
        return _first_enrolled(sorted(shots, key=lambda shot: shot.path.suffix != ".normal"))

    def yale_distinct(self) -> Trial:
        """`yale` without the files that are exact copies of others."""
        trial = self.yale()
        first = {shot.path.read_bytes(): shot for shot in reversed(trial.gallery + trial.probes)}
        return trial._replace(probes=[shot for shot in trial.probes if shot in first.values()])

    def orl(self) -> Trial:
        trial = _first_enrolled(_by_folder(self.data.glob("orl/*/*.pgm")))
        return trial._replace(cropped=True, unseen=frozenset(UNFITTED_ORL))

    def orl_turned(self) -> Trial:
        """Each person's most frontal photo, and those with the nose well off the middle."""
        with (self.data / "eyes" / "orl.csv").open(newline="") as file:
            rows = list(csv.reader(file))[1:]
        offsets = {}
        for name, *numbers in rows:
            left, right, nose = np.array(numbers, float).view(complex)
            offsets[self.data / "orl" / name] = abs(((nose - left) / (right - left)).real - 0.5)
        trial = _first_enrolled(sorted(_by_folder(offsets), key=lambda shot: offsets[shot.path]))
        probes = [shot for shot in trial.probes if offsets[shot.path] > 0.1]
        return Trial(trial.gallery, probes, cropped=True, unseen=frozenset(UNFITTED_ORL))

    def crops_32(self) -> Trial:
        """Subsets 2 and 3 of `crops`, and their gallery, at 32×32."""
        trial = self.crops()
        moderate = [shot for shot in trial.probes if shot.path.name[:2] in ("s2", "s3")]

        def shrink(image: Image.Image, _: int) -> Image.Image:
            return image.resize((32, 32), Image.Resampling.BOX)

        return trial._replace(
            gallery=self._altered("crops-32", trial.gallery, shrink),
            probes=self._altered("crops-32", moderate, shrink),
        )

    def caltech_30(self) -> Trial:
        """`caltech` with each probe tilted by 30°, left and right in turn."""
        trial = self.caltech()

        def tilt(image: Image.Image, number: int) -> Image.Image:
            return image.convert("L").rotate(30 * (-1) ** number, Image.Resampling.BICUBIC, True)

        return trial._replace(probes=self._altered("caltech-30", trial.probes, tilt))

    def rendered_turned(self) -> Trial:
        """Forty rendered people from the front, and turned by 15°, 30° and 45° each way."""
        shots = []
        for person in range(100 * self.seed, 100 * self.seed + 40):
            for seed, yaw in enumerate((0, -45, -30, -15, 15, 30, 45)):
                path = self.work / "rendered-turned" / str(person) / f"{yaw}.png"
                if not path.exists():
                    photo = render_photo(person, seed=seed, yaw=yaw, light=(10, 15))
                    _save(Image.fromarray(np.rint(255 * photo).astype(np.uint8)), path)
                shots.append(Shot(str(person), path))
        return _first_enrolled(shots)

    def strangers(self) -> list[Shot]:
        return [Shot(path.stem, path) for path in sorted(self.data.glob("strangers/*.jpg"))]

    @cached_property
    def _hard_light_folder(self) -> Path:
        folder = self.work / "hard-light"
        if not folder.exists():
            unfinished = folder.with_suffix(".part")
            script = SHARED / "tools" / "hard_light_sets.py"
            options = "--seed", str(self.seed), "--share", str(self.share)
            subprocess.run([sys.executable, script, unfinished, *options], check=True)
            unfinished.rename(folder)
        return folder

    def _hard_light(self, gallery: str, probes: str, *, cropped: bool) -> Trial:
        enrolled, rest = (
            _by_folder(self._hard_light_folder.glob(f"{name}/*/*")) for name in (gallery, probes)
        )
        return Trial(enrolled, rest, cropped, frozenset(shot.person for shot in enrolled[1::2]))

    def _altered(
        self, name: str, shots: list[Shot], alter: Callable[[Image.Image, int], Image.Image]
    ) -> list[Shot]:
        altered = []
        for number, (person, source) in enumerate(shots):
            path = self.work / name / person / f"{source.stem}.png"
            if not path.exists():
                with Image.open(source) as image:
                    _save(alter(image, number), path)
            altered.append(Shot(person, path))
        return altered


def _by_folder(paths: Iterable[Path]) -> list[Shot]:
    return [Shot(path.parent.name, path) for path in sorted(paths)]


def _first_enrolled(shots: list[Shot]) -> Trial:
    gallery = sorted({shot.person: shot for shot in reversed(shots)}.values())
    return Trial(gallery, [shot for shot in shots if shot not in gallery])


def _save(image: Image.Image, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, compress_level=1)
