"""Boxes and names on a picture."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from polarface.sources.pixels import Pixels
lazy from polarface.drawing.fonts import runs

type Corners = tuple[float, float, float, float]

_KNOWN, _UNKNOWN = "#3ddc84", "#ffb000"
_LONGEST_NAME = 32


class Mark(NamedTuple):
    box: tuple[int, int, int, int]
    name: str | None
    number: int | None = None


def annotated(pixels: Pixels, marks: Iterable[Mark]) -> Image.Image:
    """Return an RGB copy of the picture with each face's box, and its name beside that."""
    levels = pixels if pixels.dtype == np.uint8 else np.rint(255 * pixels).astype(np.uint8)
    image = Image.fromarray(levels).convert("RGB")
    draw = ImageDraw.Draw(image)
    labels: list[Corners] = []
    for (x, y, width, height), name, number in marks:
        colour = _UNKNOWN if name is None else _KNOWN
        size = round(np.clip(width / 5, max(11, max(image.size) / 100), 11 + max(image.size) / 40))
        draw.rectangle((x, y, x + width, y + height), outline=colour, width=max(size // 8, 2))
        text = one_line(name or "unknown" if number is None else f"{number} {name or '?'}")
        runs = _lettering(text, size)
        wide, high = sum(font.getlength(part) for part, font in runs) + size / 2, 1.3 * size
        left = max(min(x, image.width - wide), 0)
        places = [(left, top, left + wide, top + high) for top in (y - high, y + height, y)]
        label = next((each for each in places if _is_free(each, labels, image.height)), places[-1])
        labels.append(label)
        draw.rectangle(label, fill=colour)
        pen = left + size / 4
        for part, font in runs:
            draw.text((pen, label[1] + size), part, "black", font, anchor="ls")
            pen += font.getlength(part)
    return image


def _is_free(label: Corners, others: list[Corners], height: int) -> bool:
    left, top, right, bottom = label
    covered = (left < o[2] and o[0] < right and top < o[3] and o[1] < bottom for o in others)
    return top >= 0 and bottom <= height and not any(covered)


def one_line(name: str) -> str:
    line = " ".join(name.split())
    return line if len(line) <= _LONGEST_NAME else f"{line[: _LONGEST_NAME - 1]}…"


@lru_cache(maxsize=256)
def _lettering(text: str, size: int) -> list[tuple[str, ImageFont.FreeTypeFont]]:
    return [(run.text, ImageFont.truetype(run.font, size)) for run in runs(text)]
