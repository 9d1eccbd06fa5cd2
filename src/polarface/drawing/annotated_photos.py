"""Copies of photos, with numbered boxes and names."""

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from itertools import groupby
from pathlib import Path

from polarface.drawing.boxes import Mark, annotated
from polarface.drawing.new_files import check_folder, save_new
from polarface.search.results import Identification
from polarface.sources.folders import PhotoSource, Sources, find_photos
from polarface.sources.reading import Photo, Source


def identify_and_annotate(
    identify: Callable[[Sources], Iterable[Identification]], sources: Sources, folder: str
) -> Iterator[Identification]:
    """Return the results of `identify`. Each readable photo is written as its own pass by."""
    check_folder(folder)
    photos = find_photos(sources)  # once, so that no copy is taken for a photo
    results = identify([_again(photo) for photo in photos])

    def saving() -> Iterator[Identification]:
        for number, rows_of_photo in groupby(results, lambda row: row.photo):
            rows = list(rows_of_photo)
            if rows[0].status != "unreadable":
                _save(photos[number], rows, Path(folder))
            yield from rows

    return saving()


def _again(photo: PhotoSource) -> Source:
    """Return the photo as a source. One from a pipe has been read, and keeps its label."""
    if not isinstance(photo.source, bytes):
        return photo.source
    file = BytesIO(photo.source)
    file.name = photo.label
    return file


def _save(photo: PhotoSource, rows: list[Identification], folder: Path) -> None:
    """Write a new JPEG, in the subfolder that the photo had in its own folder."""
    marks = [Mark(row.box, row.name, row.face) for row in rows if row.box]
    file = BytesIO()
    annotated(Photo(photo.source, label=photo.label).pixels(), marks).save(file, "JPEG", quality=90)
    place = Path(photo.path or "photo")
    within = place.parent.relative_to(photo.folder) if photo.folder else ""
    save_new(folder / within, place.stem, file.getvalue())
