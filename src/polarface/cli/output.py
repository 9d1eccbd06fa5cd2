"""Rows on stdout; messages and progress on stderr. Users' text stays text in all of them."""

import csv
import io
import json
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import islice
from typing import Any, TextIO
lazy import logging
lazy import traceback

lazy from tqdm import tqdm

from polarface.errors import worded

type Row = Mapping[str, Any]

_TABLE_PAGE = 500  # rows that are aligned together; a long table appears a page at a time
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_bars: list[Any] = []


def write_rows(
    rows: Iterable[Row], columns: Sequence[str], form: str, *, at_once: bool = False
) -> None:
    """Write the named columns of each row to stdout: as the rows arrive, unless `at_once`."""
    if form == "table":
        _write_table(rows, columns)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):  # programs read these, whatever the code page
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if form == "csv":
        _write(_csv_line(columns), sys.stdout)
    fields = ({column: worded(row[column], _flag) for column in columns} for row in rows)
    lines = (json.dumps(each) if form == "json" else _csv_line(each.values()) for each in fields)
    while page := list(islice(lines, _TABLE_PAGE if at_once else 1)):
        _write("\n".join(page), sys.stdout)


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


def _csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_csv_cell, values))
    text = line.getvalue().removesuffix("\r\n")
    return printable(text) if sys.stdout.isatty() else text


def _csv_cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"  # or a spreadsheet would run it
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | tuple) else value


def _write_table(rows: Iterable[Row], columns: Sequence[str]) -> None:
    page: list[list[str]] = []
    try:
        for row in rows:
            page.append([printable(_table_cell(row[column])) for column in columns])
            if len(page) == _TABLE_PAGE:
                full, page = page, []
                _write(_aligned([columns, *full]), sys.stdout)
    finally:  # rows that were done before an interruption are still worth having
        if page:
            _write(_aligned([columns, *page]), sys.stdout)


def _table_cell(value: object) -> str:
    if isinstance(value, str | int):
        return str(value)
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_table_cell, value)) or "-"
    if isinstance(value, Mapping):
        return " ".join(map(_table_cell, value.values()))
    return "-" if value is None else str(value)


def _aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    )


def _width(text: str) -> int:
    """Count a text's columns in a terminal: two for CJK, none for a combining accent."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else not unicodedata.combining(char)
        for char in text
    )
