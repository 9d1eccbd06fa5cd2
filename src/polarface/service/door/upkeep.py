"""The work on the history that no request asks for."""

from math import inf
from time import monotonic

from polarface.recognizer import Recognizer
from polarface.sightings import upkeep
from polarface.sightings.history.expiry import Retention, expire

_SEARCH_SECONDS = 0.25
_EXPIRY_SECONDS = 60.0


class Upkeep:
    """Lets the earlier visits follow the gallery, a little at a time, and erases old ones."""

    def __init__(self, recognizer: Recognizer, retention: Retention) -> None:
        self._recognizer, self._retention = recognizer, retention
        self._followed: tuple[int, int] | None = None  # the revisions before the last search
        self._method: str | None = None
        self._expiry = -inf

    def note_visit(self) -> None:
        self._method = None

    def step(self) -> None:
        if (revisions := self._recognizer.revisions()) != self._followed:
            self._follow()
            self._followed = revisions  # if that changed anything, they differ again
        if monotonic() >= self._expiry:
            expire(self._recognizer.sightings, self._retention)
            self._expiry = monotonic() + _EXPIRY_SECONDS

    def _follow(self) -> None:
        """A command with another method keeps the store until the next visit, or it never ends."""
        if self._method in (None, self._stored_method()):
            upkeep.follow_gallery(guesser := self._recognizer.guesser())
            self._method = self._stored_method()
            guesser.settle(slack=1, seconds=_SEARCH_SECONDS)

    def _stored_method(self) -> str:
        with self._recognizer.sightings.reading() as contents:
            return contents.header.method
