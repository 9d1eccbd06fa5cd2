"""Whether shortlists name whom an exhaustive search names, and let no more strangers in.

Among the real faces alone, the reference is an exhaustive search. In larger galleries that would
take hours, so the reference is a search whose shortlists always hold the right person too. An
exhaustive search has stronger rivals and names no more than that one does.
"""

import argparse
from unittest.mock import patch

import numpy as np
from crowd import crowd
from harness import percent, print_table
from searching import verdicts
from sets import Sets, Shot

from polarface import Recognizer
from polarface.search import shortlist

REAL = 2030
"""About how many real faces can be enrolled."""
KNOWN = range(38 + 13)
"""The rows of the people of `crops` and `caltech`."""


def row(size: int, sets: Sets) -> list[str]:
    nearest = shortlist.nearest
    reference = (
        patch.object(shortlist, "WHOLE", REAL)
        if size <= REAL
        else patch.object(shortlist, "nearest", lambda *query: sorted({*nearest(*query), *KNOWN}))
    )
    with Recognizer(crowd(size, sets)) as recognizer:

        def names(probes: list[Shot], cropped: bool) -> np.ndarray:
            return np.array(
                [each.name or "" for each in verdicts(recognizer.store, probes, cropped)]
            )

        cells = [f"{size:,}"]
        for probes, cropped in (sets["crops"].probes[::3], True), (sets["caltech"].probes, False):
            with reference:
                expected = names(probes, cropped)
            same = (names(probes, cropped) == expected)[expected != ""]
            cells.append(f"{percent(same)} of {len(same)} (of {len(probes)} probes)")
        return [*cells, percent(names(sets["orl"].probes, True) != "", 2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=1_000_000, help="faces in a gallery")
    largest, sets = parser.parse_args().largest, Sets()
    header = "Faces", "`crops`: same name, %", "`caltech`: same name, %", "`orl` strangers named, %"
    print_table(header, (row(size, sets) for size in (REAL, largest // 10, largest)))


if __name__ == "__main__":
    main()
