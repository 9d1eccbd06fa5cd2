"""How often strangers are given a name, and whether skin tone matters.

python benchmarks/decisions.py [strangers] [tone] [--searches N]
"""

import argparse
import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from accuracy import run_peer, run_polarface
from harness import most_by_chance, percent, print_table
from numpy.typing import NDArray
from peer_embeddings import PEERS
from samples import Sample, index_of, samples, verdicts
from sets import SENSORS, SHARED_PATTERNS, STUDIO_ALTERATIONS, UNFITTED, Sets, Shot, Trial

from polarface import Matcher
from polarface.imaging.aligned import FRAME
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.registry import get_matcher

METHODS = "fused", "elastic"
SMALL_SET = 20
"""A set of fewer people is searched whole, since its held-out half has too few pairs."""
MOST_PHOTOS = 600


class Case(NamedTuple):
    """Galleries of `people`, with any `photos` of each, searched for by everyone else."""

    label: str
    trial: Trial
    people: int
    photos: int = 1
    rate: float = DEFAULT_FALSE_ACCEPT
    crowd: Trial | None = None
    """People from another set, who are enrolled as well."""


def strangers_named(case: Case, matcher: Matcher, searches: int) -> NDArray[np.bool_]:
    """Search random galleries with photos of people who are not in them."""
    rng, trial = random.Random(0), case.trial
    shots = trial.gallery + rng.sample(trial.probes, min(len(trial.probes), MOST_PHOTOS))
    faces = [each for each in samples(shots, trial, matcher) if each.face]
    by_person: dict[str, list[Sample]] = {}
    for each in faces:
        if each.member:
            by_person.setdefault(each.person, []).append(each)
    crowd = samples(case.crowd.gallery, case.crowd, matcher) if case.crowd else []
    planned = []
    while len(planned) < searches:
        chosen = rng.sample(sorted(by_person), min(case.people, len(by_person) - 1))
        photos = (rng.sample(by_person[name], len(by_person[name])) for name in chosen)
        index = index_of(crowd + [each for some in photos for each in some[: case.photos]], matcher)
        others = [each for each in faces if each.person not in set(chosen)]
        count = min(len(others), max(10, case.people // 4))
        planned += [(index, probe) for probe in rng.sample(others, count)]
    return np.array([each.status == "match" for each in verdicts(planned[:searches], case.rate)])


def cases(sets: Sets) -> Iterator[Case]:
    strangers = Trial(sets.strangers(), [], cropped=True)
    crowd = strangers._replace(gallery=strangers.gallery[:88])
    for people in 1, 10, 100, 1000:
        yield Case("`strangers`", strangers, people)
    for rate in 0.001, 0.05:
        yield Case("`strangers`", strangers, 100, rate=rate)
    # Unrelated faces under one name give a stranger more chances than one person's photos do.
    grouped = [Shot(str(number // 10), shot.path) for number, shot in enumerate(strangers.gallery)]
    yield Case("`strangers`, ten to a name", strangers._replace(gallery=grouped), 10, photos=10)
    for folder in "india/women", "india/men":
        trial = sets.portraits(folder)
        yield from (Case(f"`{folder}`", trial.among(trial.held_out), people) for people in (1, 10))
    for name in (
        *("lfw", "webcam-all", "muct", "london", "caltech", "yale", "orl"),
        *("crops", "tilted", "scenes", "crops-32", "rendered"),
        *("poses", "masks", "cctv", *SENSORS),
        *(f"{kind}-both" for kind in SHARED_PATTERNS),
        *(f"muct-{kind}" for kind in STUDIO_ALTERATIONS),
    ):
        trial = sets[name]
        if len(trial.people) >= SMALL_SET and name not in UNFITTED:
            trial = trial.among(trial.held_out)
        yield Case(f"`{name}`", trial, 1)
        yield Case(f"`{name}`", trial, min(10, len(trial.people) - 1))
        if name in ("caltech", "orl", "crops", "rendered", "muct-mask"):
            yield Case(f"`{name}`, among 88 `strangers`", trial, 10, crowd=crowd)
        if name in ("webcam-all", "yale", "orl", "crops"):
            yield Case(f"`{name}`", trial, min(10, len(trial.people) - 1), photos=8)


def false_accept_row(case: Case, searches: int) -> list[object]:
    allowed = case.rate * min(1, case.people / 10)
    count = searches * (2 if allowed < 0.005 else 1)
    named = (strangers_named(case, get_matcher(method), count).sum() for method in METHODS)
    return [
        case.label,
        case.people,
        case.photos,
        f"{count:,}",
        most_by_chance(count, allowed),
        *named,
    ]


def cheek_brightness(sample: Sample) -> float:
    cheeks = (FRAME.pose.point(side, 0.05) for side in (-0.6, 0.6))
    grey = sample.face.aligned.grey
    return float(
        np.median([grey[int(y) - 7 : int(y) + 7, int(x) - 7 : int(x) + 7] for x, y in cheeks])
    )


def tone_rows(sets: Sets, searches: int) -> Iterator[list[object]]:
    """Compare the thirds of the people by cheek brightness, each among their own."""
    for name in "muct", "london":
        trial = sets[name]
        ordered = sorted(samples(trial.gallery, trial, get_matcher("fused")), key=cheek_brightness)
        thirds = np.array_split([each.person for each in ordered], 3)
        for tone, people in zip(("darkest", "middle", "lightest"), thirds, strict=True):
            group, cells = trial.among(people), []
            for matcher in map(get_matcher, METHODS):
                named = strangers_named(Case(name, group, len(people) - 1), matcher, searches // 2)
                outcome = run_polarface(group, matcher, strangers=False)
                cells.append(f"{percent(outcome.named)} / {percent(named)}")
            theirs = (percent(run_peer(peer, name, group).named_at_1_percent) for peer in PEERS)
            yield [f"`{name}`", tone, len(people), *cells, *theirs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["strangers", "tone"])
    parser.add_argument("--searches", type=int, default=500, help="for each row")
    arguments, sets = parser.parse_args(), Sets()
    ours = "polarface", "Without the models"
    if "strangers" in arguments.parts:
        print_table(
            ("Strangers from", "People", "Photos each", "Searches", "Bound", *ours),
            (false_accept_row(case, arguments.searches) for case in cases(sets)),
        )
    if "tone" in arguments.parts:
        print_table(("Set", "Third", "People", *ours, *PEERS), tone_rows(sets, arguments.searches))


if __name__ == "__main__":
    main()
