"""``polarface enroll``."""

import argparse
from collections import Counter
from dataclasses import asdict

from polarface.cli import options
from polarface.cli.output import counted, progress, say, write_rows
from polarface.cli.stdin import with_stdin
lazy from polarface.enrolment.results import Enrolment

_DESCRIPTION = """\
Add people to a gallery, making it if need be. One photo a person is enough.

In a folder, each subfolder is one person. A photo in no subfolder is named by
its stem, so alice.jpg is alice. Exits with 1 if any photo was refused."""

_COLUMNS = ("path", "name", "status", "message", "id", "upgraded")


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "enroll",
        "add people to a gallery, from their photos",
        _DESCRIPTION,
        "staff.gallery photos/",
        'staff.gallery IMG_0412.jpg --name "Ada Lovelace"',
        "staff.gallery team.jpg --face 2 --name Bob",
        "staff.gallery photos/ --sync --dry-run",
    )
    options.add(parser, "gallery", "paths")
    parser.add_argument("--name", help="whose photos these all are")
    parser.add_argument(
        "--face", metavar="N", type=int, help="take this face of a group photo, as identify counts"
    )
    options.add(parser, "--cropped", "--min-face", "--method")
    parser.add_argument(
        "--sync", action="store_true", help="also remove the photos that have left these folders"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="say what would happen, and change nothing"
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="enrol faces that look misnamed, and let a sync remove or rename most people",
    )
    options.add(parser, "--workers", "--scheduler", "--format")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    with options.open_recognizer(arguments) as recognizer:
        results = recognizer.enroll(
            with_stdin(arguments.paths),
            progress=progress,
            **options.given(
                arguments, "name", "face", "cropped", "min_face", "sync", "dry_run", "force"
            ),
        )
    if arguments.format == "table":  # only what changed: the summary counts the rest
        changes = (each for each in results if not each.refused and each.status != "unchanged")
        write_rows(map(asdict, changes), ("path", "name", "status"), "table")
    else:
        write_rows(map(asdict, results), _COLUMNS, arguments.format)
    refusals = [each.message for each in results if each.message]
    for message in refusals:
        say(message)
    say(_summary(results) + (" This was a dry run: nothing changed." if arguments.dry_run else ""))
    return 1 if refusals else 0


def _summary(results: list[Enrolment]) -> str:
    counts = Counter(
        "refused" if each.refused else "upgraded" if each.upgraded else each.status
        for each in results
    )
    people = len({each.name for each in results if each.status == "enrolled"})
    enrolled = f"Enrolled {counted(counts.pop('enrolled', 0), 'photo')}"
    if people:
        enrolled += f" of {counted(people, 'person', 'people')}"
    return "; ".join([enrolled, *(f"{count:,} {status}" for status, count in counts.items())]) + "."
