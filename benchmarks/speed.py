"""polarface beside dlib, LBPH and faiss on the same files and cores, and how it grows. Linux only.

The gallery of a million faces takes 15 GB in the temporary folder, and is kept for the next run.
"""

import argparse
import secrets
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import faiss
import numpy as np
from crowd import crowd
from growth import growth_rows
from harness import Peer, as_json, percent, print_table, run_polarface
from paper_steps import time_paper_steps
from polarface.methods.templates import CENTRE_BYTES
from polarface.search.search import search
from searching import main_face
from sets import WORK, Sets, Shot, Trial
from timing import POLARFACE, Cost, call_cost, command_cost, one_core, seconds_of

from polarface import Recognizer
from polarface.imaging.rendering import render_photo
from polarface.search.shortlist import GLANCE, nearest

Row = list[object]


def row(work: str, ours: Cost, peer: str, theirs: Cost, rank_1: str = "") -> Row:
    return [work, ours, peer, theirs, f"{theirs.seconds / ours.seconds:.1f}×", rank_1]


def enrolled(trial: Trial, path: Path) -> Recognizer:
    recognizer = Recognizer(path)
    for person, photo in trial.gallery:
        recognizer.enroll(photo, person, cropped=trial.cropped)
    return recognizer


def photo_rows(trial: Trial, scratch: Path) -> Iterator[Row]:
    gallery = scratch / "caltech.gallery"
    enrolled(trial, gallery).close()
    dlib = Peer("dlib", trial.gallery)
    rank_1 = f"{percent(run_polarface(trial).first)} / {percent(dlib.identify(trial.probes)[0])}"
    for work, shots, cores in (
        (f"{len(trial.probes)} `caltech` photos to names", trial.probes, nullcontext),
        ("The same on one core", trial.probes, one_core),
        ("One photo, from a cold start", trial.probes[:1], nullcontext),
    ):
        with cores():
            ours = command_cost(POLARFACE, "identify", gallery, *(path for _, path in shots))
            theirs = command_cost(*dlib.command(), given=as_json(shots))
        yield row(work, ours, "dlib", theirs, rank_1 if len(shots) > 1 else "")


def crop_rows(trial: Trial, scratch: Path) -> Iterator[Row]:
    trial = trial._replace(probes=trial.probes[::5])
    paths, first = [path for _, path in trial.probes], percent(run_polarface(trial).first)
    with one_core(), enrolled(trial, scratch / "crops.gallery") as recognizer:
        ours = call_cost(lambda: [recognizer.identify(path, cropped=True) for path in paths], 3)
        for label, peer in ("dlib", "dlib"), ("LBPH", "LBPHFace"):
            flags = "--cropped", "--aligned", "--equalise"
            right, seconds = Peer(peer, trial.gallery, *flags).identify(trial.probes)
            each, theirs = Cost(ours.seconds / len(paths)), Cost(seconds / len(paths))
            work = "An aligned crop to a name among 38, warm, one core"
            yield row(work, each, label, theirs, f"{first} / {percent(right)}")


def search_rows(sets: Sets, size: int) -> Iterator[Row]:
    """Time the way from an aligned face to its name; faiss is given its 128 numbers ready made."""
    flat = faiss.IndexFlatL2(128)
    flat.add(np.random.default_rng(0).random((size, 128), np.float32))
    theirs = call_cost(partial(flat.search, flat.reconstruct(0)[None], 3), 31)
    with Recognizer(crowd(size, sets)) as recognizer:
        snapshot = recognizer.store.snapshot()

        def seconds(shots: list[Shot], cropped: bool) -> list[float]:
            faces = filter(None, (main_face(path, cropped) for _, path in shots))
            return [call_cost(partial(search, snapshot, face), 1).seconds for face in faces]

        for work, cost in (
            ("everyday probes, median", median(seconds(sets["caltech"].probes[::2], False))),
            ("hard light, mean", mean(seconds(sets["crops"].probes[::20], True))),
            ("a stranger, median", median(seconds(sets["orl"].gallery[:20], True))),
        ):
            yield row(f"One search of {size:,}: {work}", Cost(cost), "faiss flat", theirs)
        centres = np.ascontiguousarray(snapshot.codes[:, :CENTRE_BYTES])
        scan = call_cost(partial(nearest, centres, centres[0], GLANCE), 31)
        yield row(f"One search of {size:,}: its scan alone", scan, "faiss flat", theirs)


def crowd_rows(sets: Sets, sizes: list[int]) -> Iterator[Row]:
    photo = sets["caltech"].probes[0].path
    for size in sizes:
        gallery = crowd(size, sets)
        cold = command_cost(POLARFACE, "identify", gallery, photo, repeats=5)
        with Recognizer(gallery) as recognizer:
            # The galleries outlive this run, so each photo is one that they cannot hold yet.
            fresh = [render_photo(secrets.randbits(40)) for _ in range(9)]
            one_more = median(seconds_of(partial(recognizer.enroll, p, "newcomer")) for p in fresh)
        yield [f"{size:,}", cold, Cost(one_more)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=1_000_000, help="faces in a gallery")
    largest, sets = parser.parse_args().largest, Sets()
    WORK.mkdir(exist_ok=True)

    def rows(scratch: Path) -> Iterator[Row]:
        yield from photo_rows(sets["caltech"], scratch)
        yield from crop_rows(sets["crops"], scratch)
        for size in largest // 10, largest:
            yield from search_rows(sets, size)
        for step in time_paper_steps():
            yield row(step.work, Cost(step.seconds), step.peer, Cost(step.peer_seconds))

    with TemporaryDirectory(dir=WORK) as scratch:
        header = "Work", "polarface", "Peer", "The peer's", "Ratio", "Rank-1, ours / theirs"
        print_table(header, rows(Path(scratch)))
        sizes = [51, largest // 100, largest // 10, largest]
        print_table(("Faces", "`identify`, cold", "One more photo, warm"), crowd_rows(sets, sizes))
        print_table(("Work", "Usual size", "Ten times"), growth_rows(sets, Path(scratch)))


if __name__ == "__main__":
    main()
