"""``polarface identify`` and ``polarface verify``."""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from polarface.cli import options
from polarface.cli.output import Row, add_format_option, progress, say, write_rows

if TYPE_CHECKING:
    from polarface.recognizer.results import Identification

_COLUMNS = ("path", "status", "name", "score", "candidates", "box", "rotation", "scale", "message")
_TABLE_COLUMNS = ("path", "status", "name", "score", "box")

_IDENTIFY = """\
Name each face in the photos, or say that it is unknown.

Writes a line for each face, the surest first, and one for a photo without any.
The status is match, unknown, no_face, too_dark or unreadable. Exits with 1 if
any file was unreadable."""

_VERIFY = """\
Say whether two photos show the same person.

In a photo of several, the largest face counts. Exits with 0 only for a match."""


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "identify",
        "name the faces in photos",
        _IDENTIFY,
        "staff.gallery door.jpg",
        "staff.gallery today/ --top 5 --format json",
    )
    options.add_gallery(parser)
    options.add_paths(parser)
    options.add_cropped(parser)
    parser.add_argument(
        "--top",
        metavar="K",
        type=int,
        help="list the K most alike people (default: 3 in JSON and CSV, none in the table)",
    )
    options.add_false_accept(parser)
    parser.add_argument("--method", metavar="M", help="how to compare faces (default: elastic)")
    options.add_workers(parser)
    add_format_option(parser)
    parser.set_defaults(run=identify)

    parser = options.add_command(
        commands, "verify", "say whether two photos show one person", _VERIFY, "badge.jpg door.jpg"
    )
    parser.add_argument("photos", metavar="PHOTO", nargs=2, help="the two photos")
    options.add_cropped(parser)
    options.add_false_accept(parser)
    add_format_option(parser)
    parser.set_defaults(run=verify)


def identify(arguments: argparse.Namespace) -> int:
    columns: tuple[str, ...] = _COLUMNS
    if arguments.format == "table":
        columns = (*_TABLE_COLUMNS, "candidates") if arguments.top else _TABLE_COLUMNS
    unreadable = 0

    def rows(results: "Iterable[Identification]") -> Iterator[Row]:
        nonlocal unreadable
        for result in results:
            if result.status == "unreadable":
                unreadable += 1
                say(str(result.message))
            candidates = [{"name": each.name, "score": each.score} for each in result.candidates]
            yield {**asdict(result), "candidates": candidates}

    with options.open_recognizer(arguments) as recognizer:
        chosen = options.given(arguments, "cropped", "top", "false_accept", "method")
        results = recognizer.iter_identify(arguments.paths, progress=progress, **chosen)
        write_rows(rows(results), columns, arguments.format)
    return 1 if unreadable else 0


def verify(arguments: argparse.Namespace) -> int:
    with options.open_recognizer(arguments) as recognizer:
        chosen = options.given(arguments, "cropped", "false_accept")
        result = recognizer.verify(*arguments.photos, **chosen)
    if result.message:
        say(result.message)
    columns = ("status", "score") if arguments.format == "table" else ("status", "score", "message")
    write_rows([asdict(result)], columns, arguments.format)
    return 0 if result else 1
