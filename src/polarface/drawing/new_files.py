"""Folders of pictures that only their owner may read, and in which nothing is overwritten."""

import os
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedWriter
from itertools import count
from pathlib import Path

from polarface.errors import UsageError

_LONGEST_STEM = 200  # bytes; file systems allow 255 for the whole name


def check_folder(path: str | os.PathLike[str]) -> None:
    """Refuse before the work a folder that can be neither used nor made."""
    place = Path(path).absolute()
    existing = next(each for each in (place, *place.parents) if os.path.lexists(each))
    if not os.fspath(path) or not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise UsageError(f"{path}: cannot write here. Name a folder that you may change.")


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)


def save_new(folder: Path, stem: str, jpeg: bytes) -> Path:
    """Write a JPEG under the stem, or if that is taken with a number after it."""
    make_folder(folder)
    with open_new(folder, stem, ".jpg") as file:
        file.write(jpeg)
    return Path(file.name)


def open_new(folder: Path, stem: str, suffix: str) -> BufferedWriter:
    names = numbered(stem)
    while True:
        with suppress(FileExistsError):
            return open(folder / f"{next(names)}{suffix}", "xb", opener=owner_only)


def numbered(stem: str) -> Iterator[str]:
    short = os.fsencode(stem)[:_LONGEST_STEM].decode(errors="ignore")
    yield short
    yield from (f"{short}-{number}" for number in count(2))


def owner_only(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)
