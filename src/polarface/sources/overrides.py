"""Changing a library's global setting for only as long as some thread needs it."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack

from polarface.forks import in_each_child


class Override:
    """Enters `change()` with the first thread that enters it, and leaves it with the last."""

    def __init__(self, change: Callable[[], AbstractContextManager[object]]) -> None:
        self._change, self._changed = change, ExitStack()
        self._lock, self._users = threading.Lock(), 0
        in_each_child(self._reset)

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._changed.enter_context(self._change())
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._changed.close()

    def _reset(self) -> None:
        """The threads that held the lock or the change do not exist in a child."""
        self._changed.close()
        self._lock, self._users = threading.Lock(), 0
