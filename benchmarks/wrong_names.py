"""How often enrolment refuses honest photos, and how often it catches wrong names.

python benchmarks/wrong_names.py [SET...] [--method M]
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path

from decisions import SMALL_SET
from harness import print_table
from sets import UNFITTED, Sets, Trial

from polarface import Recognizer

SETS = (
    *("lfw", "webcam-all", "muct", "london", "caltech", "orl", "crops", "scenes"),
    *("ages", "families", "poses", "masks", "cctv"),
)
PEOPLE, PHOTOS_EACH, MIXTURES, STRANGERS = 250, 10, 20, 100
REFUSALS = ("conflict", "mismatch", "several_people")


def photos_by_person(trial: Trial, rng: random.Random) -> dict[str, list[Path]]:
    photos = defaultdict(list)
    for name, path in (*trial.gallery, *trial.probes):
        photos[name].append(path)
    names = rng.sample(sorted(photos), min(PEOPLE, len(photos)))
    return {name: rng.sample(photos[name], min(PHOTOS_EACH, len(photos[name]))) for name in names}


def measure(trial: Trial, method: str | None) -> list[list[bool]]:
    """Return what was refused, of each kind in `main`'s header."""
    rng = random.Random(0)
    people = photos_by_person(trial, rng)

    def refusals(recognizer: Recognizer, photos: list[Path], name: str) -> list[bool]:
        statuses = (each.status for each in recognizer.enroll(photos, name, cropped=trial.cropped))
        return [status in REFUSALS for status in statuses if status in ("enrolled", *REFUSALS)]

    def anew(*batches: list[Path]) -> list[list[bool]]:
        with Recognizer(method=method) as recognizer:
            return [refusals(recognizer, photos, "someone") for photos in batches]

    together, misfiled = [], []
    with Recognizer(method=method) as recognizer:
        for name, photos in people.items():
            together += refusals(recognizer, photos[1:], name)
        for name in recognizer.people():
            misfiled += refusals(recognizer, people[name][:1], "someone else")
            if "someone else" in recognizer.people():
                recognizer.remove("someone else")
    singly = [
        x for photos in people.values() for some in anew(*([p] for p in photos)) for x in some
    ]

    def different(count: int) -> list[Path]:
        return [rng.choice(photos) for photos in rng.sample(list(people.values()), count)]

    pairs = (anew(*([photo] for photo in different(2))) for _ in range(STRANGERS))
    stranger = [second[0] for first, second in pairs if first and second]
    return [
        together,
        singly,
        stranger,
        misfiled,
        [any(*anew(different(4))) for _ in range(MIXTURES)],
    ]


def row(name: str, method: str | None) -> list[str]:
    sets = Sets()
    trial = sets.ages(range(200)) if name == "ages" else sets[name]
    if len(trial.people) >= SMALL_SET and name not in UNFITTED:
        trial = trial.among(trial.held_out)
    return [f"`{name}`", *(f"{sum(each)} of {len(each)}" for each in measure(trial, method))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--method")
    arguments = parser.parse_args()
    header = "Set", "Honest, together", "Honest, one at a time", "A stranger under a name"
    rows = (row(name, arguments.method) for name in arguments.sets)
    print_table((*header, "Someone under a second name", "Four people as one"), rows)


if __name__ == "__main__":
    main()
