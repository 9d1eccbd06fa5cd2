"""Holding a fork back while another thread computes.

OpenCV and BLAS keep thread pools and locks that a child inherits in whatever state they are in.
So every job of `workers.threads` and every transaction runs under `no_fork`, and with them the
locks that they take.
"""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_changed = threading.Condition()
_depths: Counter[int] = Counter()  # by thread
_waiting_forks = 0


@contextmanager
def no_fork() -> Iterator[None]:
    """Make other threads' forks wait until the block ends. It also serves as a decorator."""
    thread = threading.get_ident()
    with _changed:
        _changed.wait_for(lambda: _depths[thread] or not _waiting_forks, timeout=1)
        _depths[thread] += 1
    try:
        yield
    finally:
        with _changed:
            _depths[thread] -= 1
            if not _depths[thread]:
                del _depths[thread]
            _changed.notify_all()


def _before_fork() -> None:
    global _waiting_forks
    _changed.acquire()
    _waiting_forks += 1
    _changed.wait_for(lambda: _depths.keys() <= {threading.get_ident()})
    _waiting_forks -= 1


def _in_parent() -> None:
    _changed.notify_all()
    _changed.release()


def _in_child() -> None:
    global _changed, _waiting_forks
    _changed, _waiting_forks = threading.Condition(), 0


def in_each_child(reset: Callable[[], None]) -> None:
    """Call `reset` in each forked child, where no other thread exists."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reset)


in_each_child(_in_child)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent)
