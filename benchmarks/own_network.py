"""Networks that are brought in as a user would, calibrated on half of `lfw`. See docs/accuracy.md.

python benchmarks/own_network.py [default] [sface] [dlib]
"""

import argparse
import csv
import os
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
from harness import most_by_chance, peers_python, percent, print_table
from peer_embeddings import embeddings
from samples import Sample, index_of, samples, verdicts
from sets import WORK, Sets, Trial

import polarface
from polarface.methods.registry import get_matcher

SFACE = "face_recognition_sface_2021dec_int8bq.onnx"
STEPS = {"lfw": 1, "crops": 4}
"""One probe in so many is taken."""


@cache
def _dlib_process() -> subprocess.Popen[bytes]:
    command = peers_python(), Path(__file__).with_name("dlib_network.py")
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def dlib(picture: np.ndarray) -> np.ndarray:
    process = _dlib_process()
    process.stdin.write(picture.tobytes())
    process.stdin.flush()
    return np.frombuffer(process.stdout.read(4 * 128), np.float32)


def method(name: str, lfw: Trial) -> polarface.Matcher:
    """Calibrate on first use. Delete the file after changing the calibration."""
    if name == "default":
        return get_matcher("fused")
    network = dlib if name == "dlib" else Path(os.environ["POLARFACE_MODELS"], SFACE)
    if not (file := WORK / f"{name}.method").exists():
        half, labels = lfw.among(lfw.fitted), WORK / "lfw-fitted.csv"
        with labels.open("w", newline="") as table:
            csv.writer(table).writerows([("name", "path"), *half.gallery, *half.probes])
        polarface.calibrate(network, labels, file)
    return polarface.load_method(file, dlib if name == "dlib" else None)


def row(matcher: polarface.Matcher, trial: Trial) -> list[str]:
    """Enrol each half of the people in turn, with the other half as strangers."""
    gallery, probes = (samples(shots, trial, matcher) for shots in trial[:2])
    named, strangers = [], []
    for half in set(trial.people[::2]), set(trial.people[1::2]):
        index = index_of([each for each in gallery if each.person in half], matcher)
        known = [each for each in probes if each.person in half]
        others = [each for each in gallery + probes if each.person not in half]
        answers = verdicts([(index, each) for each in known + others])
        named += [x.name == each.person for x, each in zip(answers, known, strict=False)]
        strangers += [x.status == "match" for x in answers[len(known) :]]
    bound = most_by_chance(len(strangers), 0.01)
    return [percent(named), f"{sum(strangers)} of {len(strangers)} ({bound})"]


def dlib_steps(matcher: polarface.Matcher, trial: Trial) -> list[str]:
    """Return how often the right person comes first, as each of our steps is added to dlib."""
    people = np.array([shot.person for shot in trial.gallery])
    truth = np.array([shot.person for shot in trial.probes])
    stored, asked = (embeddings("dlib", "crops", shots) for shots in trial[:2])
    alone = np.linalg.norm(asked[:, None] - stored, axis=2).argmin(axis=1)

    def vectors(found: list[Sample]) -> np.ndarray:
        return np.array([each.description.embedding for each in found])

    gallery, probes = (samples(shots, trial, matcher) for shots in trial[:2])
    aligned = (vectors(probes) @ vectors(gallery).T).argmax(axis=1)
    index = index_of(gallery, matcher)
    full = [x.matches[0].candidate.name for x in verdicts([(index, each) for each in probes])]
    return [percent(truth == first) for first in (people[alone], people[aligned], full)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("networks", nargs="*", default=["default", "sface", "dlib"])
    sets, trials = Sets(), {}
    for name, step in STEPS.items():
        trial = sets[name].among(sets[name].held_out)
        trials[name] = trial._replace(probes=trial.probes[::step])
    matchers = {name: method(name, sets["lfw"]) for name in parser.parse_args().networks}
    rows = ([x, f"`{name}`", *row(matchers[x], trials[name])] for x in matchers for name in trials)
    print_table(("Network", "Set", "Named, %", "Strangers named"), rows)
    if "dlib" in matchers:
        header = "dlib alone", "With our alignment, lifting and whitening", "And our correlation"
        print_table(header, [dlib_steps(matchers["dlib"], trials["crops"])])


if __name__ == "__main__":
    main()
