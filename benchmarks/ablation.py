"""What each stage is worth: rank-1 / named, with that stage taken out of the search.

python benchmarks/ablation.py
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from math import inf

from accuracy import run_polarface
from harness import percent, print_table
from sets import Sets

from polarface import Matcher
from polarface.methods.elastic import ElasticMatcher
from polarface.methods.elastic.calibration import ElasticCalibration
from polarface.methods.elastic.features import TEXTURE
from polarface.methods.fused import FusedMatcher
from polarface.methods.fused.calibration import FusedCalibration, fitted_weights

SETS = "crops", "tilted", "scenes", "orl", "webcam"


def stages() -> Iterator[tuple[str, Matcher]]:
    def without(*terms: str) -> Matcher:
        return FusedMatcher(weights=fitted_weights() | dict.fromkeys(terms, 0))

    yield "`fused`: nothing", FusedMatcher()
    yield "The correlation", without("correlation")
    unreranked = FusedMatcher()
    unreranked.calibration = FusedCalibration(reranked=(0, 0))
    yield "Reranking", unreranked
    yield "`elastic`: nothing", ElasticMatcher()
    yield "Blocks moving together", ElasticMatcher(texture=replace(TEXTURE, coupling=0))
    yield "Shape, from the score", ElasticMatcher(shape_weight=0)
    yield "The discount for occlusion", ElasticMatcher(occlusion_range=(1, 2))
    yield "The frame as given", ElasticMatcher(try_framing=False)
    yield "Registration", ElasticMatcher(registration_steps=0)
    yield "The mirror image", ElasticMatcher(mirror_from_yaw=inf)
    yield "Reranking", ElasticMatcher(ElasticCalibration(clear_factor=-inf))


def row(stage: str, matcher: Matcher, sets: Sets, step: int) -> list[str]:
    cells = [stage]
    for trial in (sets[name] for name in SETS):
        probes = trial.probes[::step] if len(trial.probes) > 1000 else trial.probes
        outcome = run_polarface(trial._replace(probes=probes), matcher, strangers=False)
        cells.append(f"{percent(outcome.first)} / {percent(outcome.named)}")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--step", type=int, default=7, help="take one hard-light probe in so many")
    step, sets = parser.parse_args().step, Sets()
    header = "Taken out", *(f"`{name}`" for name in SETS)
    print_table(header, (row(stage, matcher, sets, step) for stage, matcher in stages()))


if __name__ == "__main__":
    main()
