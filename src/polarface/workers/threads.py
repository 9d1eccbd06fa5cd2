"""Work on this machine's cores.

Threads, not processes: Pillow, OpenCV and NumPy release the GIL while they compute, and threads
start at once and share one copy of the gallery.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from polarface.errors import UsageError
from polarface.workers.base import Item, Result, Workers

if TYPE_CHECKING:
    from concurrent.futures import Executor

_AHEAD = 4  # items a thread, so that one slow photo does not leave the other cores idle


class _CallersThread(Workers[Item]):
    window = 1

    def start(self, work: Callable[[Item], Result], item: Item) -> Callable[[], Result]:
        return partial(work, item)


class _Pool(Workers[Item]):
    def __init__(self, executor: "Executor", count: int) -> None:
        self._executor = executor
        self.window = _AHEAD * count

    def start(self, work: Callable[[Item], Result], item: Item) -> Callable[[], Result]:
        return self._executor.submit(work, item).result


@contextmanager
def threads(count: int | None, items: int) -> Iterator[Workers[Item]]:
    """Provide `count` threads (by default, one a core), but no more than there are items."""
    if count is not None and count < 1:
        raise UsageError(f"The number of workers must be at least 1, not {count}.")
    count = min(count or _cores(), items)
    if count <= 1:
        yield _CallersThread()
        return
    from concurrent.futures import ThreadPoolExecutor  # slow to import, and one photo needs none

    executor = ThreadPoolExecutor(count, thread_name_prefix="polarface")
    try:
        yield _Pool(executor, count)
    finally:
        executor.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
