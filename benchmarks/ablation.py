"""What each stage of the default method is worth: rank-1 / named, with that stage taken out."""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from harness import percent, print_table, run_polarface
from sets import Sets

from polarface.detection import aligner
from polarface.imaging.pose import sample_frontal
from polarface.methods import looks, templates
from polarface.search import lineup, search

SETS = "crops", "tilted", "scenes", "orl", "orl-turned"


def stages() -> Iterator[tuple[str, list[tuple[object, str, object]]]]:
    """Yield each stage's name and the (module, name, value) that switch it off."""

    def unturned(picture: np.ndarray, pose: object, window: object) -> np.ndarray:
        return sample_frontal(picture, replace(pose, yaw=0), window)

    def texture(**changes: float) -> list[tuple[object, str, object]]:
        return [(templates, "TEXTURE", replace(looks.TEXTURE, **changes))]

    patterns = np.zeros_like(templates._common_patterns())
    yield "Nothing", []
    yield "The aligner's later steps", [(aligner, "MOST_STEPS", 1)]
    yield "Undoing the yaw", [(looks, "sample_frontal", unturned)]
    yield "Blocks moving together", texture(coupling=0)
    yield "Turning down common patterns", [(templates, "_common_patterns", lambda: patterns)]
    yield "Measuring against chance", [(templates, "against_chance", lambda c: c / 25)]
    yield "Shape, from the score", [(templates, "SHAPE_WEIGHT", 0)]
    yield "The frame as given", [(lineup, "as_given", lambda face, leader: [])]
    yield "Nearby scales and yaws", [(lineup, "nearby", lambda face: [])]
    yield "The mirror image", [(lineup, "mirrored", lambda face: [])]
    yield "The second look", [(search, "CLEAR", -np.inf)]


def row(stage: str, changes: list[tuple[object, str, object]], sets: Sets) -> list[str]:
    with ExitStack() as stack:
        for change in changes:
            stack.enter_context(patch.object(*change))
        return [stage, *(" / ".join(map(percent, run_polarface(sets[name]))) for name in SETS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=0.15, help="of the hard-light probes")
    sets = Sets(share=parser.parse_args().share)
    header = "Taken out", *(f"`{name}`" for name in SETS)
    print_table(header, (row(stage, changes, sets) for stage, changes in stages()))


if __name__ == "__main__":
    main()
