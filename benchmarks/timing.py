"""Wall time and peak memory, of commands and of calls."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cv2
from threadpoolctl import threadpool_limits

POLARFACE = shutil.which("polarface", path=Path(sys.executable).parent)

# A child's peak memory starts from its parent's, so a small process does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0

    def __str__(self) -> str:
        spent = f"{self.seconds:.2f} s" if self.seconds > 0.2 else f"{self.seconds * 1e3:.3g} ms"
        return f"{spent}, {self.megabytes:.0f} MB" if self.megabytes else spent


def command_cost(*command: object, given: str = "", repeats: int = 3) -> Cost:
    """Return the median run of a whole command, from its start to its exit."""
    costs = []
    for _ in range(repeats):
        measure = [sys.executable, "-c", _MEASURE, *map(str, command)]
        run = subprocess.run(measure, input=given, text=True, capture_output=True, check=True)
        status, seconds, kilobytes = map(float, run.stdout.split())
        if status not in (0, 1):  # 1 is a photo refused, or two that do not match
            raise RuntimeError(f"{command[:3]} failed: {run.stderr}")
        costs.append(Cost(seconds, kilobytes / 1024))
    return sorted(costs)[repeats // 2]


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def call_cost(work: Callable[[], object], repeats: int = 9) -> Cost:
    """Return the median of a call in a warm process."""
    work()
    return Cost(median(seconds_of(work) for _ in range(repeats)))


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
