"""How often strangers are given a name, and whether skin tone matters."""

import argparse
import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import percent, print_table
from PIL import Image
from polarface.search.search import DEFAULT_FALSE_ACCEPT, Verdict
from searching import gallery_of, records, verdicts
from sets import Sets, Shot

from polarface.sources.reading import read_grey


class Case(NamedTuple):
    """Galleries of `people` from `enrolled`, with `photos` each, searched by all the others."""

    label: str
    enrolled: list[Shot]
    probes: list[Shot]
    cropped: bool
    people: int
    photos: int = 1
    rate: float = DEFAULT_FALSE_ACCEPT
    crowd: tuple[Shot, ...] = ()
    """Cropped faces from another set, enrolled as well."""


def strangers_verdicts(case: Case, searches: int, seed: int = 0) -> list[Verdict]:
    """Search random galleries with photos of people who are not in them."""
    rng = random.Random(seed)
    photos: dict[str, list[Shot]] = {}
    for shot in case.enrolled:
        photos.setdefault(shot.person, []).append(shot)
    found: list[Verdict] = []
    while len(found) < searches:
        chosen = set(rng.sample(sorted(photos), case.people))
        shots = [
            rng.sample(photos[name], len(photos[name]))[: case.photos] for name in sorted(chosen)
        ]
        store = gallery_of((shot for some in shots for shot in some), case.cropped)
        store.add(records(case.crowd, True))
        others = [shot for shot in case.probes if shot.person not in chosen]
        probes = rng.sample(others, min(len(others), max(25, case.people)))
        found += verdicts(store, probes, case.cropped, case.rate)
        store.close()
    return found[:searches]


def cases(sets: Sets) -> Iterator[Case]:
    strangers = sets.strangers()
    crowd = tuple(strangers[:88])
    for people in 1, 10, 30, 100, 1000:
        yield Case("`strangers`", strangers, strangers, True, people)
    # Unrelated faces under one name give a stranger more chances than one person's photos do.
    grouped = [Shot(str(number // 10), shot.path) for number, shot in enumerate(strangers)]
    for people in 1, 10, 100:
        yield Case("`strangers`, ten to a name", grouped, grouped, True, people, photos=10)
    for name, sizes in (
        ("crops", (1, 10, 37)),
        ("orl", (1, 10, 39)),
        ("caltech", (1, 12)),
        ("yale", (1, 14)),
    ):
        gallery, probes, cropped, _ = sets[name]
        everything = gallery + probes
        for people in sizes:
            yield Case(f"`{name}`", gallery, probes, cropped, people)
        yield Case(f"`{name}`, any photo enrolled", everything, everything, cropped, 1)
        yield Case(f"`{name}`, any photo enrolled", everything, everything, cropped, 10, photos=8)
        yield Case(f"`{name}`, among `strangers`", gallery, probes, cropped, 12, crowd=crowd)
    everything = sets["crops"].gallery + sets["crops"].probes
    for photos in 1, 5:
        yield Case("`crops`, any photo enrolled", everything, everything, True, 35, photos)
    yield Case("`crops-32`", *sets["crops-32"][:3], people=1)
    for rate in 0.001, 0.05:
        yield Case("`strangers`", strangers, strangers, True, 100, rate=rate)


def false_accept_row(case: Case, searches: int) -> list[object]:
    allowed = case.rate * min(1, case.people / 10)
    found = strangers_verdicts(case, searches * (3 if allowed < 0.005 else 1))
    accepted = [verdict.status == "match" for verdict in found]
    share = f"{percent(accepted, 2)} ({sum(accepted)} of {len(accepted):,})"
    return [case.label, case.people + len(case.crowd), case.photos, f"{100 * allowed:g}", share]


@cache
def cheek_brightness(path: Path) -> float:
    """Return the median grey of the cheeks of a stranger's photo or a frontally lit crop."""
    grey = np.asarray(Image.fromarray(read_grey(path)).resize((100, 100)))
    return float(np.median(grey[54:66, np.r_[27:38, 62:73]]))


def tone_rows(sets: Sets, searches: int) -> Iterator[list[object]]:
    """Compare the darkest and the lightest third of the people, each among their own."""
    crops, strangers = sets["crops"], sets.strangers()
    for name, portraits, probes in ("crops", *crops[:2]), ("strangers", strangers, strangers):
        ordered = sorted(portraits, key=lambda shot: cheek_brightness(shot.path))
        third = len(ordered) // 3
        for tone, group in ("darker", ordered[:third]), ("lighter", ordered[-third:]):
            people = {shot.person for shot in group}
            theirs = [shot for shot in probes if shot.person in people]
            case = Case(name, group, theirs, True, min(100, third - 1))
            accepted = [each.status == "match" for each in strangers_verdicts(case, searches)]
            missed = []
            if name == "crops":  # the strangers have one photo each, so none can be missed
                found = verdicts(gallery_of(portraits, True), theirs, True)
                missed = [
                    each.name != shot.person for each, shot in zip(found, theirs, strict=True)
                ]
            yield [f"`{name}`", tone, third, percent(accepted, 2), percent(missed)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--searches", type=int, default=1000, help="for each row")
    searches, sets = parser.parse_args().searches, Sets()
    print_table(
        ("Strangers from", "People", "Photos each", "Allowed, %", "Named, %"),
        (false_accept_row(case, searches) for case in cases(sets)),
    )
    print_table(
        ("Set", "Faces", "People", "False accepts, %", "Misses, %"), tone_rows(sets, searches)
    )


if __name__ == "__main__":
    main()
