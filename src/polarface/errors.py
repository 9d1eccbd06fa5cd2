"""Errors that the user can mend. Each message is one line: the file, the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class PolarfaceError(Exception):
    """The work cannot be done as asked. The base of every error that polarface raises."""


class PhotoError(PolarfaceError, ValueError):
    """A file, array or image cannot be read as a photo."""


class GalleryError(PolarfaceError):
    """A gallery cannot be opened, read or changed."""


class DamagedGalleryError(GalleryError):
    """A gallery's file no longer holds what was written to it."""


class UsageError(PolarfaceError, ValueError):
    """An argument makes no sense: a path that is not there, a name nobody has, a rate above 1."""


class ClusterError(PolarfaceError):
    """A Dask cluster cannot be used."""


class ModelError(PolarfaceError):
    """A pretrained model cannot be fetched, or is not the file that it should be."""


class ModelsWarning(UserWarning):
    """The pretrained models cannot be had, so the built-in method is used."""


_as_flags = False


def option(name: str) -> str:
    """Return an option as its user writes it: a parameter in Python, a flag in a command."""
    return f"--{name.replace('_', '-')}" if _as_flags else f"`{name}`"


@contextmanager
def options_as_flags() -> Iterator[None]:
    """Make `option` return flags, in every thread, while a command runs."""
    global _as_flags
    _as_flags = True
    try:
        yield
    finally:
        _as_flags = False
