"""Whose each photo is, from folders or from a labels CSV."""

import csv
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from polarface.enrolment.names import canonical, fault_in
from polarface.errors import UsageError
from polarface.sources.folders import PhotoSource, find_photos, is_folder
from polarface.sources.guard import open_file
from polarface.sources.origins import absolute

type Place = str | os.PathLike[str]

_HEADINGS = {
    "path": ("path", "file", "filename", "file name", "image", "photo"),
    "name": ("name", "person", "label", "subject", "identity"),
}
_AUTOCORRECTED = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_REMEDY = "Give a folder, or a UTF-8 CSV with the columns path and name."


class Labelled(NamedTuple):
    photo: PhotoSource
    columns: dict[str, str]
    """What is known of it, by `heading`. There is always a name."""

    @property
    def name(self) -> str:
        return self.columns["name"]

    def value_in(self, column: str) -> str:
        if column not in self.columns:
            raise UsageError(
                f"There is no column {column!r}. Choose from: {', '.join(self.columns)}."
            )
        return self.columns[column]


def read_labels(place: Place) -> list[Labelled]:
    """List a folder's photos, named as `enroll` names them, or those of a labels CSV."""
    if not isinstance(place, str | os.PathLike):
        raise UsageError(f"This takes a path, not {type(place).__name__}. {_REMEDY}")
    if not is_folder(place):
        return _read_csv(os.fspath(place))
    return [_labelled(photo, {"name": photo.person}, photo.label) for photo in find_photos(place)]


def heading(text: str) -> str:
    """Return the one spelling by which a column is known."""
    return " ".join(canonical(text).casefold().replace("_", " ").split())


def _labelled(photo: PhotoSource, columns: dict[str, str], place: str) -> Labelled:
    if fault := fault_in(columns["name"]):
        raise UsageError(f"{place}: {fault}. Give this photo its person's name.")
    return Labelled(photo, {key: canonical(value) for key, value in columns.items()})


def _read_csv(table: str) -> list[Labelled]:
    try:
        with io.TextIOWrapper(open_file(table), encoding="utf-8-sig") as file:
            text = file.read()
    except OSError as error:
        raise UsageError(f"{table}: {error.strerror}. {_REMEDY}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{table}: this is not UTF-8 text. {_REMEDY}") from error
    lines = io.StringIO(text)
    for number, line in enumerate(lines, start=1):
        for delimiter in ",;\t|":  # the right one is that under which some line is a header
            if header := _header(_cells(line, delimiter)):
                return _read_rows(_rows(lines, delimiter, table, number), header, table)
    raise UsageError(f"{table}: no row names both a path and a name column. {_REMEDY}")


def _cells(line: str, delimiter: str) -> list[str]:
    return next(
        csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
    )


def _rows(
    lines: Iterator[str], delimiter: str, table: str, skipped: int
) -> Iterator[tuple[str, list[str]]]:
    """Yield the rows that are not blank, each with its place."""
    # Strict, or a quote that is left open would swallow the rows after it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        place = f"{table}, line {skipped + reader.line_num + 1}"
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            raise UsageError(f"{place}: a quote is open or misplaced. Mend it.") from error
        if any(cells):
            yield place, cells


def _header(cells: list[str]) -> list[str] | None:
    """Return a row's headings, if it has both that are needed, under their usual spellings."""
    header = list(map(heading, cells))
    for usual, spellings in _HEADINGS.items():
        found = [header.index(each) for each in spellings if each in header]
        if not found:
            return None
        header[found[0]] = usual
    return header


def _read_rows(
    rows: Iterator[tuple[str, list[str]]], header: list[str], table: str
) -> list[Labelled]:
    if twice := [each for each in header if each and header.count(each) > 1]:
        raise UsageError(f"{table}: two columns are headed {twice[0]!r}. Rename one of them.")
    photos = []
    spellings: dict[str, str] = {}
    for place, cells in rows:
        if _header(cells) == header:  # where two files were joined
            continue
        if any(cells[len(header) :]):
            raise UsageError(
                f"{place}: there are more values than columns. Quote any that holds the delimiter."
            )
        columns = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
        columns.pop("", None)
        path = _photo_path(columns["path"], table, place)
        tidy = {key: " ".join(value.split()) for key, value in columns.items()}
        photos.append(_labelled(PhotoSource(path, path, path=absolute(path)), tidy, place))
        _check_spelling(photos[-1].name, spellings, place)
    if not photos:
        raise UsageError(f"{table}: there are no rows under the header. Add one for each photo.")
    return photos


def _check_spelling(name: str, spellings: dict[str, str], place: str) -> None:
    """One person under two spellings would count as two, who are mistaken for each other."""
    earlier = spellings.setdefault(name.casefold().translate(_AUTOCORRECTED), name)
    if earlier != name:
        raise UsageError(
            f"{place}: {name!r} is spelt {earlier!r} above. Use one spelling for one person, "
            "or clearly different names for two."
        )


def _photo_path(cell: str, table: str, place: str) -> str:
    for spelling in cell, cell.replace("\\", "/"):  # the second, for a CSV made on Windows
        path = str(Path(table).parent / spelling)
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            return path
    raise UsageError(
        f"{place}: there is no file {cell!r}. Give each path from the CSV's own folder, or in full."
    )
