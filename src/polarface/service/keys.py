"""The API key, the page key, and the tokens that stand in for them in a browser.

CompreFace's clients put the API key in addresses, where logs and histories keep it. So the archive
needs the page key, which no client has.
"""

import hmac
import os
import secrets
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

from polarface.errors import UsageError
from polarface.service.guesses import Guesses
from polarface.service.sessions import Sessions

KEY_VARIABLE = "POLARFACE_API_KEY"
PAGE_KEY_VARIABLE = "POLARFACE_PAGE_KEY"
LINK_SECONDS = 3600
_SHORTEST_EXPOSED = 20  # characters, for a server that other machines can reach
_UNGUESSABLE = 32
_FEWEST_DIFFERENT = 6  # CompreFace's published demo key is a UUID of zeros


def key_from_environment(*, exposed: bool, variable: str = KEY_VARIABLE) -> str | None:
    """`exposed` says that other machines can reach the server."""
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{variable} cannot be sent in a header. Use only ASCII characters.")
    if key and exposed:
        _check_length(key, variable, "Set a longer one, or unset it to get a random key")
    return key or None


def key_from_file(path: Path, *, exposed: bool, variable: str = KEY_VARIABLE) -> str:
    """Return the key in a file that only its owner may read, which is made if it is not there."""
    remedy = f"Delete it to get a new key, or set {variable}"
    try:
        if not path.exists():
            _write_new_key(path)
        status, key = path.stat(), path.read_text("ascii", "replace").strip()
    except OSError as error:
        raise UsageError(
            f"{path}: cannot keep the key here: {error.strerror}. Set {variable}."
        ) from error
    if os.name == "posix" and (status.st_mode & 0o077 or status.st_uid != os.geteuid()):
        raise UsageError(f"{path}: other users can read this key. {remedy}.")
    if not (key and key.isascii() and key.isprintable()):
        raise UsageError(f"{path}: this file holds no key. {remedy}.")
    if exposed:
        _check_length(key, str(path), remedy)
    return key


def page_key(path: Path, api_key: str) -> tuple[str | None, str | None]:
    """Return the page key and where it is kept. Beside a read-only gallery there may be none."""
    if key := key_from_environment(exposed=True, variable=PAGE_KEY_VARIABLE):
        place = PAGE_KEY_VARIABLE
    elif path.exists() or os.access(path.parent, os.W_OK):
        key, place = key_from_file(path, exposed=True, variable=PAGE_KEY_VARIABLE), str(path)
    else:
        return None, None
    if key == api_key:
        raise UsageError(f"{place}: the page key must differ from the API key. Choose another.")
    return key, place


def _check_length(key: str, place: str, remedy: str) -> None:
    if _is_weaker_than(_SHORTEST_EXPOSED, key):
        raise UsageError(
            f"{place}: others who can reach this server could guess this key. It needs "
            f"{_SHORTEST_EXPOSED} characters, of which {_FEWEST_DIFFERENT} differ. {remedy}."
        )


def _is_weaker_than(length: int, key: str) -> bool:
    return len(key) < length or len(set(key)) < _FEWEST_DIFFERENT


def _write_new_key(path: Path) -> None:
    """A hard link makes the file appear whole, and never replaces one that was made meanwhile."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".") as file:
        print(uuid.uuid4(), file=file, flush=True)  # CompreFace's keys are UUIDs
        os.fsync(file.fileno())
        with suppress(FileExistsError):
            os.link(file.name, path)


class Access:
    """Says who may use the API: whoever has the key, or a session that was opened with it.

    A session's token is signed with the key, so a new key ends it. One that opens the archive is
    signed with the page key too. It travels in a header, never in a cookie, which a browser would
    also send for other sites.
    """

    def __init__(self, key: str, sessions: Sessions, page_key: str | None = None) -> None:
        self._key, self._sessions = key, sessions
        self._page_key = page_key or secrets.token_hex(16)  # then only the link opens the archive
        self._archive = f"archive {self._page_key}"  # the purpose of its sessions
        # A limit lets any stranger lock the clients out, so a key that needs none has none.
        self._guesses = Guesses() if _is_weaker_than(_UNGUESSABLE, key) else None
        self._link: tuple[str, float] | None = None  # its token, and when it expires

    def is_key(self, text: str) -> bool:
        """Raises a RequestError while there have been too many guesses."""
        is_right = _same(text, self._key)
        if self._guesses:
            self._guesses.check()
            if not is_right:
                self._guesses.count(_as_bytes(text))
        return is_right

    def signs_in_to_archive(self, credential: str) -> bool:
        """Say whether it is the page key, or the link's token, which this uses up."""
        return _same(credential, self._page_key) or self.redeem(credential)

    def is_session(self, token: str) -> bool:
        return self._is_open("session", token) or self.opens_archive(token)

    def opens_archive(self, token: str) -> bool:
        return self._is_open(self._archive, token)

    def new_session(self, *, archive: bool = False) -> str:
        return self.seal(self._archive if archive else "session", self._sessions.open())

    def end_session(self, token: str) -> None:
        if id := self.unseal("session", token) or self.unseal(self._archive, token):
            self._sessions.end(id)

    def _is_open(self, purpose: str, token: str) -> bool:
        id = self.unseal(purpose, token)
        return id is not None and id in self._sessions

    def new_link_token(self) -> str:
        """Return a token that opens one session."""
        self._link = secrets.token_urlsafe(24), time.time() + LINK_SECONDS
        return self._link[0]

    def redeem(self, token: str) -> bool:
        if self._link is None or not _same(token, self._link[0]):
            return False
        (_, expiry), self._link = self._link, None
        return time.time() < expiry

    def seal(self, purpose: str, text: str) -> str:
        """Return a text with a signature, for a client to hold and hand back."""
        signature = hmac.digest(self._key.encode(), _as_bytes(f"{purpose} {text}"), "sha256")
        return f"{text}.{signature.hex()}"

    def unseal(self, purpose: str, sealed: str) -> str | None:
        """Return the text that `seal` was given, or None if it has been altered."""
        text = sealed.rpartition(".")[0]
        return text if _same(sealed, self.seal(purpose, text)) else None


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(_as_bytes(one), _as_bytes(other))


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
