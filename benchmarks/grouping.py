"""Pair precision and recall of `group`, beside SFace alone, and its growth.

python benchmarks/grouping.py [lfw] [crops] [dark] [growth] [--half HALF] [--method M]
"""

import argparse
import resource
import time
from collections.abc import Sequence
from math import dist
from statistics import harmonic_mean

import numpy as np
from harness import print_table
from peer_embeddings import embeddings
from PIL import Image
from sets import Sets, Shot, Trial
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics.cluster import pair_confusion_matrix

from polarface import GroupedFace, Recognizer
from polarface.grouping.linkage import link
from polarface.imaging.aligned import FRAME
from polarface.methods.elastic.features import extract_features
from polarface.methods.fused import FusedFeatures
from polarface.methods.registry import get_matcher
from polarface.search.pairs import Comparable

HARD_LAMPS = "A-110E+15", "A+110E+15", "A+000E+90"
CUTS = np.arange(0.3, 0.7, 0.02)


def precision_and_recall(shots: Sequence[Shot], groups: Sequence[int]) -> tuple[float, float]:
    (_, wrong), (missed, right) = pair_confusion_matrix([shot.person for shot in shots], groups)
    return 100 * right / max(right + wrong, 1), 100 * right / (right + missed)


def shots_of(trial: Trial, half: str) -> list[Shot]:
    people = set(getattr(trial, half))
    return [shot for shot in trial.gallery + trial.probes if shot.person in people]


def by_polarface(shots: list[Shot], cropped: bool, method: str | None) -> list[int]:
    """Group every face, bystanders too, and return the group of each photo's middle one."""

    def off_centre(row: GroupedFace) -> float:
        (x, y, width, height), size = row.box, Image.open(row.path).size
        return dist((2 * x + width, 2 * y + height), size)

    rows = Recognizer(method=method).group([shot.path for shot in shots], cropped=cropped)
    faces = sorted((row for row in rows if row.group), key=off_centre, reverse=True)
    groups = {row.photo: row.group for row in faces}
    return [groups.get(photo, -1 - photo) for photo in range(len(shots))]


def by_sface(name: str, shots: list[Shot], cut: float) -> list[int]:
    """Group YuNet and SFace's embeddings by exact average linkage. A missed face stays alone."""
    vectors = np.nan_to_num(embeddings("SFace", "crops" if name == "dark" else name, shots))
    linkage = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=1 - cut
    )
    return linkage.fit_predict(np.maximum(1 - vectors @ vectors.T, 0)).tolist()


def dark(sets: Sets) -> Trial:
    """Everyone of `crops` under three hard lights, the same for all, and in no other."""
    trial = sets["crops"]
    first, *others = ([s for s in trial.probes if lamp in s.path.name] for lamp in HARD_LAMPS)
    return Trial(first, [shot for shots in others for shot in shots], cropped=True)


def accuracy(name: str, half: str, method: str | None) -> list[object]:
    trial = dark(Sets()) if name == "dark" else Sets()[name]
    shots, fitted = shots_of(trial, half), shots_of(trial, "fitted")

    def f_score(cut: float) -> float:
        return harmonic_mean(precision_and_recall(fitted, by_sface(name, fitted, cut)))

    cut = max(CUTS, key=f_score)
    both = by_polarface(shots, trial.cropped, method), by_sface(name, shots, cut)
    cells = ("{:.1f} / {:.1f}".format(*precision_and_recall(shots, groups)) for groups in both)
    return [name, len({shot.person for shot in shots}), len(shots), *cells, f"{cut:.2f}"]


def made_up(count: int) -> tuple[list[Shot], list[Comparable]]:
    """Return faces of noise, whose embeddings are as alike as real ones. A few people have most."""
    rng = np.random.default_rng(0)
    people = (count / 5 * rng.random(count) ** 3).astype(int)
    vectors = rng.normal(size=(count, 128))[people] + 0.7 * rng.normal(size=(count, 128))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    faces = [
        Comparable.of(
            get_matcher("fused"),
            FusedFeatures(extract_features(noise, FRAME.pose), vector, 0, 0.32),
        )
        for vector in vectors.astype(np.float32)
        for noise in [rng.random(FRAME.shape, np.float32)]
    ]
    return [Shot(str(person), None) for person in people], faces


def growth(count: int) -> list[object]:
    shots, faces = made_up(count)
    start = time.process_time()
    linked = link(faces, range(count))
    seconds = time.process_time() - start
    groups = {face: number for number, group in enumerate(linked) for face in group}
    quality = precision_and_recall(shots, [groups[face] for face in range(count)])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [f"{count:,}", f"{seconds:.1f}", f"{peak:,.0f}", "{:.1f} / {:.1f}".format(*quality)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["growth", "lfw", "crops", "dark"])
    parser.add_argument("--half", choices=("held_out", "fitted", "people"), default="held_out")
    parser.add_argument("--method")
    arguments = parser.parse_args()
    if "growth" in arguments.parts:  # first, while the peak memory is its own
        header = "Made-up faces", "CPU seconds", "Peak MB", "Precision / recall"
        print_table(header, map(growth, (2_500, 5_000, 10_000, 20_000)))
    if names := [name for name in arguments.parts if name != "growth"]:
        header = "Set", "People", "Photos", "polarface", "SFace alone", "Its cut"
        print_table(header, (accuracy(name, arguments.half, arguments.method) for name in names))


if __name__ == "__main__":
    main()
