"""``polarface scan``, ``find``, ``tag`` and ``export``."""

import argparse
from collections import Counter
from dataclasses import asdict
from functools import partial

from polarface.cli import options
from polarface.cli.output import counted, progress, say, write_columns, write_rows
lazy from polarface.sightings.finding import Query

_SCAN = """\
Record every face in folders of photos, making the gallery if need be.

A second scan reads only what has changed, and follows photos that were moved,
renamed or deleted. Names in XMP face regions are taken as confirmed. No photo
is written to. Exits with 1 if any photo or sidecar could not be read."""

_FIND = """\
List the faces that were scanned or that a camera saw, oldest first.

Several names mean the photos that show them all. A name that is not confirmed
is the gallery's guess. WHEN is a year, month, day or moment, as in 2019-07."""

_TAG = """\
Confirm, correct or ignore faces, by the ids that `find` lists.

Good faces among those that are named teach the gallery."""

_EXPORT = """\
Write confirmed names into XMP sidecars, as face regions and keywords.

All that other programs wrote is kept, and names of ours that no longer hold are
withdrawn. Exits with 1 if any sidecar could not be written."""

_face_progress = partial(progress, unit="face")


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands, "scan", "remember the faces in folders", _SCAN, "family.gallery ~/Pictures"
    )
    options.add(parser, "gallery")
    parser.add_argument("paths", metavar="PATH", nargs="+", help="a folder of photos, or a photo")
    parser.add_argument(
        "--force", action="store_true", help="forget photos that are gone, even most of a folder"
    )
    options.add(parser, "--min-face", "--method", "--workers", "--scheduler", "--format")
    parser.set_defaults(run=scan)

    parser = options.add_command(
        commands,
        "find",
        "list where people were seen",
        _FIND,
        "family.gallery Ann Bob --since 2019 --until 2020-06",
        "family.gallery --unknown",
    )
    options.add(parser, "gallery")
    parser.add_argument("names", metavar="NAME", nargs="*", help="a person (default: everyone)")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--unknown", action="store_true", help="unnamed faces, grouped by person")
    only.add_argument("--ignored", action="store_true", help="the faces that were ignored")
    parser.add_argument("--camera", metavar="NAME", help="only what this camera saw")
    parser.add_argument("--since", metavar="WHEN", help="from the start of this time")
    parser.add_argument("--until", metavar="WHEN", help="to the end of this time")
    options.add(parser, "--method", "--workers", "--format")
    parser.set_defaults(run=find)

    parser = options.add_command(
        commands,
        "tag",
        "say who faces are, or are not",
        _TAG,
        "family.gallery 12 15 40 --name Ann",
        "family.gallery 15 --undo",
    )
    options.add(parser, "gallery")
    parser.add_argument("ids", metavar="ID", nargs="+", help="a face, as `find` lists it")
    one = parser.add_mutually_exclusive_group(required=True)
    one.add_argument("--name", help="who they are")
    one.add_argument("--not", dest="not_name", metavar="NAME", help="who they are not")
    one.add_argument("--ignore", action="store_true", help="leave them out from now on")
    one.add_argument("--undo", action="store_true", help="take back the last tag of each")
    options.add(parser, "--method")
    parser.set_defaults(run=tag)

    parser = options.add_command(
        commands, "export", "share the names with other programs", _EXPORT, "family.gallery"
    )
    options.add(parser, "gallery")
    parser.add_argument(
        "--guesses",
        action="store_true",
        help="write guesses too; other programs take them as facts",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="say what would happen, and write no sidecar"
    )
    options.add(parser, "--method", "--format")
    parser.set_defaults(run=export)


def scan(arguments: argparse.Namespace) -> int:
    with options.open_recognizer(arguments) as recognizer:
        chosen = options.given(arguments, "min_face", "force")
        result = recognizer.scan(arguments.paths, progress=progress, **chosen)
    if arguments.format != "table":  # the summary says the same
        write_rows([row := asdict(result)], list(row), arguments.format)
    for problem in result.problems:
        say(problem)
    found = f"Read {counted(result.read, 'photo')} with {counted(result.faces, 'face')}"
    counts = {"moved": result.moved, "removed": result.removed, "unchanged": result.unchanged}
    rest = [f"{count:,} {what}" for what, count in counts.items() if count]
    names = f" Took {counted(result.names, 'name')} from XMP." if result.names else ""
    say("; ".join([found, *rest]) + "." + names)
    return 1 if result.problems else 0


def find(arguments: argparse.Namespace) -> int:
    with options.open_recognizer(arguments) as recognizer:
        chosen = options.given(arguments, "unknown", "ignored", "camera", "since", "until")
        found = recognizer.listing(Query(arguments.names, **chosen), _face_progress)
        is_scanned = recognizer.sightings.exists()
    if arguments.format == "table" and not any(found["camera"]):
        del found["camera"]
    write_columns(found, arguments.format)
    if not len(found["id"]):
        cause = "no sighting matches." if is_scanned else "nothing has been scanned. Run `scan`."
        say(f"{arguments.gallery}: {cause}")
    return 0


def tag(arguments: argparse.Namespace) -> int:
    with options.open_recognizer(arguments) as recognizer:
        chosen = options.given(arguments, "name", "not_name", "ignore", "undo")
        faces = counted(len(recognizer.tag(arguments.ids, **chosen)), "face")
    if arguments.undo:
        say(f"Took back the last tag of {faces}.")
    elif arguments.ignore:
        say(f"Ignored {faces}.")
    else:
        who = f'"{arguments.name}"' if arguments.name else f'not "{arguments.not_name}"'
        say(f"Tagged {faces} as {who}.")
    return 0


def export(arguments: argparse.Namespace) -> int:
    with options.open_recognizer(arguments) as recognizer:
        chosen = options.given(arguments, "guesses", "dry_run")
        results = recognizer.export(progress=progress, **chosen)
    if arguments.format == "table":  # only what changed: the summary counts the rest
        changes = (each for each in results if each.status in ("written", "removed"))
        write_rows(map(asdict, changes), ("path", "status", "names"), "table")
    else:
        write_rows(map(asdict, results), ("path", "status", "names", "message"), arguments.format)
    for message in filter(None, (each.message for each in results)):
        say(message)
    counts = Counter(each.status for each in results)
    written = f"Wrote {counted(counts.pop('written', 0), 'sidecar')}"
    summary = "; ".join([written, *(f"{count:,} {status}" for status, count in counts.items())])
    say(summary + (". This was a dry run: nothing changed." if arguments.dry_run else "."))
    return 1 if "failed" in counts else 0
