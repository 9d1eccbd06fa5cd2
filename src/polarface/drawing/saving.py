"""Writing pictures and reports. They hold faces and names, so only their owner may read them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from mimetypes import guess_type
from pathlib import Path

from polarface.errors import UsageError
from polarface.sources.guard import is_protected
from polarface.writing import write_whole

PNG_TEXT = {"Software": "polarface"}
"""Marks a PNG as one that polarface drew and can draw again, so that it may be replaced."""

_DRAWN = b"tEXtSoftware\0polarface"
_SQLITE_HEADER = b"SQLite format 3\0"
_HEAD_BYTES = 256


def check_destination(
    path: str, suffixes: tuple[str, ...], inputs: Iterable[str] = (), *, overwrite: bool = False
) -> None:
    """Refuse before the work a place that cannot be written, or that holds something else."""
    if Path(path).suffix.lower() not in suffixes:
        raise UsageError(f"{path}: this is not the name of a {suffixes[0]} file. End it in that.")
    for each in inputs:
        with suppress(OSError):  # one of the two does not exist
            if Path(path).samefile(each):
                raise UsageError(f"{path}: this would overwrite the input. Choose another name.")
    _writable_place(path, overwrite)


def save_privately(
    path: str | os.PathLike[str], content: bytes, *, overwrite: bool = False
) -> None:
    """Write a file whole or not at all. An earlier file stays until the new one is complete.

    A picture or video is replaced only with `overwrite`, and a database never.
    """
    try:
        write_whole(_writable_place(path, overwrite), content)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Choose another place.") from error


def _writable_place(path: str | os.PathLike[str], overwrite: bool) -> Path:
    """Return the path with its links followed, if a new file may take its place."""
    place = Path(os.path.realpath(path))
    replaceable = not place.exists() or (place.is_file() and os.access(place, os.R_OK | os.W_OK))
    if not (replaceable and os.access(place.parent, os.W_OK)):
        raise UsageError(f"{path}: cannot write here. Name a file in a folder that you may change.")
    # In this order, so that a guarded file stays unopened.
    if is_protected(place) or (head := _head(place)).startswith(_SQLITE_HEADER):
        raise UsageError(
            f"{path}: this would overwrite a gallery or database. Choose another name."
        )
    is_media = b"\0" in head or (guess_type(place)[0] or "").startswith(("image/", "video/"))
    if head and is_media and _DRAWN not in head and not overwrite:
        raise UsageError(
            f"{path}: this would overwrite a picture or video. "
            "Choose another name, or move that file."
        )
    return place


def _head(place: Path) -> bytes:
    with suppress(FileNotFoundError), place.open("rb") as file:
        return file.read(_HEAD_BYTES)
    return b""
