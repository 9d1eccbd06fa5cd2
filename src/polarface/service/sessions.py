"""The browsers that are signed in."""

import secrets
import time
from contextlib import suppress
from pathlib import Path

from polarface.drawing.saving import save_privately
from polarface.errors import GalleryError, UsageError

SESSION_SECONDS = 30 * 24 * 3600


class Sessions:
    """The ids of the open sessions, one a line in a file. Only the event loop may use it.

    An id is "EXPIRY-RANDOM", and no secret: a token is an id that is signed with the key. The file
    lists open sessions, not ended ones, so that losing it lets nobody back in.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._unsaved: set[str] = set()  # beside a read-only gallery, these last until a restart

    def __contains__(self, id: str) -> bool:
        return _is_current(id) and (id in self._unsaved or id in self._saved())

    def open(self) -> str:
        id = f"{int(time.time()) + SESSION_SECONDS}-{secrets.token_hex(16)}"
        try:
            self._save(self._saved() | {id})
        except UsageError:
            self._unsaved.add(id)
        return id

    def end(self, id: str) -> None:
        self._unsaved.discard(id)
        if id in (saved := self._saved()):
            try:
                self._save(saved - {id})
            except UsageError as error:
                raise GalleryError(
                    f"{self._path}: this file cannot be changed, so the session is still open. "
                    "Delete it to sign every browser out."
                ) from error

    def _saved(self) -> set[str]:
        """Read each time, since another server may share the gallery."""
        with suppress(OSError):
            return set(filter(_is_current, self._path.read_text("ascii", "ignore").split()))
        return set()

    def _save(self, ids: set[str]) -> None:
        save_privately(self._path, "".join(f"{id}\n" for id in sorted(ids)).encode())


def _is_current(id: str) -> bool:
    expiry = id.partition("-")[0]
    return expiry.isdecimal() and time.time() < int(expiry)
