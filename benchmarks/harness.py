"""Running the peers on a trial, and printing tables."""

import json
import subprocess
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom
from sets import WORK, Shot


@cache
def peers_python() -> Path:
    """Return the peers' interpreter. Its OpenCV would overwrite ours, and its dlib has BLAS."""
    prefix = WORK / "peers"
    python, ready = prefix / "bin" / "python", prefix / "ready"
    if not ready.exists():
        create = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge"]
        subprocess.run([*create, "python=3.11", "dlib=20.*=cpu*", "pip"], check=True)
        wheels = "face_recognition_models", "opencv-contrib-python-headless", "pillow"
        subprocess.run([python, "-m", "pip", "install", "-q", *wheels, "setuptools<80"], check=True)
        ready.touch()
    return python


class Peer:
    """A peer with a gallery enrolled."""

    def __init__(self, name: str, gallery: list[Shot], *flags: str) -> None:
        self.label = {"SFace": "OpenCV", "LBPHFace": "LBPH"}.get(name, name)
        self._arguments = name, WORK / f"model-{name}", *flags
        subprocess.run(self.command("enroll"), input=as_json(gallery), text=True, check=True)

    def command(self, action: str = "identify") -> list[str | Path]:
        return [peers_python(), Path(__file__).with_name("peers.py"), action, *self._arguments]

    def identify(self, probes: list[Shot]) -> tuple[NDArray[np.bool_], float]:
        """Return whether each probe's person came first, and the seconds without start-up."""
        output = subprocess.check_output(self.command(), input=as_json(probes), text=True)
        return self.hits(output, probes), json.loads(output)["seconds"]

    @staticmethod
    def hits(output: str, probes: list[Shot]) -> NDArray[np.bool_]:
        """Return whether each probe's person came first in what `command` printed."""
        return np.equal(json.loads(output)["names"], [shot.person for shot in probes])


def as_json(shots: list[Shot]) -> str:
    return json.dumps(shots, default=str)


def percent(hits: Iterable[bool], digits: int = 1) -> str:
    hits = list(hits)
    return f"{100 * np.mean(hits):.{digits}f}" if hits else ""


def most_by_chance(searches: int, rate: float) -> int:
    """Return the count that a true rate of just `rate` stays within 19 times in 20."""
    return int(binom.ppf(0.95, searches, rate))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
