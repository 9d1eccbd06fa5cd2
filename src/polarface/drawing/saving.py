"""Writing pictures and reports. They hold faces and names, so only their owner may read them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import mkstemp

from polarface.errors import UsageError
from polarface.sources.guard import is_protected

_SQLITE_HEADER = b"SQLite format 3\0"


def check_destination(path: str, suffixes: tuple[str, ...], inputs: Iterable[str] = ()) -> None:
    """Refuse before the work a place that cannot be written, or that holds something else."""
    if Path(path).suffix.lower() not in suffixes:
        raise UsageError(f"{path}: this is not the name of a {suffixes[0]} file. End it in that.")
    place = _writable_place(path)
    for each in inputs:
        with suppress(OSError):  # one of the two does not exist
            if place.samefile(each):
                raise UsageError(f"{path}: this would overwrite the input. Choose another name.")


def save_privately(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file whole or not at all. An earlier file stays until the new one is complete."""
    try:
        place = _writable_place(path)
        descriptor, partial = mkstemp(".part", ".polarface-", place.parent)  # with mode 0o600
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(descriptor)
            Path(partial).replace(place)
        finally:
            Path(partial).unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Choose another place.") from error


def _writable_place(path: str | os.PathLike[str]) -> Path:
    """Return the path with its links followed, if a new file may take its place."""
    place = Path(os.path.realpath(path))
    replaceable = not place.exists() or (place.is_file() and os.access(place, os.R_OK | os.W_OK))
    if not (replaceable and os.access(place.parent, os.W_OK)):
        raise UsageError(f"{path}: cannot write here. Name a file in a folder that you may change.")
    if is_protected(place) or _is_database(place):  # in this order: a guarded file stays unopened
        raise UsageError(
            f"{path}: this would overwrite a gallery or database. Choose another name."
        )
    return place


def _is_database(place: Path) -> bool:
    with suppress(FileNotFoundError), place.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    return False
