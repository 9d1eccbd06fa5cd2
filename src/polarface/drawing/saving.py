"""Reports hold faces and names, so only their owner may read them."""

import os
from collections.abc import Iterable
from pathlib import Path

from polarface.errors import UsageError

_OWNER_ONLY = 0o600


def check_destination(path: str, suffixes: tuple[str, ...], inputs: Iterable[str] = ()) -> None:
    """Refuse before the work a place that cannot be written, or that holds something else."""
    place = Path(path)
    if place.suffix.lower() not in suffixes:
        raise UsageError(f"{path}: this is not the name of a {suffixes[0]} file. End it in that.")
    if place.is_dir() or not os.access(place if place.exists() else place.parent, os.W_OK):
        raise UsageError(f"{path}: cannot write here. Name a file in a folder that you may change.")
    if place.exists() and any(Path(each).exists() and place.samefile(each) for each in inputs):
        raise UsageError(f"{path}: this would overwrite the input. Choose another name.")


def save_privately(path: str | os.PathLike[str], content: bytes) -> None:
    place = Path(path)
    try:
        if place.is_file():
            place.chmod(_OWNER_ONLY)
        with open(place, "wb", opener=lambda name, how: os.open(name, how, _OWNER_ONLY)) as file:
            file.write(content)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Choose another place.") from error
