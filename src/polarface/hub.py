"""Downloads from the Hugging Face hub that fail quickly, and send no token and no telemetry.

They use the hub client's session, which obeys HF_ENDPOINT, HF_HUB_OFFLINE and proxies, but not its
`hf_hub_download`, which retries a silent hub for minutes and is configured only through globals.
"""

import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path

ANSWER_SECONDS = 2.0  # with the client's import, an unreachable hub costs under 3 seconds
STALL_SECONDS = 5.0  # once the hub has answered
RETRY_SECONDS = 600
MAX_BYTES = 64 * 2**20

_HEADERS = {"User-Agent": "polarface"}


class HubError(Exception):
    """A file cannot be downloaded. The message is the cause, as a clause."""


def cache_folder() -> Path:
    """Return our folder in the hub client's home, without the cost of importing the client."""
    home = os.environ.get("HF_HOME") or Path(
        os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface"
    )
    # Not Path.expanduser, which raises for a user without a home.
    return Path(os.path.expanduser(home), "assets", "polarface")  # noqa: PTH111


def cached_by_client(repository: str, name: str) -> Path | None:
    """Return the file if another program has put it in the hub client's own cache."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(OSError):
        if isinstance(path := try_to_load_from_cache(repository, name), str):
            return Path(path)
    return None


def recent_failure() -> str | None:
    """Return why a download from this endpoint failed, if one did in the last few minutes."""
    with suppress(OSError, ValueError):
        endpoint, cause = _failure_file().read_text("utf-8").split("\n")
        age = time.time() - _failure_file().stat().st_mtime
        if endpoint == _endpoint() and abs(age) < RETRY_SECONDS:
            return cause
    return None


def check_reachable(repository: str, name: str) -> None:
    """Raise a HubError unless the hub offers the file within ANSWER_SECONDS."""
    from huggingface_hub import constants, get_session, hf_hub_url

    if constants.HF_HUB_OFFLINE:
        raise HubError("HF_HUB_OFFLINE is set")
    status: Future[int] = Future()

    def ask() -> None:
        try:
            url = hf_hub_url(repository, name)
            response = session.head(
                url, headers=_HEADERS, timeout=STALL_SECONDS, follow_redirects=False
            )
            status.set_result(response.status_code)
        except Exception as error:
            status.set_exception(error)

    with _failure_recorded("the hub cannot be reached"):
        session = get_session()
        # In a thread, because a socket's timeout covers neither DNS nor a host's many addresses.
        threading.Thread(target=ask, daemon=True).start()
        _check_status(status.result(ANSWER_SECONDS))


def download(repository: str, name: str) -> bytes:
    """Return a file's content, or raise a HubError."""
    from huggingface_hub import get_session, hf_hub_url

    url, content = hf_hub_url(repository, name), bytearray()
    with (
        _failure_recorded("the download was cut off"),
        get_session().stream(
            "GET", url, headers=_HEADERS, timeout=STALL_SECONDS, follow_redirects=True
        ) as response,
    ):
        _check_status(response.status_code)
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MAX_BYTES:
                raise HubError(f"the hub sent more than {MAX_BYTES // 2**20} MiB")
    with suppress(OSError):
        _failure_file().unlink()
    return bytes(content)


def _check_status(status: int) -> None:
    if status >= 400:
        raise HubError(f"the hub refused the download with status {status}")


@contextmanager
def _failure_recorded(summary: str) -> Iterator[None]:
    """Turn any failure in the block into a HubError, and record it for other processes."""
    try:
        yield
    except Exception as error:  # their classes depend on the client's HTTP library
        detail = " ".join(str(error).split()).rstrip(".") or "timed out"
        cause = detail if isinstance(error, HubError) else f"{summary}: {detail}"
        with suppress(OSError):
            cache_folder().mkdir(parents=True, exist_ok=True)
            _failure_file().write_text(f"{_endpoint()}\n{cause}", "utf-8")
        raise HubError(cause) from error


def _failure_file() -> Path:
    return cache_folder() / "last-failure.txt"


def _endpoint() -> str:
    return os.environ.get("HF_ENDPOINT", "")
