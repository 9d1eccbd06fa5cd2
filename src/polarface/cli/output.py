"""Rows on stdout; messages and progress on stderr. Users' text stays text in all of them."""

import csv
import io
import json
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import islice, repeat
from types import NoneType, SimpleNamespace
from typing import Any, TextIO
lazy import logging
lazy import traceback

lazy from numpy.typing import NDArray
lazy from tqdm import tqdm

from polarface.errors import worded

type Row = Mapping[str, Any]
type Page = Mapping[str, Sequence[Any]]
"""Some rows, by column."""

_PAGE = 500  # rows that are aligned together; a long table appears a page at a time
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_to_json = json.JSONEncoder(ensure_ascii=False).encode
_bars: list[Any] = []


def write_rows(rows: Iterable[Row], columns: Sequence[str], form: str) -> None:
    """Write the named columns of each row to stdout, as the rows arrive."""
    batches = _batches(rows, _PAGE if form == "table" else 1)
    pages = ({name: [row[name] for row in batch] for name in columns} for batch in batches)
    _write_pages(pages, columns, form)


def write_columns(columns: Mapping[str, NDArray[Any]], form: str) -> None:
    """Write a table that is whole already. It is far quicker than making its rows."""
    starts = range(0, min(map(len, columns.values())), _PAGE)
    pages = ({name: x[at : at + _PAGE].tolist() for name, x in columns.items()} for at in starts)
    _write_pages(pages, list(columns), form)


def say(message: str) -> None:
    """Write one line to stderr."""
    _write(printable(str(worded(message, _flag))), sys.stderr)


@contextmanager
def notices_as_lines() -> Iterator[None]:
    """Show what the library logs, such as a break in a camera's stream."""

    class Lines(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(f"polarface: {record.getMessage()}")
            if record.exc_info:
                traceback.print_exception(record.exc_info[1])

    logger, handler = logging.getLogger("polarface"), Lines()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() or unicodedata.category(char) == "Zs" else ascii(char)[1:-1]
        for char in text
    )


def counted(count: int, one: str, many: str | None = None) -> str:
    """Return a count with its noun, as in ``1 photo`` and ``2 people``."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def progress[Item](items: Iterable[Item], total: int | None, unit: str = "photo") -> Iterator[Item]:
    """Yield the items, under a progress bar if there are several and stderr is a terminal.

    Without a total, the bar only counts.
    """
    if (total is not None and total < 2) or not sys.stderr.isatty():
        yield from items
        return
    with _bar(total, unit) as bar:
        for item in items:
            bar.update()
            yield item


@contextmanager
def _bar(total: int | None, unit: str) -> Iterator[Any]:
    with tqdm(total=total, unit=unit, leave=False) as bar:
        _bars.append(bar)
        try:
            yield bar
        finally:
            _bars.pop()


def _flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _write(text: str, stream: TextIO) -> None:
    """Write a line now, above the progress bar if there is one."""
    with _bars[-1].external_write_mode(stream) if _bars else nullcontext():
        print(text, file=stream, flush=True)


def _batches(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    rows = iter(rows)
    while True:
        batch: list[Row] = []
        try:
            batch.extend(islice(rows, size))
        finally:  # rows that were done before an interruption are still worth having
            if batch:
                yield batch
        if len(batch) < size:
            return


def _write_pages(pages: Iterable[Page], columns: Sequence[str], form: str) -> None:
    if form != "table" and isinstance(sys.stdout, io.TextIOWrapper):
        # Programs read these, whatever the code page.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if form == "csv":
        _write(_csv_lines({name: [name] for name in columns}), sys.stdout)
    lines = {"table": _table_lines, "json": _json_lines, "csv": _csv_lines}[form]
    for page in pages:
        _write(lines(page), sys.stdout)


def _json_lines(page: Page) -> str:
    rows = zip(*(map(worded, values, repeat(_flag)) for values in page.values()), strict=True)
    return "\n".join(json.dumps(dict(zip(page, row, strict=True))) for row in rows)


def _csv_lines(page: Page) -> str:
    lines: list[str] = []
    cells = zip(*(map(_csv_cell, values) for values in page.values()), strict=True)
    csv.writer(SimpleNamespace(write=lines.append)).writerows(cells)
    bare = (line.removesuffix("\r\n") for line in lines)
    return "\n".join(map(printable, bare) if sys.stdout.isatty() else bare)


def _csv_cell(value: object) -> object:
    if isinstance(value, str):
        text = str(worded(value, _flag))
        is_formula = text.lstrip(" ").startswith(_FORMULA_STARTS)
        return f"'{text}" if is_formula else text  # or a spreadsheet would run it
    return _to_json(value) if isinstance(value, (list, tuple)) else value


def _table_lines(page: Page) -> str:
    """Work a column at a time: most then need no call for each cell."""
    padded = (_padded([name, *_cells(values)]) for name, values in page.items())
    return "\n".join(map(str.rstrip, map("  ".join, zip(*padded, strict=True))))


def _cells(values: Sequence[Any]) -> Iterable[str]:
    kinds = set(map(type, values))
    if kinds <= {str, NoneType}:
        return ["-" if value is None else value for value in values]
    if kinds <= {int, bool}:
        return map(repr, values)
    if kinds <= {tuple, list} and values[0] and len(set(map(len, values))) == 1:
        return map(", ".join, zip(*map(_cells, zip(*values, strict=True)), strict=True))
    return map(_cell, values)


def _cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case str():
            return str(value)
        case float():
            return f"{value:.2f}"
        case list() | tuple():
            return ", ".join(map(_cell, value)) or "-"
        case Mapping():
            return " ".join(map(_cell, value.values()))
    return str(value)


def _padded(cells: list[str]) -> Iterable[str]:
    if (text := "".join(cells)).isascii() and text.isprintable():
        return map(str.ljust, cells, repeat(max(map(len, cells))))
    cells = list(map(printable, cells))
    width = max(map(_width, cells))
    return (cell + " " * (width - _width(cell)) for cell in cells)


def _width(text: str) -> int:
    """Count a text's columns in a terminal: two for CJK, none for a combining accent."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else not unicodedata.combining(char)
        for char in text
    )
