"""People's names."""

import unicodedata
from collections.abc import Iterable

from polarface.errors import UsageError

_NAMES_SHOWN = 5


def canonical(name: str) -> str:
    """Return the one spelling that is stored: macOS writes an accent apart from its letter."""
    return unicodedata.normalize("NFC", name)


def fault_in(name: str) -> str | None:
    """Say why a name cannot be stored, if it cannot."""
    if not name.strip():
        return "the name is blank"
    # Python stands a surrogate in for each byte of a file's name that is not UTF-8.
    if any(char == "\0" or unicodedata.category(char) == "Cs" for char in name):
        return f"the name {name!r} is not valid UTF-8 text"
    return None


def checked_name(name: str) -> str:
    """Return the spelling to store, or raise a UsageError."""
    if fault := fault_in(name):
        raise UsageError(f"Cannot use this name: {fault}. Choose another.")
    return canonical(name)


def quoted(names: Iterable[str]) -> str:
    """Return the first few distinct names, for a message."""
    distinct = [f'"{name}"' for name in dict.fromkeys(names)]
    more = len(distinct) - _NAMES_SHOWN
    return ", ".join(distinct[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
