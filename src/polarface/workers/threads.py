"""Work on this machine's cores.

Threads, not processes: Pillow, OpenCV, ncnn and NumPy release the GIL while they compute, and
threads start at once and share one copy of the gallery.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from numbers import Integral
from typing import Self

from polarface.errors import UsageError, option
from polarface.workers.base import Item, Result, Workers

_AHEAD = 4  # items a thread, so that one slow photo does not leave the other cores idle


class Threads(Workers[Item]):
    """`count` threads (by default, one a core), but no more than `items`, if that is known.

    If that makes one, it is the caller's own.
    """

    def __init__(self, count: int | None, items: int | None = None) -> None:
        count = thread_count(count)
        if items is not None:
            count = min(count, items)
        self._pool = ThreadPoolExecutor(count, "polarface") if count > 1 else None
        self.window = _AHEAD * count if self._pool else 1

    def start(self, work: Callable[[Item], Result], item: Item) -> Callable[[], Result]:
        return self._pool.submit(work, item).result if self._pool else partial(work, item)

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item], *, live: bool = False
    ) -> Iterator[Result]:
        return (work(item) for item in items) if live else super().map(work, items)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def thread_count(count: int | None) -> int:
    """Return the number of workers asked for, or else one a core."""
    if count is not None and (not isinstance(count, Integral) or count < 1):
        raise UsageError(
            f"{option('workers')} must be a whole number of at least 1, not {count!r}."
        )
    return count or _cores()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
