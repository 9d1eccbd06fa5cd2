"""Wall time and peak memory, of commands and of calls."""

import os
import shutil
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

import cv2
from threadpoolctl import threadpool_limits

from polarface import ModelsWarning, models

POLARFACE = shutil.which("polarface", path=Path(sys.executable).parent)

# A child's peak memory starts from its parent's, so a small process does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:]).returncode
seconds = time.perf_counter() - start
print()
print(status, seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0
    output: str = ""

    def __str__(self) -> str:
        spent = f"{self.seconds:.2f} s" if self.seconds > 0.2 else f"{self.seconds * 1e3:.3g} ms"
        return f"{spent}, {self.megabytes:.0f} MB" if self.megabytes else spent


def command_cost(*command: object, given: str = "", repeats: int = 3) -> Cost:
    """Return the median run of a whole command, from its start to its exit."""
    return command_costs([command], given, repeats)[0]


def command_costs(commands: Sequence[Sequence[object]], given: str, repeats: int) -> list[Cost]:
    """Return each command's median run."""
    return median_runs([partial(_run, command, given) for command in commands], repeats)


def median_runs[Run: tuple](measures: Sequence[Callable[[], Run]], repeats: int) -> list[Run]:
    """Return each one's median run. They take turns, so a busy moment slows them alike."""
    rounds = [[measure() for measure in measures] for _ in range(repeats)]
    return [sorted(runs)[repeats // 2] for runs in zip(*rounds, strict=True)]


def _run(command: Sequence[object], given: str) -> Cost:
    measure = [sys.executable, "-c", _MEASURE, *map(str, command)]
    run = subprocess.run(measure, input=given, text=True, capture_output=True, check=True)
    output, _, figures = run.stdout.rstrip().rpartition("\n")
    status, seconds, kilobytes = map(float, figures.split())
    if status not in (0, 1) or "Traceback" in run.stderr:  # 1 is a refused photo, or no match
        raise RuntimeError(f"{command[:3]} failed: {run.stderr}")
    return Cost(seconds, kilobytes / 1024, output)


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def timed[Result](work: Callable[[], Result]) -> tuple[float, float, Result]:
    """Return a call's wall time, CPU time and result."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return time.perf_counter() - wall, time.process_time() - cpu, result


def call_cost(work: Callable[[], object], repeats: int = 9) -> Cost:
    """Return the median of a call in a warm process."""
    work()
    return Cost(median(seconds_of(work) for _ in range(repeats)))


@contextmanager
def without_models(folder: Path) -> Iterator[None]:
    """Make this process and its children find no models: `folder` is an empty cache."""
    settings = {"POLARFACE_MODELS": "", "HF_HOME": str(folder), "HF_HUB_OFFLINE": "1"}
    with (
        patch.dict(os.environ, settings),
        patch.dict(models._loaded, {None: "they are left out"}),
        warnings.catch_warnings(action="ignore", category=ModelsWarning),
    ):
        yield


@contextmanager
def one_core() -> Iterator[None]:
    """Hold this process and its children to one core."""
    cores, threads = os.sched_getaffinity(0), cv2.getNumThreads()
    os.sched_setaffinity(0, {min(cores)})
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        os.sched_setaffinity(0, cores)
        cv2.setNumThreads(threads)
