"""Errors that the user can mend. Each message is one line: the file, the cause and the remedy."""

from collections.abc import Callable
from string import Formatter
from typing import Any, Self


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


class Message(str):
    """Text that mentions options. It reads as for Python, and `worded` gives it for a command.

    In `template`, ``{0}`` stands for a value and ``{name}`` for an option.
    """

    template: str
    values: tuple[object, ...]

    def __new__(cls, template: str, *values: object) -> Self:
        self = super().__new__(cls, _filled(template, values, "`{}`".format))
        self.template, self.values = template, values
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.template, *self.values


def worded(text: object, spell: Callable[[str], str]) -> object:
    """Return a `Message` with each option as `spell` writes it, and anything else as it is."""
    return _filled(text.template, text.values, spell) if isinstance(text, Message) else text


def _filled(template: str, values: tuple[object, ...], spell: Callable[[str], str]) -> str:
    options = {name: spell(name) for _, name, _, _ in Formatter().parse(template) if name}
    return template.format(*(worded(value, spell) for value in values), **options)
