"""A large archive's disk, memory and times: python benchmarks/archive_scale.py FOLDER [PHOTOS].

The archive is made up, and needs about 55 KB a photo in FOLDER, where it is kept for another run.
Its files are empty. Its faces are copies of real ones: four in five from `caltech`, whose last
person is not enrolled, and the rest from `muct`, as strangers.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
from fastapi.testclient import TestClient
from harness import print_table
from sets import DATA
from timing import timed

from polarface import Recognizer
from polarface.service.app import create_app
from polarface.service.context import Service
from polarface.service.keys import Access
from polarface.service.sessions import Sessions
from polarface.sightings import upkeep
from polarface.sightings.store.crops import Crop
from polarface.sightings.store.schema import Kind, Source
from polarface.sources.origins import stamp_of

IN_A_FOLDER, IN_A_COMMIT = 200, 2000
FAMILY = sorted((DATA / "caltech").iterdir())
WALK = """
import os, sys
for top, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(f"{top}/{name}")
"""


def make_archive(recognizer: Recognizer, root: Path, photos: int) -> None:
    for person in FAMILY[:-1]:
        recognizer.enroll(sorted(person.iterdir())[:3], person.name)
    recognizer.create_sightings()
    upkeep.follow_gallery(guesser := recognizer.guesser())
    family = [path for person in FAMILY for path in sorted(person.iterdir())[3:]]
    paths = family + sorted((DATA / "muct").glob("*/*"))[::2]
    faces = [recognizer.detect(path)[0] for path in paths]
    crops, guesses = list(map(Crop.of, faces)), list(map(guesser.guess, faces))
    groups = np.unique([str(path.parent) for path in paths], return_inverse=True)[1] + 1
    random = np.random.default_rng(0)
    for start in range(0, photos, IN_A_COMMIT):
        count = 2 * min(IN_A_COMMIT, photos - start)
        kin, others = (
            random.integers(*x, count) for x in ((0, len(family)), (len(family), len(paths)))
        )
        chosen = np.where(random.random(count) < 0.8, kin, others)
        with recognizer.sightings.editing() as changes:
            numbers = [changes.sources.add(_source(root, start + at)) for at in range(count // 2)]
            ids = changes.add_faces([(numbers[at // 2], crops[x]) for at, x in enumerate(chosen)])
            guesser.record(changes, ids, [guesses[each] for each in chosen])
            changes.guesses["group"][ids] = groups[chosen]


def _source(root: Path, number: int) -> Source:
    path = root / f"holiday {number // IN_A_FOLDER:04}" / f"IMG_{number:06}.jpg"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    taken = (datetime(2000, 1, 1) + number * timedelta(hours=2)).isoformat()
    return Source(Kind.PHOTO, str(path), taken, 896, 592, 1, f"{number:064x}", stamp_of(str(path)))


def process(*arguments: object) -> list[str]:
    """Return a Python process's wall time, CPU time and peak memory."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, arguments
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return [f"{wall:.2f}", f"{cpu:.2f}", f"{usage.ru_maxrss / 1024:.0f}"]


def call(work: Callable[[], object]) -> list[str]:
    wall, cpu, _ = timed(work)
    return [f"{wall:.2f}", f"{cpu:.2f}", ""]


def best(measure: Callable[..., list[str]], *arguments: object) -> list[str]:
    return min((measure(*arguments) for _ in range(3)), key=lambda row: float(row[0]))


def commands(gallery: Path, root: Path) -> Iterator[list[str]]:
    def command(name: str, *arguments: object) -> list[str]:
        return best(process, "-m", "polarface", name, gallery, *arguments)

    one, other = FAMILY[0].name, FAMILY[1].name
    yield ["A bare walk with `stat`", *best(process, "-c", WALK, root)]
    yield ["`scan`, of nothing new", *command("scan", root)]
    yield ["`find`, two people", *command("find", one, other)]
    yield ["`find`, one person", *command("find", one)]
    yield ["`find --unknown`", *command("find", "--unknown")]
    yield ["`find`, everything", *command("find")]


