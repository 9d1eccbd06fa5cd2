"""Downloads from the Hugging Face hub that resume, and send no token and no telemetry.

They use the hub client's session, which obeys HF_ENDPOINT, HF_HUB_OFFLINE and proxies, but not its
`hf_hub_download`: that cannot give up quickly, and resumes in steps of 10 MiB, a whole model.
"""

import hashlib
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
lazy from concurrent.futures import Future

lazy from huggingface_hub import constants, get_session, hf_hub_url
lazy from tqdm import tqdm

from polarface.errors import ModelError

ANSWER_SECONDS = 2.0  # with the client's import, an unreachable hub costs under 3 seconds
STALL_SECONDS = 5.0  # once the hub has answered
PAUSES: Sequence[float] = (1, 2, 4, 8, 16)  # seconds between patient tries that bring nothing new
LONGEST_PAUSE = 300  # the length of the hub's rate-limit window
RETRY_SECONDS = 600
MAX_BYTES = 64 * 2**20

_LONGEST_TIMEOUT = 2**31 // 1000  # sockets refuse more milliseconds
_HEADERS = {"User-Agent": "polarface", "Accept-Encoding": "identity"}


class File(NamedTuple):
    repository: str
    name: str
    sha256: str

    def matches(self, content: bytes | bytearray) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


class HubError(Exception):
    """A file cannot be downloaded. The message is the cause, as a clause."""


class _TransientError(HubError):
    """Another try may succeed, after at least `seconds`."""

    def __init__(self, cause: str, seconds: float = 0) -> None:
        super().__init__(cause)
        self.seconds = seconds


def cache_folder() -> Path:
    """Return our folder in the hub client's home, without the cost of importing the client."""
    home = os.environ.get("HF_HOME") or Path(
        os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface"
    )
    # Not Path.expanduser, which raises for a user without a home.
    return Path(os.path.expanduser(home), "assets", "polarface")  # noqa: PTH111


def cached_by_client(file: File) -> bytes | None:
    """Return the file's content if another program has put it in the hub client's own cache.

    The client's own look-up takes a third of a command's start to import.
    """
    repository = Path(constants.HF_HUB_CACHE, f"models--{file.repository.replace('/', '--')}")
    for path in repository.glob(f"snapshots/*/{file.name}"):
        with suppress(OSError):
            if file.matches(content := path.read_bytes()):
                return content
    return None


def recent_failure() -> str | None:
    """Return why a download from this endpoint failed, if one did in the last few minutes."""
    with suppress(OSError, ValueError):
        endpoint, cause = _failure_file().read_text("utf-8").split("\n")
        age = time.time() - _failure_file().stat().st_mtime
        if endpoint == _endpoint() and abs(age) < RETRY_SECONDS:
            return cause
    return None


