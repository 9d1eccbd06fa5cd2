"""A failure that the door outlasts."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from polarface.errors import PolarfaceError

_log = logging.getLogger("polarface")


class Fault:
    """Logs a part's failure once, however often it is tried again, and keeps it for the page."""

    def __init__(self, part: str) -> None:
        self._part = part
        self.message: str | None = None

    def report(self, cause: str, error: Exception | None = None) -> None:
        before, self.message = self.message, f"{self._part}: {cause}"
        if self.message != before:
            _log.warning("%s", self.message, exc_info=error)

    def clear(self) -> None:
        before, self.message = self.message, None
        if before:
            _log.warning("%s: it works again.", self._part)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Report whatever the block raises, so that its thread goes on."""
        try:
            yield
        except PolarfaceError as error:
            self.report(str(error))
        except Exception as error:
            self.report("polarface failed. The server's log says why.", error)
        else:
            self.clear()
