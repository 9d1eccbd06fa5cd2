"""polarface beside its peers on the same files and cores, and how it grows. Linux only.

The large galleries are built on the first run, and kept in the temporary folder for the next.
"""

import argparse
import compileall
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import scale
import serving
import visits
from growth import growth_rows
from harness import Peer, as_json, percent, print_table
from paper_steps import time_paper_steps
from PIL import Image
from sets import WORK, Sets, Shot, Trial
from timing import POLARFACE, Cost, call_cost, command_costs, one_core, without_models

import polarface
from polarface import Recognizer

Row = list[object]
RATIOS = "polarface", "Peer", "The peer's", "Ratio"
RANKS = "Rank-1, ours / theirs"
LARGE_PHOTOS, LARGE_SIZE = 36, (4264, 2816)  # 12 MP


def ratio_row(work: str, ours: Cost, peer: str, theirs: Cost) -> Row:
    return [work, ours, peer, theirs, f"{theirs.seconds / ours.seconds:.2f}×"]


def enrol(trial: Trial, gallery: Path) -> Path:
    with Recognizer(gallery) as recognizer:
        for person, photo in trial.gallery:
            recognizer.enroll(photo, person, cropped=trial.cropped, force=True)
    return gallery


def rank_1(gallery: Path, shots: list[Shot], cropped: bool = False) -> str:
    """Return the percentage of photos whose first face has the right person first."""
    with Recognizer(gallery) as recognizer:
        rows = recognizer.identify([shot.path for shot in shots], cropped=cropped, top=1)
    leaders = {row.photo: [each.name for each in row.candidates] for row in reversed(rows)}
    return percent(leaders[number] == [shot.person] for number, shot in enumerate(shots))


def enlarged(shots: list[Shot]) -> list[Shot]:
    """Return the photos at 12 MP. A camera's would have more detail, and take longer to decode."""
    folder = WORK / "caltech-12-mp"
    folder.mkdir(exist_ok=True)
    unfinished = folder / "unfinished.jpg"
    for _, path in shots:
        if not (folder / path.name).exists():
            with Image.open(path) as image:
                image.resize(LARGE_SIZE, Image.Resampling.LANCZOS).save(unfinished, quality=92)
            unfinished.replace(folder / path.name)
    return [Shot(person, folder / path.name) for person, path in shots]


def command_row(
    work: str, gallery: Path, peer: Peer, shots: list[Shot], repeats: int = 3, ranks: bool = True
) -> Row:
    """Time `identify` and the peer's script, each from its start to its exit."""
    ours = [POLARFACE, "identify", gallery, *(shot.path for shot in shots)]
    cost, peer_cost = command_costs([ours, peer.command()], as_json(shots), repeats)
    theirs = percent(Peer.hits(peer_cost.output, shots))
    firsts = f"{rank_1(gallery, shots)} / {theirs}" if ranks else ""
    return [*ratio_row(work, cost, peer.label, peer_cost), firsts]


