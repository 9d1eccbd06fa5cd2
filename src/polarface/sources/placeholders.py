"""The small files that cloud drives leave in the place of files that are not downloaded."""

import os

# As (prefix, suffix) around the file's own name.
_FORMS = ((".", ".icloud"), ("", ".nextcloud"), ("", ".owncloud"), ("", ".rsls"))


def original_name(name: str) -> str | None:
    """Return the name of the file that a placeholder stands for, or None for any other name."""
    for prefix, suffix in _FORMS:
        if name.startswith(prefix) and name.endswith(suffix):
            return name[len(prefix) : -len(suffix)] or None
    return None


def has_placeholder(path: str | os.PathLike[str]) -> bool:
    folder, name = os.path.split(path)
    return any(
        os.path.lexists(os.path.join(folder, prefix + name + suffix))  # noqa: PTH118
        for prefix, suffix in _FORMS
    )
