"""Where a photo came from and what it held, so that it can be known again."""

import hashlib
import os
from pathlib import Path

from polarface.sources.decoder import as_photo_error
from polarface.sources.guard import open_file
from polarface.sources.reading import Content, FoundFace, Source, label_of, read_content, read_grey


def digest_of(source: Source) -> bytes:
    """Return the SHA-256 of a file's bytes, or of the grey pixels of an array or image."""
    if isinstance(source, str | os.PathLike):
        with as_photo_error(label_of(source)), open_file(source) as file:
            return hashlib.file_digest(file, "sha256").digest()
    if isinstance(source, Content):
        return hashlib.sha256(read_content(source)).digest()
    if isinstance(source, FoundFace):
        return b""  # its photo is no longer at hand
    grey = read_grey(source)
    return hashlib.sha256(repr(grey.shape).encode() + grey.tobytes()).digest()


def stamp_of(path: str) -> str:
    """Return a file's size and times. Its change time moves even if a copy keeps the other."""
    try:
        status = os.stat(path)  # noqa: PTH116 - a rescan would spend most of its time making Paths
    except OSError:
        with as_photo_error(path):
            raise
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def absolute(path: str | os.PathLike[str]) -> str:
    """Return one spelling for a file however it is reached. A link keeps its own name."""
    path = Path(path)
    return str(Path(os.path.realpath(path.parent), path.name))
