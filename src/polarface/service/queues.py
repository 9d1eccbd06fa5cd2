"""Bounded queues, so that one kind of work neither stalls another nor piles up."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from polarface.service.failures import Code, RequestError

WAITING_LIMIT = 32


class Queue:
    """Lets `workers` requests run and `WAITING_LIMIT` wait. Only the event loop may use it."""

    def __init__(self, workers: int) -> None:
        self._turns = asyncio.Semaphore(workers)
        self._places = workers + WAITING_LIMIT

    @contextmanager
    def place(self) -> Iterator[asyncio.Semaphore]:
        """Hold a place, or refuse at once. Entering what this gives waits for the turn."""
        if not self._places:
            raise RequestError(Code.UNAVAILABLE, "The server is busy. Try again in a moment.")
        self._places -= 1
        try:
            yield self._turns
        finally:
            self._places += 1
