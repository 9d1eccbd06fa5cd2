"""The test sets, each as one enrolled photo a person and the probes. See docs/data.md."""

import csv
import os
import re
import tempfile
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from alterations import ALTERATIONS, Portrait, sensor, shadow
from hard_light import hard_light_pictures
from numpy.typing import NDArray
from PIL import Image

from polarface import detect
from polarface.imaging.rendering import render_photo

DATA = Path(os.environ.get("POLARFACE_DATA") or Path(__file__).resolve().parents[2] / "shared/data")
WORK = Path(tempfile.gettempdir()) / "polarface-benchmarks"
REPORTED_SEED = 1
"""The hard-light sets were developed on with seed 0."""
SHARED_PATTERNS = "mask", "glasses", "wired-glass", "id-card", "watermark"
"""The alterations that are also tried on both the enrolled photo and the probe."""
STUDIO_ALTERATIONS = {
    **{
        kind: ALTERATIONS[kind]
        for kind in (*SHARED_PATTERNS, "night", "stretched", "blurred", "far")
    },
    "shadow": shadow,
    "colour-shadow": partial(shadow, mode="RGB"),
}
"""Tried on both sides of `muct`: many people, who also share a studio."""
UNFITTED = "webcam", "webcam-all", "poses", "profiles", "masks", "cctv"
"""Too small to split. Nothing is fitted on them, and they are reported whole."""
SENSORS = {
    "caltech-sensor": partial(sensor, zoom=0.5, gain=0.15, pixels=2.5),
    "london-sensor": partial(sensor, zoom=0.5, gain=0.5, pixels=2.5),
    "muct-sensor": partial(sensor, zoom=0.35, gain=0.9, pixels=3, columns=1),
}
"""Every photo of a set through one camera with a fixed pattern of noise."""
AGE_BANDS = {
    "ages-0-3": range(4),
    "ages-4-8": range(4, 9),
    "ages-9-19": range(9, 20),
    "ages-20": range(20, 200),
}


class Shot(NamedTuple):
    person: str
    path: Path


class Trial(NamedTuple):
    gallery: list[Shot]
    probes: list[Shot]
    cropped: bool = False
    middle: bool = False
    """The face meant is the one nearest the picture's centre, and not the largest."""
    everyone: list[str] | None = None
    """The people who are split into halves, if the trial lacks some of them."""
    related: bool = False
    """Names are FAMILY-ROLE, and a family stays in one half."""

    @property
    def people(self) -> list[str]:
        """Everyone enrolled, sorted with numbers by their value: s2 comes before s10."""
        return sorted({shot.person for shot in self.gallery}, key=_numbers_padded)

    @property
    def fitted(self) -> frozenset[str]:
        """The half of the people on whom weights and thresholds may be fitted."""
        if not self.related:
            return frozenset((self.everyone or self.people)[::2]).intersection(self.people)
        families = list(dict.fromkeys(map(family_of, self.people)))[::2]
        return frozenset(person for person in self.people if family_of(person) in families)

    @property
    def held_out(self) -> frozenset[str]:
        """The other half, on whom results are reported."""
        return frozenset(self.people) - self.fitted

    def among(self, people: Iterable[str]) -> Trial:
        """Return the trial with only these people's photos."""
        kept = set(people)
        gallery, probes = ([shot for shot in shots if shot.person in kept] for shots in self[:2])
        return self._replace(gallery=gallery, probes=probes)


