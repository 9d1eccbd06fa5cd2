"""The names in a scanned archive: python benchmarks/archive_names.py [TABLE...]."""

import argparse
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import percent, print_table
from sets import DATA

from polarface import Recognizer
from polarface.sightings import review
from polarface.sightings.names import resolve

QUESTIONS = 24  # as many as the page shows at once


def walk(folder: Path) -> Iterator[list[object]]:
    """Enrol each person's oldest photo of `ages`, scan the rest, and answer Review truthfully."""
    photos = {each.name: sorted(each.glob("*.jpg")) for each in sorted((DATA / "ages").iterdir())}
    with Recognizer(folder / "ages.gallery") as recognizer:
        for name, own in photos.items():
            recognizer.enroll(own.pop(), name)
        recognizer.scan([path for own in photos.values() for path in own])
        truth = {each.id: Path(each.path).parent.name for each in recognizer.find()}
        answers, wrong = Counter[bool](), set()

        def reached() -> str:
            found = recognizer.find()
            wrong.update((x.id, x.name) for x in found if x.name not in (None, truth.get(x.id)))
            right = Counter(
                name for name, _ in {(x.name, x.path) for x in found if x.name == truth.get(x.id)}
            )
            return percent([right[name] / len(own) for name, own in photos.items()])

        def row(step: str) -> list[object]:
            share = reached()
            now = sum(x.name not in (None, truth.get(x.id)) for x in recognizer.find())
            right = percent([True] * answers[True] + [False] * answers[False])
            return [step, share, answers[True], answers[False], right, len(wrong), now]

        yield row("Nothing")
        for step, guesses in ("Near misses", False), ("Then guesses too", True):
            while asked := _questions(recognizer, guesses):
                for id, name in asked:
                    answers[is_right := truth.get(id) == name] += 1
                    recognizer.tag(id, name) if is_right else recognizer.tag(id, not_name=name)
                reached()
            yield row(step)


def strangers(folder: Path) -> Iterator[list[object]]:
    """Scan 300 strangers for a household of four from `caltech`, with eight photos each."""
    with Recognizer(folder / "household.gallery") as recognizer:
        for person in sorted((DATA / "caltech").iterdir())[:4]:
            recognizer.enroll(sorted(person.iterdir())[:8], person.name)
        faces = recognizer.scan(sorted((DATA / "strangers").iterdir())[300:600]).faces
        with recognizer.sightings.reading() as contents:
            names = resolve(contents)
            yield [faces, np.count_nonzero(names.person), len(review.near_misses(contents, names))]


def _questions(recognizer: Recognizer, guesses: bool) -> list[tuple[int, str]]:
    with recognizer.sightings.reading() as contents:
        names = resolve(contents)
        ids = review.near_misses(contents, names)[:QUESTIONS]
        if guesses and not len(ids):
            ids = np.concatenate([ids, *review.guesses(contents, names)])
        return [(int(id), review.item(contents, names, id[None]).name) for id in ids]


def agreement(folder: Path) -> Iterator[list[object]]:
    """Scan into an empty gallery, delete the photos, and enrol people in three steps."""
    yale = sorted((DATA / "extended-yale-b").glob("yaleB*"))[:12]
    sets = {
        "Extended Yale B, 12 people": {
            each.name: sorted(each.glob("*A*E*.*"), key=lambda path: "A+000E+00" not in path.name)
            for each in yale
        },
        **{
            f"`{name}`": {
                x.name: sorted(x.rglob("*.jpg"))[::-1] for x in sorted((DATA / name).iterdir())
            }
            for name in ("caltech", "ages")
        },
    }
    for number, (title, people) in enumerate(sets.items()):
        archive, enrolled = folder / f"photos-{number}", list(people)[: 3 * len(people) // 4]
        originals = [
            x for own in people.values() for x in own[1:] if x.suffix not in (".bad", ".info")
        ]
        archive.mkdir()
        copies = [shutil.copy(x, archive / f"{at}{x.suffix}") for at, x in enumerate(originals)]
        with Recognizer(folder / f"{number}.gallery") as recognizer:
            recognizer.scan(archive)
            shutil.rmtree(archive)
            for step in range(3):
                for name in enrolled[step::3]:
                    recognizer.enroll(people[name][0], name)
                found = {(x.path, x.box): x.name for x in recognizer.find()}
            rows = [x for x in recognizer.identify(originals) if x.status in ("match", "unknown")]
        expected = {(str(copies[x.photo]), x.box): x.name for x in rows}
        faces = found.keys() | expected.keys()
        pairs = [(found.get(face), expected.get(face)) for face in faces]
        differing = [(ours, theirs) for ours, theirs in pairs if ours != theirs]
        lost, gained = (sum(pair[side] is None for pair in differing) for side in (0, 1))
        same = percent([ours == theirs for ours, theirs in pairs])
        yield [title, len(faces), same, lost, gained, len(differing) - lost - gained]


TABLES = {
    walk: [
        *("Answered", "Photos reached, %", "Yes", "No", "Right, %"),
        *("Wrong guesses so far", "Left wrong"),
    ],
    strangers: ["Strangers' faces", "Named", "Near misses"],
    agreement: [
        *("Set", "Faces", "As `identify`, %"),
        *("Only `identify` names", "Only `find` names", "Another name"),
    ],
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=[table.__name__ for table in TABLES])
    chosen = parser.parse_args().tables
    for table, header in TABLES.items():
        if table.__name__ in chosen:
            with tempfile.TemporaryDirectory() as scratch:
                print_table(header, table(Path(scratch).resolve()))
