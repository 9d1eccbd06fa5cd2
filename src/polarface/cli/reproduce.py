"""``polarface reproduce``: the papers' tables, measured beside their printed values."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from polarface.cli import options
from polarface.cli.output import progress, write_rows
from polarface.errors import UsageError
lazy from polarface.reproduction.cells import Cell
lazy from polarface.reproduction.tables import TABLES, DataSets

_COLUMNS = ("table", "row", "column", "printed", "measured")
_EPILOG = """\
tables:
  local-1 local-2                     the local-correlation paper's (Yale B)
  polar-1 polar-2a polar-2b polar-3   the polar paper's (Yale; 2b is Yale B)
  random-scales rotation-by-light rotation-limits
  paired equal-pixels components sensitivity
                                      its other claims, and what they depend on

example:
  polarface reproduce --data ~/faces --only local-1 polar-1"""


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the command to the parser."""
    parser = commands.add_parser(
        "reproduce",
        help="recompute the two papers' tables",
        description="Recompute the two papers' tables. Printed values are shown in brackets.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--data",
        type=Path,
        required=True,
        metavar="DIR",
        help="a folder with the Yale Face Database and the cropped Extended Yale B unpacked in it",
    )
    parser.add_argument(
        "--eyes",
        type=Path,
        metavar="CSV",
        help="Yale's eye points, as file,left_x,left_y,right_x,right_y (default: locate them)",
    )
    parser.add_argument("--only", nargs="+", metavar="TABLE", help="measure only these tables")
    options.add(parser, "--format")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    """Measure the tables and write them."""
    names = arguments.only or list(TABLES)
    if unknown := [name for name in names if name not in TABLES]:
        raise UsageError(f"There is no table {unknown[0]!r}. Choose from {', '.join(TABLES)}.")
    sets = DataSets(arguments.data, arguments.eyes)
    measured = {
        name: list(TABLES[name].measure(sets)) for name in progress(names, len(names), "table")
    }
    if arguments.format == "table":
        for name, cells in measured.items():
            _write_grid(f"{name}. {TABLES[name].title}", cells)
    else:
        rows = (
            {**vars(cell), "table": name, "measured": round(cell.measured, 4)}
            for name, cells in measured.items()
            for cell in cells
        )
        write_rows(rows, _COLUMNS, arguments.format)
    return 0


def _write_grid(title: str, cells: Iterable[Cell]) -> None:
    """Lay the cells out as the paper does, by row and column."""
    grid: dict[str, dict[str, str]] = {}
    for cell in cells:
        grid.setdefault(cell.row, {"": cell.row})[cell.column] = str(cell)
    columns = list(dict.fromkeys(column for row in grid.values() for column in row))
    print(title)
    write_rows((dict.fromkeys(columns) | row for row in grid.values()), columns, "table")
    print()
