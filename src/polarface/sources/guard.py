"""Keeps everything but SQLite from opening a gallery that this process uses.

On POSIX, closing any descriptor of a file drops all of the process's locks on it, and another
writer can then corrupt it (sqlite.org/howtocorrupt.html, section 2.2).
"""

import errno
import os
from contextlib import suppress
from io import BufferedReader
from pathlib import Path

_SUFFIXES = ("", "-journal", "-wal", "-shm")

# One entry for each `protect`. List operations are atomic, so a fork inherits no held lock.
_galleries: list[str] = []


def protect(path: str | os.PathLike[str]) -> None:
    """Guard a gallery and its journal until `release`. It need not exist yet. Calls nest."""
    _galleries.append(os.fspath(Path(path).absolute()))


def release(path: str | os.PathLike[str]) -> None:
    """Undo one `protect` of the same path."""
    with suppress(ValueError):
        _galleries.remove(os.fspath(Path(path).absolute()))


def is_protected(path: str | os.PathLike[str]) -> bool:
    """Say whether a path leads to a guarded file, by any name or link. Opens nothing."""
    if not _galleries:
        return False
    galleries = map(os.path.realpath, set(_galleries))
    guarded = [gallery + suffix for gallery in galleries for suffix in _SUFFIXES]
    # By name too: a journal comes and goes between a folder's listing and this check.
    if os.path.realpath(path) in guarded:
        return True
    identity = _identity(path)
    return identity is not None and identity in map(_identity, guarded)


def open_file(path: str | os.PathLike[str]) -> BufferedReader:
    """Open a user's file for reading, or raise an OSError, as for a guarded one."""
    if is_protected(path):
        cause = "it is a gallery that is in use, or its journal. Name a photo instead"
        raise OSError(errno.EBUSY, cause, os.fspath(path))
    return Path(path).open("rb")


def _identity(path: str | os.PathLike[str]) -> tuple[int, int] | None:
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None  # 0 on some network drives
