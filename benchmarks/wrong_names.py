"""How often enrolment refuses honest photos, and how often it catches wrong names.

python benchmarks/wrong_names.py [METHOD]
"""

import random
import sys
from collections import defaultdict
from pathlib import Path

from sets import Sets, Trial

from polarface import Recognizer

SETS = ("lfw", "webcam-all", "muct", "caltech", "crops", "scenes")
PEOPLE, PHOTOS_EACH, MIXTURES = 250, 6, 20
REFUSALS = ("conflict", "several_people")


def photos_by_person(trial: Trial, rng: random.Random) -> dict[str, list[Path]]:
    photos = defaultdict(list)
    for name, path in (*trial.gallery, *trial.probes):
        photos[name].append(path)
    names = rng.sample(sorted(photos), min(PEOPLE, len(photos)))
    return {name: rng.sample(photos[name], min(PHOTOS_EACH, len(photos[name]))) for name in names}


def measure(trial: Trial, method: str | None) -> tuple[list[bool], ...]:
    """Return whether each honest photo, misfiled photo and mixture of four people was refused."""
    rng = random.Random(0)
    people = photos_by_person(trial, rng)

    def refusals(recognizer: Recognizer, photos: list[Path], name: str) -> list[bool]:
        statuses = (each.status for each in recognizer.enroll(photos, name, cropped=trial.cropped))
        return [status in REFUSALS for status in statuses if status in ("enrolled", *REFUSALS)]

    honest, misfiled, mixed = [], [], []
    with Recognizer(method=method) as recognizer:
        for name, photos in people.items():
            honest += refusals(recognizer, photos[1:], name)
        for name in recognizer.people():
            misfiled += refusals(recognizer, people[name][:1], "someone else")
            if "someone else" in recognizer.people():
                recognizer.remove("someone else")
    for _ in range(MIXTURES):
        with Recognizer(method=method) as recognizer:
            four = [rng.choice(photos) for photos in rng.sample(list(people.values()), 4)]
            mixed.append(any(refusals(recognizer, four, "staff")))
    return honest, misfiled, mixed


def main(method: str | None = None) -> None:
    print("| Set | Honest photos refused | Misfiled photos refused | Four people refused |")
    print("|---|---|---|---|")
    for name in SETS:
        cells = (f"{sum(each)} of {len(each)}" for each in measure(Sets()[name], method))
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
