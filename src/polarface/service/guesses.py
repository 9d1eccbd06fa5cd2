"""A limit on wrong keys."""

import hashlib
import time
from math import ceil

from polarface.service.failures import Code, RequestError

MOST_GUESSES = 10
WINDOW_SECONDS = 60


class Guesses:
    """Counts different wrong keys, so a client that repeats an old one locks nobody out.

    The count is of all clients together: a guesser can change address, and a proxy hides it.
    """

    def __init__(self) -> None:
        self._wrong: dict[bytes, float] = {}  # by hash: until when it counts

    def check(self) -> None:
        """Raise if no key may be tried now. The right one must wait too, or it would stand out."""
        now = time.monotonic()
        self._wrong = {key: until for key, until in self._wrong.items() if now < until}
        if len(self._wrong) >= MOST_GUESSES:
            seconds = ceil(min(self._wrong.values()) - now)
            message = f"Too many wrong keys were tried. Try again in {seconds} s."
            raise RequestError(Code.TOO_MANY_GUESSES, message, retry_after=seconds)

    def count(self, wrong_key: bytes) -> None:
        self._wrong[hashlib.sha256(wrong_key).digest()] = time.monotonic() + WINDOW_SECONDS
