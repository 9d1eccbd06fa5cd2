"""The real enrol and identify path, run on made-up people."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from polarface.arrays import Grey
from polarface.drawing.saving import check_destination, save_privately
from polarface.imaging.rendering import render_photo
from polarface.recognizer import Recognizer
from polarface.search.results import Identification
from polarface.sources.reading import read_grey

ENROLLED = "synthetic-ada", "synthetic-ben", "synthetic-cleo", "synthetic-dev", "synthetic-eli"
STRANGER = "synthetic-stranger"
CONDITIONS = {  # the light's azimuth and elevation, the tilt, the scale
    "side-light": ((-70, 10), 0, 1.0),
    "tilted": ((65, 25), 20, 1.15),
    "small": ((-45, 45), -15, 0.8),
}
TILE = 240, 180
CAPTION = 24


class Probe(NamedTuple):
    """Whom a photo shows, and what `identify` said of it."""

    person: str
    result: Identification

    @property
    def right(self) -> bool:
        if self.person == STRANGER:
            return self.result.status == "unknown"
        return self.result.name == self.person


def run_demo(folder: Path) -> tuple[list[Probe], Path]:
    """Write photos and a gallery into `folder`. Return the probes and their contact sheet."""
    gallery, sheet = folder / "demo.gallery", folder / "contact-sheet.png"
    if sheet.exists() and not gallery.exists():  # so it is not an earlier demo's
        check_destination(str(sheet), (".png",))
    enrolled = {
        name: _save(render_photo(number, light=(0, 10)), folder / "enrolled" / f"{name}.png")
        for number, name in enumerate(ENROLLED)
    }
    with Recognizer(gallery, method="elastic") as recognizer:  # no download
        recognizer.enroll(list(enrolled.values()))
        probes = [
            Probe(name, recognizer.identify(path)[0]) for name, path in _render_probes(folder)
        ]
    _save_png(_contact_sheet(enrolled, probes), sheet)
    return probes, sheet


def _render_probes(folder: Path) -> Iterator[tuple[str, Path]]:
    for number, name in enumerate([*ENROLLED, STRANGER]):
        for seed, (condition, (light, rotation, scale)) in enumerate(CONDITIONS.items(), start=1):
            photo = render_photo(number, seed=seed, light=light, rotation=rotation, scale=scale)
            yield name, _save(photo, folder / "probes" / f"{name}-{condition}.png")


def _save(photo: Grey, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    _save_png(Image.fromarray(np.rint(255 * photo).astype(np.uint8)), path)
    return path


def _save_png(picture: Image.Image, path: Path) -> None:
    png = BytesIO()
    picture.save(png, "PNG")
    save_privately(path, png.getvalue(), overwrite=True)


def _contact_sheet(enrolled: dict[str, Path], probes: list[Probe]) -> Image.Image:
    """Return a column for each person: the enrolled photo, then the probes."""
    people = [*ENROLLED, STRANGER]
    width, height = TILE[0], TILE[1] + CAPTION
    sheet = Image.new("RGB", (width * len(people), height * (len(CONDITIONS) + 1)), "#202020")
    for column, person in enumerate(people):
        heading = "enrolled" if person in enrolled else "not enrolled"
        tiles = [_tile(enrolled.get(person), f"{heading}: {person}")]
        for probe in probes:
            if probe.person == person:
                result = probe.result
                colour = "lightgreen" if probe.right else "tomato"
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
