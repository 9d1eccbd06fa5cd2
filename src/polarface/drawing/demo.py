"""The real enrol and identify path, run on made-up people."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from polarface.arrays import Grey
from polarface.imaging.rendering import render_photo
from polarface.recognizer import Recognizer
from polarface.recognizer.results import Identification
from polarface.sources.reading import read_grey

ENROLLED = "synthetic-ada", "synthetic-ben", "synthetic-cleo", "synthetic-dev", "synthetic-eli"
STRANGER = "synthetic-stranger"
CONDITIONS = {  # the lamp's azimuth and elevation, the tilt, the scale
    "side-light": ((-70, 10), 0, 1.0),
    "tilted": ((65, 25), 20, 1.15),
    "small": ((-45, 45), -15, 0.8),
}
TILE = 240, 180
CAPTION = 24


class Trial(NamedTuple):
    """A probe photo: whom it shows, and what was made of it."""

    person: str
    result: Identification

    @property
    def right(self) -> bool:
        if self.person == STRANGER:
            return self.result.status == "unknown"
        return self.result.name == self.person


def run_demo(folder: Path) -> tuple[list[Trial], Path]:
    """Write photos and a gallery into `folder`. Return the trials and their contact sheet."""
    portraits = {
        name: _save(render_photo(number, light=(0, 10)), folder / "enrolled" / f"{name}.png")
        for number, name in enumerate(ENROLLED)
    }
    with Recognizer(folder / "demo.gallery", method="elastic") as recognizer:
        recognizer.enroll(list(portraits.values()))
        trials = [Trial(name, recognizer.identify(path)[0]) for name, path in _probes(folder)]
    sheet = folder / "contact-sheet.png"
    _contact_sheet(portraits, trials).save(sheet)
    return trials, sheet


def _probes(folder: Path) -> Iterator[tuple[str, Path]]:
    for number, name in enumerate([*ENROLLED, STRANGER]):
        for seed, (condition, (light, rotation, scale)) in enumerate(CONDITIONS.items(), start=1):
            photo = render_photo(number, seed=seed, light=light, rotation=rotation, scale=scale)
            yield name, _save(photo, folder / "probes" / f"{name}-{condition}.png")


def _save(photo: Grey, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.rint(255 * photo).astype(np.uint8)).save(path)
    return path


def _contact_sheet(portraits: dict[str, Path], trials: list[Trial]) -> Image.Image:
    """Return a column for each person: the enrolled photo, then the probes."""
    people = [*ENROLLED, STRANGER]
    width, height = TILE[0], TILE[1] + CAPTION
    sheet = Image.new("RGB", (width * len(people), height * (len(CONDITIONS) + 1)), "#202020")
    for column, person in enumerate(people):
        heading = "enrolled" if person in portraits else "not enrolled"
        tiles = [_tile(portraits.get(person), f"{heading}: {person}")]
        for trial in trials:
            if trial.person == person:
                result = trial.result
                colour = "lightgreen" if trial.right else "tomato"
                tiles.append(_tile(result.path, result.name or result.status, colour, result.box))
        for row, tile in enumerate(tiles):
            sheet.paste(tile, (column * width, row * height))
    return sheet


def _tile(
    path: str | Path | None,
    caption: str,
    colour: str = "white",
    box: tuple[int, int, int, int] | None = None,
) -> Image.Image:
    tile = Image.new("RGB", (TILE[0], TILE[1] + CAPTION), "#202020")
    if path is not None:
        photo = Image.fromarray(255 * read_grey(path)).convert("RGB")
        if box is not None:
            x, y, width, height = box
            ImageDraw.Draw(photo).rectangle((x, y, x + width, y + height), outline=colour, width=2)
        tile.paste(photo.resize(TILE))
    ImageDraw.Draw(tile).text((6, TILE[1] + 4), caption, colour, ImageFont.load_default(14))
    return tile