class Downloader:
    """Tries once and briefly, or if `patient`, with the client's timeouts and with retries.

    Unless it is `quiet`, it reports on stderr. What cannot be had raises a HubError.
    """

    def __init__(self, *, patient: bool, quiet: bool = False) -> None:
        if constants.HF_HUB_OFFLINE:
            raise HubError("HF_HUB_OFFLINE is set")
        if "HF_ENDPOINT" in os.environ and not re.fullmatch(r"(?i)https?://[^\s/]\S*", _endpoint()):
            raise ModelError("HF_ENDPOINT is not an address. Write https://HOST, or unset it.")
        answer = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_TIMEOUT)
        stall = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _LONGEST_TIMEOUT)
        self._answer_seconds = answer if patient else ANSWER_SECONDS
        self._stall_seconds = stall if patient else STALL_SECONDS
        self._pauses, self._quiet = PAUSES if patient else (), quiet

    def say(self, message: str) -> None:
        if not self._quiet:
            print(f"polarface: {message}", file=sys.stderr)

    def check_reachable(self, file: File) -> None:
        with _failure_recorded():
            self._with_retries(lambda: self._ask(file))

    def download(self, file: File) -> bytes:
        """Return a file's content, with its hash checked. An earlier call's part is resumed."""
        with _failure_recorded(), _kept_if_unfinished(file) as content:
            for _ in range(2 if content else 1):  # that part may be of another file
                self._with_retries(lambda: self._receive(file, content), content.__len__)
                if file.matches(content):
                    with suppress(OSError):
                        _failure_file().unlink()
                    return bytes(content)
                content.clear()
            raise HubError(
                f"what came as {file.name} has the wrong SHA-256 hash, as a proxy's block page or "
                "a changed file would"
            )

    def _with_retries(self, attempt: Callable[[], None], received: Callable[[], int] = int) -> None:
        """A try that gets further than any before it starts the pauses afresh."""
        pauses, furthest = iter(self._pauses), received()
        while True:
            try:
                return attempt()
            except _TransientError as error:
                if received() > furthest:
                    pauses, furthest = iter(self._pauses), received()
                if (pause := next(pauses, None)) is None:
                    raise
                seconds = min(max(pause, error.seconds), LONGEST_PAUSE)
                self.say(f"{error}. Trying again in {seconds:g} s.")
                time.sleep(seconds)

    def _ask(self, file: File) -> None:
        answered: Future[None] = Future()

        def ask() -> None:
            try:
                response = session.head(
                    hf_hub_url(file.repository, file.name),
                    headers=_HEADERS,
                    timeout=self._answer_seconds,
                    follow_redirects=False,
                )
                _check_status(response.status_code, response.headers)
                answered.set_result(None)
            except Exception as error:
                answered.set_exception(error)

        with _network_errors_as("the hub cannot be reached"):
            session = get_session()
            # In a thread: a socket's timeout covers neither DNS nor a host's many addresses.
            threading.Thread(target=ask, daemon=True).start()
            answered.result(self._answer_seconds)

    def _receive(self, file: File, content: bytearray) -> None:
        """Append the rest of the file to `content`."""
        url = hf_hub_url(file.repository, file.name)
        headers = _HEADERS | ({"Range": f"bytes={len(content)}-"} if content else {})
        with (
            _network_errors_as("the download was cut off"),
            get_session().stream(
                "GET", url, headers=headers, timeout=self._stall_seconds, follow_redirects=True
            ) as response,
        ):
            if content and response.status_code == 416:  # there is no rest
                return
            _check_status(response.status_code, response.headers)
            if response.status_code != 206:  # the whole file comes again
                content.clear()
            rest = int(response.headers.get("Content-Length", 0))
            with tqdm(
                initial=len(content),
                total=len(content) + rest if rest else None,
                unit="B",
                unit_scale=True,
                leave=False,
                disable=self._quiet or not sys.stderr.isatty(),
            ) as bar:
                for chunk in response.iter_bytes():
                    content += chunk
                    bar.update(len(chunk))
                    if len(content) > MAX_BYTES:
                        content.clear()
                        raise HubError(f"the hub sent more than {MAX_BYTES // 2**20} MiB")


def _check_status(status: int, headers: Mapping[str, str]) -> None:
    cause = f"the hub refused the download with status {status}"
    if status in (408, 429) or status >= 500:
        # The hub states its wait as `RateLimit: "resolvers";r=0;t=55`, and proxies as Retry-After.
        wait = re.search(r"\br=0;\s*t=(\d+)", headers.get("RateLimit", "")) or re.fullmatch(
            r"(\d+)", headers.get("Retry-After", "")
        )
        raise _TransientError(cause, float(wait[1]) if wait else 0)
    if status >= 400:
        raise HubError(cause)


@contextmanager
def _network_errors_as(summary: str) -> Iterator[None]:
    try:
        yield
    except HubError:
        raise
    except Exception as error:  # their classes depend on the client's HTTP library
        detail = " ".join(str(error).split()).rstrip(".") or "timed out"
        raise _TransientError(f"{summary}: {detail}") from error


@contextmanager
def _kept_if_unfinished(file: File) -> Iterator[bytearray]:
    """Give what has come of a file so far, and keep it in the cache if the block fails.

    Processes do not lock the part: one that they garble fails the hash and is fetched again.
    """
    part, content = cache_folder() / f"{file.name}.part", bytearray()
    with suppress(OSError):
        content += part.read_bytes()
        part.unlink()
    try:
        yield content
    except BaseException:  # Ctrl-C too
        if content:
            _keep(part, bytes(content))
        raise


@contextmanager
def _failure_recorded() -> Iterator[None]:
    """Record a HubError for other processes."""
    try:
        yield
    except HubError as error:
        _keep(_failure_file(), f"{_endpoint()}\n{error}".encode())
        raise


def _keep(path: Path, content: bytes) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _failure_file() -> Path:
    return cache_folder() / "last-failure.txt"


def _endpoint() -> str:
    return os.environ.get("HF_ENDPOINT", "")
