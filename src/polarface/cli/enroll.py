"""``polarface enroll``."""

import argparse
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING

from polarface.cli import options
from polarface.cli.output import add_format_option, counted, progress, say, write_rows

if TYPE_CHECKING:
    from polarface.recognizer.results import Enrolment

_DESCRIPTION = """\
Add people to a gallery, making it if need be. One photo a person is enough.

In a folder, each subfolder is one person. A photo in no subfolder is named by
its stem, so alice.jpg is alice. Exits with 1 if any photo was refused."""


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "enroll",
        "add people to a gallery, from their photos",
        _DESCRIPTION,
        "staff.gallery photos/",
        'staff.gallery IMG_0412.jpg --name "Ada Lovelace"',
        "staff.gallery photos/ --sync --dry-run",
    )
    options.add_gallery(parser)
    options.add_paths(parser)
    parser.add_argument("--name", help="whose photos these all are")
    options.add_cropped(parser)
    parser.add_argument(
        "--sync", action="store_true", help="also remove the photos that have left these folders"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="say what would happen, and change nothing"
    )
    options.add_workers(parser)
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    with options.open_recognizer(arguments) as recognizer:
        results = recognizer.enroll(
            arguments.paths,
            progress=progress,
            **options.given(arguments, "name", "cropped", "sync", "dry_run"),
        )
    if arguments.format == "table":  # only what changed: the summary counts the rest
        changes = (each for each in results if not each.refused and each.status != "unchanged")
        write_rows(map(asdict, changes), ("path", "name", "status"), "table")
    else:
        write_rows(map(asdict, results), ("path", "name", "status", "message"), arguments.format)
    refusals = [each.message for each in results if each.message]
    for message in refusals:
        say(message)
    say(_summary(results) + (" This was a dry run: nothing changed." if arguments.dry_run else ""))
    return 1 if refusals else 0


def _summary(results: "list[Enrolment]") -> str:
    counts = Counter("refused" if each.refused else each.status for each in results)
    people = len({each.name for each in results if each.status == "enrolled"})
    enrolled = f"Enrolled {counted(counts.pop('enrolled', 0), 'photo')}"
    if people:
        enrolled += f" of {counted(people, 'person', 'people')}"
    return "; ".join([enrolled, *(f"{count:,} {status}" for status, count in counts.items())]) + "."
