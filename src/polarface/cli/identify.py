"""``polarface identify`` and ``polarface verify``."""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from polarface.cli import options
from polarface.cli.output import Row, progress, say, write_rows
from polarface.cli.stdin import with_stdin
from polarface.errors import UsageError
lazy from polarface.drawing.annotated_photos import identify_and_annotate
lazy from polarface.search.results import Identification
lazy from polarface.sources.folders import Sources

_COLUMNS = (
    *("path", "status", "name", "score", "candidates", "box", "rotation", "scale", "message"),
    *("photo", "face", "method", "threshold"),
)
_TABLE_COLUMNS = ("path", "status", "name", "score", "box", "face")
_VERIFY_COLUMNS = ("status", "score", "message", "method", "threshold")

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
    options.add(parser, "gallery", "paths")
    parser.add_argument(
        "--annotate",
        metavar="FOLDER",
        help="write each photo here, with numbered boxes and names; nothing is overwritten",
    )
    options.add(parser, "--cropped")
    parser.add_argument(
        "--embeddings", action="store_true", help="add each face's vector to JSON or CSV rows"
    )
    parser.add_argument(
        "--top",
        metavar="K",
        type=int,
        help="list the K most alike people (default: 3 in JSON and CSV, none in the table)",
    )
    options.add(parser, "--false-accept", "--min-face", "--method", "--workers", "--scheduler")
    options.add(parser, "--format")
    parser.set_defaults(run=identify)

    parser = options.add_command(
        commands, "verify", "say whether two photos show one person", _VERIFY, "badge.jpg door.jpg"
    )
    parser.add_argument("photos", metavar="PHOTO", nargs=2, help="the two photos")
    options.add(parser, "--cropped", "--false-accept", "--min-face", "--method", "--format")
    parser.set_defaults(run=verify)


def identify(arguments: argparse.Namespace) -> int:
    columns: tuple[str, ...] = _COLUMNS
    if arguments.format == "table":
        columns = (*_TABLE_COLUMNS, "candidates") if arguments.top else _TABLE_COLUMNS
    if arguments.embeddings:
        if arguments.format == "table":
            raise UsageError("A table has no room for --embeddings. Add --format json.")
        columns += "embedding", "embedding_version"
    unreadable = 0

    def rows(results: Iterable[Identification]) -> Iterator[Row]:
        nonlocal unreadable
        for result in results:
            unreadable += result.status == "unreadable"
            if result.message and result.status in ("unreadable", "unknown"):
                say(result.message)
            candidates = [{"name": each.name, "score": each.score} for each in result.candidates]
            yield {**asdict(result), "candidates": candidates}

    with options.open_recognizer(arguments) as recognizer:
        chosen = options.given(
            arguments, "cropped", "min_face", "top", "false_accept", "embeddings"
        )
        photos = with_stdin(arguments.paths)

        def run(sources: Sources) -> Iterator[Identification]:
            return recognizer.iter_identify(sources, progress=progress, **chosen)

        if arguments.annotate is None:
            results = run(photos)
        else:
            results = identify_and_annotate(run, photos, arguments.annotate)
        write_rows(rows(results), columns, arguments.format)
    return 1 if unreadable else 0


def verify(arguments: argparse.Namespace) -> int:
    with options.open_recognizer(arguments) as recognizer:
        chosen = options.given(arguments, "cropped", "min_face", "false_accept", "method")
        result = recognizer.verify(*with_stdin(arguments.photos), **chosen)
    if result.message:
        say(result.message)
    columns = _VERIFY_COLUMNS[:2] if arguments.format == "table" else _VERIFY_COLUMNS
    write_rows([asdict(result)], columns, arguments.format)
    return 0 if result else 1
