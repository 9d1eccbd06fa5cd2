"""What threads and clusters have in common."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

type Progress = Callable[[Iterable[Any], Any], Iterable[Any]]
"""Given results and their number (None if unknown), passes them on and shows how far they are."""


def no_progress(results: Iterable[Any], total: int | None) -> Iterable[Any]:
    return results


class Workers[Item](ABC):
    """Runs work ahead of its reader, but never more than `window` items, which bounds memory."""

    window: int

    @abstractmethod
    def start[Result](self, work: Callable[[Item], Result], item: Item) -> Callable[[], Result]:
        """Start the work, and return a function that waits for its result."""

    def map[Result](
        self, work: Callable[[Item], Result], items: Iterable[Item], *, live: bool = False
    ) -> Iterator[Result]:
        """Yield each item's result, in the items' order.

        With `live`, the next item may be long in coming, so no result waits for it to be drawn.
        """
        started = (self.start(work, item) for item in items)
        return (wait() for wait in started) if live else self.in_order(started)

    def in_order[Result](self, started: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """Yield the results of work that is started lazily, as it is drawn from `started`."""
        pending: deque[Callable[[], Result]] = deque()
        for wait in started:
            pending.append(wait)
            if len(pending) >= self.window:
                yield pending.popleft()()
        while pending:
            yield pending.popleft()()
