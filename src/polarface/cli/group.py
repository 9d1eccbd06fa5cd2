"""``polarface group``."""

import argparse
from dataclasses import asdict

from polarface.cli import options
from polarface.cli.output import counted, progress, say, write_rows
from polarface.cli.stdin import with_stdin
lazy from polarface.drawing.group_folders import SHEET, check_new_folder, save_groups

_COLUMNS = ("path", "box", "group", "name", "status", "photo", "face")

_DESCRIPTION = """\
Sort the faces in unlabelled photos by person, the largest group first.

Writes a line for each face. A face like no other is a group of its own. Exits
with 1 if any file was unreadable."""


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "group",
        "sort unlabelled photos by person",
        _DESCRIPTION,
        "archive/ --out people/",
        "archive/ --gallery family.gallery --format csv",
    )
    options.add(parser, "paths")
    parser.add_argument("--gallery", metavar="GALLERY", help="name the people whom it knows")
    parser.add_argument(
        "--out",
        metavar="FOLDER",
        help="make this folder, with each group's faces ready to enrol and a contact sheet",
    )
    options.add(parser, "--cropped", "--false-accept", "--min-face", "--method")
    options.add(parser, "--workers", "--scheduler", "--format")
    parser.set_defaults(run=group)


def group(arguments: argparse.Namespace) -> int:
    out = arguments.out
    with options.open_recognizer(arguments) as recognizer:
        if out is not None:
            check_new_folder(out)
        recognizer.people()  # a gallery that was named has to be there
        chosen = options.given(arguments, "cropped", "min_face", "false_accept")
        photos = with_stdin(arguments.paths)
        rows = recognizer.group(photos, pictures=out is not None, progress=progress, **chosen)
    faces = [row for row in rows if row.group]
    unreadable = [row for row in rows if row.status == "unreadable"]
    for row in unreadable:
        say(str(row.message))
    if out is not None:
        save_groups(faces, out)
    columns = _COLUMNS[:4] if arguments.format == "table" else _COLUMNS
    write_rows(map(asdict, faces), columns, arguments.format)

    groups = len({face.group for face in faces})
    summary = f"{counted(len(faces), 'face')} in {counted(groups, 'group')}."
    if faceless := len(rows) - len(faces) - len(unreadable):
        summary += f" {counted(faceless, 'photo')} without a face."
    if out is not None:
        summary += f" Look at {SHEET} in {out}, rename the subfolders, and enrol the folder."
    say(summary)
    return 1 if unreadable else 0
