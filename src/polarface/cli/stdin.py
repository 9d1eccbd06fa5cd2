"""``-`` among a command's photos."""

import sys
from collections.abc import Sequence
from typing import BinaryIO

from polarface.errors import UsageError


def with_stdin(paths: Sequence[str]) -> list[str | BinaryIO]:
    """Return the paths, with standard input in the place of ``-``."""
    if paths.count("-") > 1:
        raise UsageError("-: standard input holds one photo. Name it once.")
    if "-" in paths and (sys.stdin is None or sys.stdin.isatty()):
        raise UsageError("-: nothing is piped to standard input. Pipe a photo in, or name a file.")
    return [sys.stdin.buffer if path == "-" else path for path in paths]