def in_one_process(recognizer: Recognizer, root: Path) -> Iterator[list[str]]:
    access = Access("key", Sessions(root.with_name("sessions")))
    app = create_app(Service(recognizer, method_chosen=False), access, None, ())
    headers = {"x-api-key": access.new_session(archive=True)}
    client = TestClient(app, base_url="http://localhost/api/page/archive", headers=headers)

    def get(route: str, **query: object) -> dict:
        return client.get(route, params=query).raise_for_status().json()

    def review() -> None:
        parts = [get("/review", part=x) for x in ("groups", "singles", "questions", "guesses")]
        for item in parts[0]["items"][:2]:
            client.post("/faces", json={"ids": item["ids"][:24]}).raise_for_status()

    def tag(id: int, name: str) -> None:
        recognizer.tag(id, name)
        counts.append(len(recognizer.find(name)))

    one, counts = FAMILY[0].name, []
    yield ["In Python: a bare walk", *best(call, partial(_walk, root))]
    yield ["In Python: `scan`, of nothing new", *best(call, partial(recognizer.scan, root))]
    yield ["In Python: `find`, one person", *best(call, partial(recognizer.find, one))]
    yield ["Review, with its first 48 faces", *best(call, review)]
    yield ["Photos, one person", *best(call, lambda: (get("/people"), get("/photos", name=one)))]
    known, unknown = recognizer.find(one)[0].id, recognizer.find(unknown=True)[0].id
    yield ["Confirm a guess, then `find`", *call(partial(tag, known, one))]
    times = call(partial(tag, unknown, "new"))
    yield [f"Name a new person, then `find` their {counts[-1]:,} faces", *times]
    recognizer.tag([known, unknown], undo=True)
    recognizer.scan(root)


def _walk(root: Path) -> None:
    for top, _, names in os.walk(root):
        for name in names:
            os.stat(f"{top}/{name}")  # noqa: PTH116


def first_scan() -> Iterator[list[str]]:
    """Real photos, with the same people enrolled for both commands."""
    with tempfile.TemporaryDirectory() as scratch:
        gallery, photos = Path(scratch, "gallery"), (DATA / "caltech", DATA / "muct")
        with Recognizer(gallery) as recognizer:
            for person in FAMILY:
                recognizer.enroll(min(person.iterdir()), person.name)
        for name in "identify", "scan":
            yield [f"`{name}`, 595 new photos", *process("-m", "polarface", name, gallery, *photos)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("photos", type=int, nargs="?", default=100_000)
    parser.add_argument("--only", choices=("make", "commands", "python", "first-scan"))
    arguments = parser.parse_args()
    gallery, root = arguments.folder / "family.gallery", arguments.folder / "photos"
    header = ["", "Seconds", "CPU seconds", "Peak MB"]
    if arguments.only is None:  # each in a process of its own: a child inherits the peak memory
        for part in "make", "commands", "python", "first-scan":
            peak = process_with_output(*sys.argv, "--only", part)
            print(f"The peak memory of `{part}`: {peak:.0f} MB\n", flush=True)
    elif arguments.only == "commands":
        print_table(header, commands(gallery, root))
    elif arguments.only == "first-scan":
        print_table(header, first_scan())
    else:
        arguments.folder.mkdir(exist_ok=True)
        with Recognizer(gallery) as recognizer:
            if not recognizer.sightings.exists():
                make_archive(recognizer, root, arguments.photos)
            size = Path(recognizer.sightings.label).stat().st_size
            print(f"{size / 2000 / arguments.photos:.1f} KB of disk a face")
            if arguments.only == "python":
                print_table(header, in_one_process(recognizer, root))


def process_with_output(*arguments: str) -> float:
    """Run Python, and return its peak memory in MB."""
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, *arguments]).pid, 0)
    assert status == 0, arguments
    return usage.ru_maxrss / 1024


if __name__ == "__main__":
    main()
