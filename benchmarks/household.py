"""Children and relatives in the small galleries of a household, beside YuNet with SFace.

python benchmarks/household.py [--searches N]
"""

import argparse
import random
from collections.abc import Iterable, Iterator
from itertools import permutations

import numpy as np
from harness import most_by_chance, percent, print_table
from peer_embeddings import embeddings
from samples import Sample, index_of, samples, verdicts
from sets import AGE_BANDS, Sets, Shot, Trial, family_of

from polarface import Matcher, Recognizer
from polarface.methods.registry import get_matcher

OPENCV_COSINE = 0.363
"""The threshold that OpenCV's documentation gives for SFace."""
BABIES = 110

Search = tuple[list[Shot], Shot]
"""The enrolled photos, and the probe."""


def held_out(trial: Trial) -> list[Shot]:
    return [shot for shot in trial.gallery + trial.probes if shot.person in trial.held_out]


def names_by_polarface(searches: list[Search], matcher: Matcher) -> list[str | None]:
    shots = list({shot for enrolled, probe in searches for shot in (*enrolled, probe)})
    found: dict[Shot, Sample] = dict(
        zip(shots, samples(shots, Trial([], []), matcher), strict=True)
    )
    galleries = {tuple(enrolled) for enrolled, _ in searches}
    indexes = {each: index_of(map(found.get, each), matcher) for each in galleries}
    return [each.name for each in verdicts([(indexes[tuple(g)], found[p]) for g, p in searches])]


def names_by_sface(searches: list[Search]) -> list[str | None]:
    shots = sorted({shot for enrolled, probe in searches for shot in (*enrolled, probe)})
    vectors = dict(zip(shots, np.nan_to_num(embeddings("SFace", "families", shots)), strict=True))
    leaders = (max((vectors[s] @ vectors[probe], s.person) for s in g) for g, probe in searches)
    return [name if cosine > OPENCV_COSINE else None for cosine, name in leaders]


def with_adults(pairs: Iterable[tuple[Shot, Shot]], sets: Sets, adults: int = 2) -> list[Search]:
    """Enrol the first of each pair beside some unrelated adults."""
    pool = held_out(sets["london"]._replace(probes=[]))
    others = [Shot(f"adult {person}", path) for person, path in pool]
    return [
        ([x, *random.Random(str(x.path.parts[-2:])).sample(others, adults)], y) for x, y in pairs
    ]


def strangers(shots: list[Shot], count: int) -> list[tuple[Shot, Shot]]:
    pairs = [(x, y) for x, y in permutations(shots, 2) if x.person != y.person]
    return random.Random(0).sample(pairs, min(count, len(pairs)))


def family_searches(trial: Trial, *, left_out: bool) -> list[Search]:
    """Search for each child among their family's first photos, or among the other three's."""
    return [
        (
            [
                shot
                for shot in trial.gallery
                if family_of(shot.person) == family_of(probe.person)
                and not (left_out and shot.person == probe.person)
            ],
            probe,
        )
        for probe in trial.probes
        if "child" in probe.person and probe.person in trial.held_out
    ]


def rows(sets: Sets, count: int) -> Iterator[list[object]]:
    def answers(searches: list[Search]) -> list[list[str | None]]:
        return [names_by_polarface(searches, get_matcher("fused")), names_by_sface(searches)]

    def row(
        label: str, searches: list[Search], found: list[list[str | None]], right: bool
    ) -> list[object]:
        people = [probe.person for _, probe in searches]
        hits = (
            [
                name is not None and (name == own) == right
                for name, own in zip(names, people, strict=True)
            ]
            for names in found
        )
        return [
            label,
            f"{len(searches):,}",
            *(f"{percent(each, 2 - right)} ({sum(each)})" for each in hits),
        ]

    groups = {
        name: held_out(sets.portraits(name)) for name in ("utkface/babies", "utkface/children")
    }
    groups |= {name: held_out(sets[name]) for name in AGE_BANDS}
    for name, adults in *((name, 2) for name in groups), ("utkface/babies", 0):
        searches = with_adults(strangers(groups[name], count), sets, adults)
        label = f"Strangers named, `{name}`" + ("" if adults else ", in a gallery of one")
        yield [
            *row(label, searches, answers(searches), False),
            most_by_chance(len(searches), 0.001),
        ]
    for name in AGE_BANDS:
        pairs = ((x, y) for x, y in permutations(groups[name], 2) if x.person == y.person)
        searches = with_adults(pairs, sets)
        yield [*row(f"Named, `{name}`", searches, answers(searches), True), ""]
    found = answers(searches := family_searches(sets["families"], left_out=False))
    yield [*row("`families`: children named rightly", searches, found, True), ""]
    yield [*row("Wrongly", searches, found, False), ""]
    found = answers(searches := family_searches(sets["families"], left_out=True))
    yield [*row("Left out, and given a relative's name", searches, found, False), ""]


def largest_group_of_babies(sets: Sets) -> int:
    paths = [shot.path for shot in held_out(sets.portraits("utkface/babies"))[:BABIES]]
    return sum(row.group == 1 for row in Recognizer().group(paths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--searches", type=int, default=5000, help="for each row of strangers")
    sets, count = Sets(), parser.parse_args().searches
    print_table(("", "Searches", "polarface", "SFace", "Bound"), rows(sets, count))
    print(f"The largest group among {BABIES} different babies has {largest_group_of_babies(sets)}.")


if __name__ == "__main__":
    main()
