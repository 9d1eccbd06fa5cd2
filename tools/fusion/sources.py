"""The faces that the default method is fitted on. `webcam`, `poses`, `masks` and `cctv` are not."""

from collections.abc import Iterator
from typing import NamedTuple

from samples import Sample, samples
from sets import AGE_BANDS, SENSORS, SHARED_PATTERNS, STUDIO_ALTERATIONS, Sets, Trial

from polarface.methods import sface

FOLDS = (
    ("lfw", "india"),
    ("yale-b",),
    ("muct",),
    ("caltech", "london", "orl"),
    ("ages", "families", "yale"),
    ("utkface-0", "utkface-1", "rendered-0", "rendered-1"),
)
"""The sources that cross-validation leaves out together."""
_MOST_PROBES = 300


class FittingSet(NamedTuple):
    name: str
    source: str
    """Sets of one source show the same people."""
    enrolled: list[Sample]
    probes: list[Sample]
    importance: float
    """What missing all of its probes counts for."""
    photos_each: float
    """How many photos of each person join the population, on average.

    Few, or it would learn to overlook these people. Sets of under 20 people give none.
    """
    is_searched: bool = True
    same_light: bool = False
    """Whether only photos under the same lamp are compared."""


def fitting_sets(sets: Sets) -> list[FittingSet]:
    def load(
        name: str, source: str, importance: float, photos: float, trial: Trial | None = None
    ) -> FittingSet:
        trial = trial or sets[name].among(sets[name].fitted)
        probes = trial.probes[:: len(trial.probes) // (2 * _MOST_PROBES) + 1]
        found = (samples(shots, trial, sface.matcher()) for shots in (trial.gallery, probes))
        enrolled, probed = ([each for each in some if each.face] for some in found)
        return FittingSet(name, source, enrolled, probed, importance, photos)

    def in_halves(name: str, source: str, trial: Trial) -> Iterator[FittingSet]:
        """No other source has such people, so each half is judged by the other."""
        people = sorted(trial.fitted)
        for half in 0, 1:
            yield load(name, f"{source}-{half}", 0, 3, trial.among(people[half::2]))

    def under_one_lamp(name: str) -> FittingSet:
        trial = sets[name].among(sets[name].fitted)
        lamps = sorted({shot.path.name for shot in trial.probes if shot.path.name >= "s4"})[::2]
        probes = [shot for shot in trial.probes if shot.path.name in lamps]
        found = load(f"{name}, one lamp", "yale-b", 0, 0, Trial([], probes, trial.cropped))
        return found._replace(same_light=True)

    altered = "night", "far", "blurred", "stretched", *(f"{kind}-both" for kind in SHARED_PATTERNS)
    chosen = [
        load("lfw", "lfw", 10, 1),
        *(load(name, "yale-b", 2, 0) for name in ("crops", "scenes")),
        load("tilted", "yale-b", 5, 0),
        load("crops-32", "yale-b", 2, 0),
        *map(under_one_lamp, ("crops", "scenes")),
        *(load(name, name, 0.5, 1) for name in ("muct", "london")),
        load("orl", "orl", 1, 1),
        load("yale-distinct", "yale", 0.5, 0),
        load("families", "families", 1.5, 2),
        *(load(name, "ages", 1, 1) for name in AGE_BANDS),
        *(load(name, "caltech", 0.5, 0) for name in ("caltech", *altered)),
        *(load(f"muct-{kind}", "muct", 0.2, 0.25) for kind in STUDIO_ALTERATIONS),
        *(load(name, name.removesuffix("-sensor"), 0.1, 0) for name in SENSORS),
        *in_halves("rendered", "rendered", sets["rendered"]),
    ]
    for folder in sorted([*sets.data.glob("utkface/*/"), *sets.data.glob("india/*/")]):
        name, source = f"{folder.parent.name}/{folder.name}", folder.parent.name
        trial = sets.portraits(name)
        if folder.name in ("babies", "children"):
            chosen += in_halves(name, source, trial)
        else:  # many of UTKFace's adults repeat, so they cannot be each other's strangers
            found = load(name, source, 0, 1, trial.among(trial.fitted))
            chosen.append(found._replace(is_searched=source == "india"))
    return chosen
