"""The small files that cloud drives leave in the place of files that are not downloaded."""

import os
from collections.abc import Iterable

# As (prefix, suffix) around the file's own name.
_FORMS = ((".", ".icloud"), ("", ".nextcloud"), ("", ".owncloud"), ("", ".rsls"))
_SUFFIXES = tuple(suffix for _, suffix in _FORMS)


def original_names(names: Iterable[str]) -> list[str]:
    """Return the names of the files that the placeholders among these names stand for."""
    return [
        original
        for name in names
        if name.endswith(_SUFFIXES)
        for prefix, suffix in _FORMS
        if name.startswith(prefix) and name.endswith(suffix)
        if (original := name[len(prefix) : -len(suffix)])
    ]


def has_placeholder(path: str | os.PathLike[str]) -> bool:
    folder, name = os.path.split(path)
    return any(
        os.path.lexists(os.path.join(folder, prefix + name + suffix))  # noqa: PTH118
        for prefix, suffix in _FORMS
    )
