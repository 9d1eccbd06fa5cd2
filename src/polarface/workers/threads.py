"""Work on this machine's cores.

Threads, not processes: Pillow, OpenCV, ncnn and NumPy release the GIL while they compute, and
threads start at once and share one copy of the gallery.
"""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from numbers import Integral
from typing import Self

from polarface.errors import Message, UsageError
from polarface.forks import no_fork
from polarface.workers.base import Workers

_AHEAD = 4  # items a thread, so that one slow photo does not leave the other cores idle


@no_fork()
def run_job[Result](work: Callable[..., Result], *arguments: object) -> Result:
    """Compute on this thread."""
    return work(*arguments)


class Threads[Item](Workers[Item]):
    """`count` threads (by default, one a core), but no more than `items`, if that is known.

    If that makes one, it is the caller's own.
    """

    def __init__(self, count: int | None, items: int | None = None) -> None:
        count = thread_count(count)
        if items is not None:
            count = min(count, items)
        self._count = count
        self._pool = ThreadPoolExecutor(count, "polarface") if count > 1 else None
        self.window = _AHEAD * count if self._pool else 1

    def start[Result](self, work: Callable[[Item], Result], item: Item) -> Callable[[], Result]:
        job = partial(run_job, work, item)
        return self._pool.submit(job).result if self._pool else job

    def map[Result](
        self, work: Callable[[Item], Result], items: Iterable[Item], *, live: bool = False
    ) -> Iterator[Result]:
        return (run_job(work, item) for item in items) if live else super().map(work, items)

    def map_paced[Result](
        self, work: Callable[[Item], Result], items: Iterable[Item], seconds: float
    ) -> Iterator[Result]:
        """Like a live `map`, but once an item has taken this long, the next one is started."""
        if self._pool is None:
            yield from self.map(work, items, live=True)
            return
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(self._pool.submit(run_job, work, item))
            due = time.monotonic() + seconds
            while running and (
                len(running) == self._count or wait([running[0]], due - time.monotonic()).done
            ):
                yield running.popleft().result()
        yield from (future.result() for future in running)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def thread_count(count: int | None) -> int:
    """Return the number of workers asked for, or else one a core."""
    if count is not None and (not isinstance(count, Integral) or count < 1):
        raise UsageError(
            Message("{workers} must be a whole number of at least 1, not {0!r}.", count)
        )
    return count or _cores()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