def photo_rows(scratch: Path) -> Iterator[Row]:
    trial = Sets()["caltech"]
    probes, peer = trial.probes, Peer("SFace", trial.gallery)
    row = partial(command_row, gallery=enrol(trial, scratch / "caltech.gallery"), peer=peer)
    yield row(f"{len(probes)} `caltech` photos to names", shots=probes, repeats=5)
    with one_core():
        yield row("The same on one core", shots=probes, repeats=1, ranks=False)
    large = enlarged(probes[:: len(probes) // LARGE_PHOTOS][:LARGE_PHOTOS])
    yield row(f"{len(large)} of them at 12 MP", shots=large)
    yield row("One photo, from a cold start", shots=probes[:1], repeats=9, ranks=False)


def built_in_rows(scratch: Path) -> Iterator[Row]:
    with without_models(scratch):
        yield from built_in_photo_rows(scratch)
        yield from crop_rows(scratch)


def built_in_photo_rows(scratch: Path) -> Iterator[Row]:
    trial = Sets()["caltech"]
    probes, peer = trial.probes, Peer("dlib", trial.gallery)
    row = partial(command_row, gallery=enrol(trial, scratch / "built-in.gallery"), peer=peer)
    yield row(f"{len(probes)} `caltech` photos to names", shots=probes, repeats=1)
    yield row("One photo, from a cold start", shots=probes[:1], repeats=9, ranks=False)


def crop_rows(scratch: Path) -> Iterator[Row]:
    trial = Sets()["crops"]
    probes, gallery = trial.probes[::5], enrol(trial, scratch / "crops.gallery")
    first, work = rank_1(gallery, probes, True), "An aligned crop to a name, warm, one core"
    with one_core(), Recognizer(gallery) as recognizer:
        ours = call_cost(lambda: [recognizer.identify(p, cropped=True) for _, p in probes], 3)
        for name in "dlib", "LBPHFace":
            peer = Peer(name, trial.gallery, "--cropped", "--aligned", "--equalise")
            hits, seconds = peer.identify(probes)
            each, theirs = Cost(ours.seconds / len(probes)), Cost(seconds / len(probes))
            yield [*ratio_row(work, each, peer.label, theirs), f"{first} / {percent(hits)}"]


def watch_rows() -> Iterator[Row]:
    (_, ours, our_cpu, our_visits), (peer, theirs, cpu, their_visits) = visits.speed(None)
    yield ["polarface", ours, our_cpu, f"{float(theirs) / float(ours):.1f}×", our_visits]
    yield [peer, theirs, cpu, "", their_visits]


def serve_rows(scratch: Path) -> Iterator[Row]:
    trial = Sets()["caltech"]
    gallery = enrol(trial, scratch / "served.gallery")
    yield from serving.rows(gallery, [shot.path for shot in trial.probes], rounds=3)


def paper_rows() -> Iterator[Row]:
    for step in time_paper_steps():
        yield ratio_row(step.work, Cost(step.seconds), step.peer, Cost(step.peer_seconds))


def sections(scratch: Path, largest: int) -> dict[str, tuple[Sequence[str], Iterator[Row]]]:
    """Return each table's header and rows. A row is measured when it is drawn."""
    served = f"{serving.CLIENTS} clients", "Photos a second", "Share", "p50", "p99", "Memory after"
    return {
        "photos": (("Work", *RATIOS, RANKS), photo_rows(scratch)),
        "built-in": (("Without the models", *RATIOS, RANKS), built_in_rows(scratch)),
        "watch": (("A 1080p file", "Seconds", "CPU seconds", "Ratio", "Visits"), watch_rows()),
        "serve": (served, serve_rows(scratch)),
        "search": (scale.SEARCH_HEADER, scale.search_rows(largest)),
        "galleries": (scale.GROWTH_HEADER, scale.growth_rows(largest)),
        "papers": (("The papers' steps", *RATIOS), paper_rows()),
        "growth": (("Work", "Usual size", "Ten times"), growth_rows(Sets(), scratch)),
    }


def main() -> None:
    WORK.mkdir(exist_ok=True)
    names = list(sections(WORK, 0))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=names, help=f"any of {', '.join(names)}")
    parser.add_argument("--largest", type=int, default=scale.MILLION, help="faces in a gallery")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections).difference(names):
        parser.error(f"there is no section {unknown.pop()}. Choose from {', '.join(names)}")

    processor = re.search(r"model name\s*: (.*)", details := Path("/proc/cpuinfo").read_text())
    vectors = " ".join(sorted(set(re.findall(r"\bavx2\b|avx512f\b|avx512_bf16", details))))
    print(f"{os.process_cpu_count()} cores of {processor and processor[1]}, with {vectors}\n")
    compileall.compile_dir(Path(polarface.__file__).parent, quiet=1)  # as an install does
    with TemporaryDirectory(dir=WORK) as scratch:
        tables = sections(Path(scratch), arguments.largest)
        for name in arguments.sections:
            print_table(*tables[name])


if __name__ == "__main__":
    main()
