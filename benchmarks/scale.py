"""Searching, starting, enrolling and removing, in galleries of up to a million faces. Linux only.

All but about 2,000 of the faces are made up: see crowd.py. The million take 35 GB in the temporary
folder, and are kept for the next run.
"""

import argparse
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from statistics import mean, median

import faiss
import numpy as np
from crowd import Crowd, on_disk, real_faces
from harness import print_table
from samples import samples
from sets import Sets
from threadpoolctl import threadpool_limits
from timing import POLARFACE, Cost, call_cost, command_cost, seconds_of

from polarface import Recognizer
from polarface.gallery.store import Store
from polarface.methods.registry import get_matcher
from polarface.search.searcher import Searcher

MILLION = 1_000_000
PROBES = {
    "clear": ("caltech", 3),
    "dark": ("crops", 21),
    "stranger": ("orl", 6),
    "stranger in side light": ("muct-shadow", 5),
}
"""The set of each kind of probe, and the step at which it is sampled."""
SEARCH_HEADER = "Work", "polarface", "Peer", "The peer's", "Ratio", "The first time"
GROWTH_HEADER = "Faces", "`identify` of a stranger, cold", "One more photo", "Removing one person"


def search_rows(size: int = MILLION) -> Iterator[list[object]]:
    """Time the way from a described face to its name, beside a flat search of 128 floats a face.

    faiss gets the better of all threads and one. The first search for a face may have to fetch
    its shortlist's templates from the disk.
    """
    flat = faiss.IndexFlatL2(128)
    flat.add(np.random.default_rng(0).random((size, 128), np.float32))
    scan = partial(flat.search, flat.reconstruct(0)[None], 3)
    theirs = call_cost(scan, 31)
    with threadpool_limits(1):
        theirs = min(theirs, call_cost(scan, 31))
    del flat, scan
    sets, searcher = Sets(), Searcher(Store(_gallery(size)), get_matcher(None))
    for kind, (name, step) in PROBES.items():
        searches = [
            partial(searcher.search, each.face, description=each.description)
            for each in samples(sets[name].probes[::step], sets[name], searcher.matcher)
            if each.face
        ]
        searches.pop()()  # loads the codes
        first = Cost(mean(map(seconds_of, searches)))
        ours = Cost(mean(call_cost(search, 3).seconds for search in searches))
        ratio = f"{theirs.seconds / ours.seconds:.1f}×"
        yield [f"One search of {size:,}: {kind}, mean", ours, "faiss flat", theirs, ratio, first]
    searcher.store.close()


def growth_rows(largest: int = MILLION) -> Iterator[list[object]]:
    sets = Sets()
    stranger = sets["orl"].probes[0].path
    for size in 38, 1000, largest // 10, largest:
        gallery = _gallery(size)
        cold = command_cost(POLARFACE, "identify", gallery, stranger, repeats=5)
        with Recognizer(gallery) as recognizer:
            photos = {f"new-{shot.person}": shot.path for shot in sets["london"].gallery[:9]}
            added = [seconds_of(partial(recognizer.enroll, p, name)) for name, p in photos.items()]
            removed = [seconds_of(partial(recognizer.remove, name)) for name in photos]
        yield [f"{size:,}", cold, Cost(median(added)), Cost(median(removed))]


@cache
def _gallery(size: int) -> Path:
    matcher = get_matcher(None)
    return on_disk(Crowd(*real_faces(Sets(), matcher), matcher, size))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=MILLION, help="faces in a gallery")
    largest = parser.parse_args().largest
    print_table(SEARCH_HEADER, search_rows(largest))
    print_table(GROWTH_HEADER, growth_rows(largest))


if __name__ == "__main__":
    main()