class Sets:
    """The trials by name. Derived pictures are written under `work` when first asked for."""

    NAMES = (
        *("lfw", "webcam", "webcam-all", "muct", "london", "caltech", "yale", "yale-distinct"),
        *("orl", "orl-turned", "caltech-30", "rendered", "rendered-turned"),
        *("poses", "profiles", "masks", "cctv", "families", *AGE_BANDS, *SENSORS),
        *ALTERATIONS,
        *(f"{kind}-both" for kind in SHARED_PATTERNS),
        *(f"muct-{kind}" for kind in STUDIO_ALTERATIONS),
        *("crops-32", "crops", "tilted", "scenes"),
    )

    def __init__(
        self, work: Path = WORK, seed: int = REPORTED_SEED, share: float = 1.0, data: Path = DATA
    ) -> None:
        self.data, self.seed, self.share = data.resolve(), seed, share
        self.work = work / f"seed-{seed}-share-{share}"

    def __getitem__(self, name: str) -> Trial:
        if name not in self.NAMES:
            raise KeyError(f"There is no set {name!r}. Choose from {', '.join(self.NAMES)}.")
        if (kind := name.removesuffix("-both")) in ALTERATIONS:
            return self.altered(kind, both=kind != name)
        if name in SENSORS:
            return self.through_sensor(name)
        if name in AGE_BANDS:
            return self.ages(AGE_BANDS[name])
        if name.startswith("muct-"):
            return self.altered_studio(name.removeprefix("muct-"))
        return getattr(self, name.replace("-", "_"))()

    def lfw(self) -> Trial:
        return _first_enrolled(self._shots("lfw/*/*.jpg"))._replace(middle=True)

    def webcam_all(self) -> Trial:
        return _first_enrolled(self._shots("webcam/*/day*.jpg"))

    def webcam(self) -> Trial:
        """`webcam-all` without the probes from the day of the enrolled frame."""
        trial = self.webcam_all()
        days = {person: path.name.split("_")[0] for person, path in trial.gallery}
        probes = [s for s in trial.probes if s.path.name.split("_")[0] != days[s.person]]
        return trial._replace(probes=probes)

    def muct(self) -> Trial:
        """Without number 429, who appears to be number 088 again: see docs/data.md."""
        return _first_enrolled([s for s in self._shots("muct/*/*.jpg") if s.person != "429"])

    def london(self) -> Trial:
        return _first_enrolled(self._shots("london/*/*.jpg"))

    def caltech(self) -> Trial:
        return _first_enrolled(self._shots("caltech/*/*.jpg"))

    def yale(self) -> Trial:
        shots = [Shot(path.stem, path) for path in self._files("yale/subject*")]
        return _first_enrolled(sorted(shots, key=lambda shot: shot.path.suffix != ".normal"))

    def yale_distinct(self) -> Trial:
        """`yale` without the files that are exact copies of others."""
        trial = self.yale()
        first = {shot.path.read_bytes(): shot for shot in reversed(trial.gallery + trial.probes)}
        return trial._replace(probes=[shot for shot in trial.probes if shot in first.values()])

    def orl(self) -> Trial:
        return _first_enrolled(self._shots("orl/*/*.pgm"))._replace(cropped=True)

    def orl_turned(self) -> Trial:
        """Each person's most frontal photo, and those with the nose well off the middle."""
        offsets = {
            path: abs(((nose - left) / (right - left)).real - 0.5)
            for path, (left, right, nose) in self._points("orl").items()
        }
        trial = _first_enrolled(sorted(_by_folder(offsets), key=lambda shot: offsets[shot.path]))
        probes = [shot for shot in trial.probes if offsets[shot.path] > 0.1]
        return Trial(trial.gallery, probes, cropped=True)

    def poses(self) -> Trial:
        return _first_enrolled(self._shots("poses/*/*.jpg"))

    def profiles(self) -> Trial:
        """The probes of `poses` that are turned by 75° or 90°."""
        trial = self.poses()
        return trial._replace(probes=[s for s in trial.probes if s.path.stem[-2:] in ("75", "90")])

    def masks(self) -> Trial:
        """Each person's first bare photo, and their masked ones."""
        trial = _first_enrolled(self._shots("masks/*/*.jpg"))
        return trial._replace(probes=[s for s in trial.probes if s.path.stem.startswith("masked")])

    def cctv(self) -> Trial:
        return _first_enrolled(self._shots("cctv/*/*.jpg"))

    def families(self) -> Trial:
        """Without the probes that were cut from a photo that is enrolled for someone."""
        trial = _first_enrolled(self._shots("families/*/*.jpg"))
        enrolled = {(family_of(person), path.name) for person, path in trial.gallery}
        probes = [s for s in trial.probes if (family_of(s.person), s.path.name) not in enrolled]
        return Trial(trial.gallery, probes, related=True)

    def ages(self, years: range) -> Trial:
        """The photos at these ages, with the youngest enrolled. Everyone keeps their half."""
        shots = self._shots("ages/*/*.jpg")
        trial = _first_enrolled([shot for shot in shots if int(shot.path.stem[3:5]) in years])
        return trial._replace(everyone=_first_enrolled(shots).people)

    def portraits(self, folder: str) -> Trial:
        """One photo each of the people in a folder of `utkface` or `india`, and no probes."""
        return Trial([Shot(path.stem, path) for path in self._files(f"{folder}/*.jpg")], [])

    def caltech_30(self) -> Trial:
        """`caltech` with each probe tilted by 30°, left and right in turn."""

        def tilt(path: Path, angle: int) -> Image.Image:
            return _read(path, "L").rotate(angle, Image.Resampling.BICUBIC, expand=True)

        trial = self.caltech()
        probes = [
            self._derived("caltech-30", shot, partial(tilt, angle=30 * (-1) ** number))
            for number, shot in enumerate(trial.probes)
        ]
        return trial._replace(probes=probes)

    def altered(self, kind: str, *, both: bool) -> Trial:
        """`caltech` with its probes altered, and with `both` its enrolled photos too."""
        trial, points = self.caltech(), self._points("caltech")

        def alter(path: Path) -> Image.Image:
            return ALTERATIONS[kind](Portrait(_read(path, "RGB"), *points[path][:2]))

        def altered(shots: list[Shot]) -> list[Shot]:
            return [self._derived(kind, shot, alter, ".jpg") for shot in shots]

        return Trial(altered(trial.gallery) if both else trial.gallery, altered(trial.probes))

    def altered_studio(self, kind: str) -> Trial:
        """`muct` with every photo altered, about the eyes that the built-in detector finds."""

        def alter(path: Path) -> Image.Image:
            face = detect(path, method="elastic")[0]
            eyes = face.pose.eyes @ (1, 1j)
            return STUDIO_ALTERATIONS[kind](Portrait(_read(path, "RGB"), *eyes))

        gallery, probes = (
            [self._derived(f"muct-{kind}", shot, alter, ".jpg") for shot in shots]
            for shots in self.muct()[:2]
        )
        return Trial(gallery, probes)

    def through_sensor(self, name: str) -> Trial:
        def alter(path: Path) -> Image.Image:
            return SENSORS[name](_read(path, "L"))

        sides = self[name.removesuffix("-sensor")][:2]
        return Trial(*([self._derived(name, shot, alter) for shot in shots] for shots in sides))

    def rendered(self) -> Trial:
        """Sixty rendered people, lit from the front, and thrice from anywhere with a tilt."""
        rng, shots = np.random.default_rng(self.seed), []
        for person in range(10_000 + 100 * self.seed, 10_060 + 100 * self.seed):
            shots.append(self._rendered("rendered", person, "0", light=(0, 10)))
            for seed in 1, 2, 3:
                azimuth, elevation, tilt = rng.uniform((-75, -20, -20), (75, 45, 20))
                view = {"seed": seed, "light": (azimuth, elevation), "rotation": tilt}
                shots.append(self._rendered("rendered", person, str(seed), **view))
        return _first_enrolled(shots)

    def rendered_turned(self) -> Trial:
        """Forty rendered people from the front, and turned by 15°, 30° and 45° each way."""
        shots = [
            self._rendered("rendered-turned", person, str(yaw), seed=seed, yaw=yaw, light=(10, 15))
            for person in range(100 * self.seed, 100 * self.seed + 40)
            for seed, yaw in enumerate((0, -45, -30, -15, 15, 30, 45))
        ]
        return _first_enrolled(shots)

    def crops(self) -> Trial:
        return Trial(self._hard_light("gallery"), self._hard_light("crops"), cropped=True)

    def tilted(self) -> Trial:
        return Trial(self._hard_light("gallery"), self._hard_light("tilted"), cropped=True)

    def scenes(self) -> Trial:
        return Trial(self._hard_light("scene-gallery"), self._hard_light("scenes"))

    def crops_32(self) -> Trial:
        """Subsets 2 and 3 of `crops`, and their gallery, at 32×32."""

        def shrink(path: Path) -> Image.Image:
            return _read(path, "L").resize((32, 32), Image.Resampling.BOX)

        trial = self.crops()
        moderate = [shot for shot in trial.probes if shot.path.name[:2] in ("s2", "s3")]
        return trial._replace(
            gallery=[self._derived("crops-32", shot, shrink) for shot in trial.gallery],
            probes=[self._derived("crops-32", shot, shrink) for shot in moderate],
        )

    def strangers(self) -> list[Shot]:
        """One crop each of 2,000 people. Many are in `lfw`, so they are no strangers to it."""
        return [Shot(path.stem, path) for path in self._files("strangers/*.jpg")]

    def groups(self) -> dict[Path, list[tuple[int, ...]]]:
        """Each group photo's faces, as x, y, width and height. The dogs have none."""
        boxes = {path: [] for path in self._files("groups/*.jpg")}
        for name, *box in self._rows("groups/boxes.csv"):
            boxes[self.data / "groups" / name].append(tuple(map(int, box)))
        return boxes

    def _files(self, pattern: str) -> list[Path]:
        if not (paths := sorted(self.data.glob(pattern))):
            raise FileNotFoundError(
                f"{self.data / pattern}: no such files. Set POLARFACE_DATA to the folder that "
                "docs/data.md describes."
            )
        return paths

    def _shots(self, pattern: str) -> list[Shot]:
        return _by_folder(self._files(pattern))

    def _rows(self, table: str) -> list[list[str]]:
        with self._files(table)[0].open(newline="") as file:
            return list(csv.reader(file))[1:]

    def _points(self, source: str) -> dict[Path, NDArray[np.complex128]]:
        """Return each photo's left eye, right eye and nose base, as x + yj."""
        return {
            self.data / source / name: np.array(numbers, float).view(complex)
            for name, *numbers in self._rows(f"eyes/{source}.csv")
        }

    def _hard_light(self, name: str) -> list[Shot]:
        return _by_folder(self._hard_light_folder.glob(f"{name}/*/*.png"))

    @cached_property
    def _hard_light_folder(self) -> Path:
        folder = self.work / "hard-light"
        if not (finished := folder / "finished").exists():
            [crops] = self._files("extended-yale-b")
            for path, picture in hard_light_pictures(crops, self.seed, self.share):
                _save(Image.fromarray(picture), folder / path)
            finished.touch()
        return folder

    def _derived(
        self, name: str, shot: Shot, make: Callable[[Path], Image.Image], suffix: str = ".png"
    ) -> Shot:
        path = self.work / name / shot.person / (shot.path.stem + suffix)
        if not path.exists():
            _save(make(shot.path), path)
        return Shot(shot.person, path)

    def _rendered(self, name: str, person: int, stem: str, **view: object) -> Shot:
        path = self.work / name / str(person) / f"{stem}.png"
        if not path.exists():
            photo = render_photo(person, **view)
            _save(Image.fromarray(np.rint(255 * photo).astype(np.uint8)), path)
        return Shot(str(person), path)


def family_of(person: str) -> str:
    return person.partition("-")[0]


def _numbers_padded(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name)


def _by_folder(paths: Iterable[Path]) -> list[Shot]:
    return [Shot(path.parent.name, path) for path in sorted(paths)]


def _first_enrolled(shots: list[Shot]) -> Trial:
    first = {shot.person: shot for shot in reversed(shots)}
    return Trial(sorted(first.values()), [shot for shot in shots if shot != first[shot.person]])


def _read(path: Path, mode: str) -> Image.Image:
    with Image.open(path) as image:
        return image.convert(mode)


def _save(image: Image.Image, path: Path) -> None:
    """Write a PNG or JPEG whole or not at all: a file that exists is never made again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(f".{os.getpid()}")
    image.save(unfinished, Image.registered_extensions()[path.suffix], compress_level=1, quality=92)
    unfinished.replace(path)
