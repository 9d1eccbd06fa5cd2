"""Fonts for names in any script: Matplotlib's own, and the system's for the letters it lacks."""

from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from matplotlib import font_manager, get_data_path
from matplotlib.ft2font import FT2Font

# Pillow's own font has no accents, Greek or Cyrillic.
_DEFAULT = str(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"))


class Run(NamedTuple):
    """Neighbouring letters that one font draws."""

    text: str
    font: str


def runs(text: str) -> list[Run]:
    """Split a text by font. A letter that no font has becomes its code, as in ``[674E]``."""
    drawable = "".join(each if _font_with(each) else f"[{ord(each):X}]" for each in text)
    return [Run("".join(own), str(font)) for font, own in groupby(drawable, _font_with)]


@cache
def family_of(font: str) -> str:
    """Return the name by which Matplotlib finds a font, whose list may be older than the font."""
    font_manager.fontManager.addfont(font)
    return FT2Font(font).family_name


@cache
def _font_with(letter: str) -> str | None:
    if FT2Font(_DEFAULT).get_char_index(ord(letter)):
        return _DEFAULT
    return next((font for font in _installed() if FT2Font(font).get_char_index(ord(letter))), None)


@cache
def _installed() -> list[str]:
    """Return the system's outline fonts, plain ones first."""
    plainness = {}
    for path in font_manager.findSystemFonts():
        try:
            font = FT2Font(path)
        except OSError, RuntimeError:  # a broken file
            continue
        # macOS's Last Resort has a box for every letter.
        if font.scalable and "lastresort" not in font.postscript_name.lower():
            plainness[path] = font.style_name != "Regular", "Sans" not in font.family_name, path
    return sorted(plainness, key=plainness.__getitem__)
