"""Finding a data set under a folder, wherever its archive was unpacked."""

import re
from collections.abc import Iterator
from pathlib import Path

from polarface.errors import UsageError

_DEPTH = 4


def named_like(folder: Path, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Path]]:
    """Yield the files whose whole name matches, the shallowest first, through linked folders."""
    if not folder.is_dir():
        raise UsageError(f"{folder}: no such folder. Give the one that holds the data sets.")
    for depth in range(_DEPTH):
        for path in sorted(folder.glob("*/" * depth + "*")):
            if (match := pattern.fullmatch(path.name)) and path.is_file():
                yield match, path
