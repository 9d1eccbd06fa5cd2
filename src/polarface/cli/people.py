"""``polarface list``, ``rename``, ``move`` and ``remove``."""

import argparse
from dataclasses import asdict
from functools import partial

from polarface.cli import options
from polarface.cli.output import counted, progress, say, write_rows
lazy from polarface.enrolment.results import Edit

_PHOTO = "its path, or its id as `list --photos` shows it"


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "list",
        "show who is enrolled",
        "Show each person in a gallery, with their number of photos.",
        "staff.gallery",
        "staff.gallery --photos --format csv",
    )
    options.add(parser, "gallery")
    parser.add_argument("--photos", action="store_true", help="a line for each photo instead")
    parser.add_argument(
        "--check",
        action="store_true",
        help="also look for damage, misfiled photos and names that look like one person",
    )
    options.add(parser, "--method", "--format")
    parser.set_defaults(run=list_people)

    parser = options.add_command(
        commands,
        "rename",
        "give a person another name",
        "Give a person another name.",
        'staff.gallery ada "Ada Lovelace"',
    )
    options.add(parser, "gallery")
    parser.add_argument("name", metavar="NAME", help="the name now")
    parser.add_argument("new_name", metavar="NEW_NAME", help="the name from now on")
    parser.add_argument(
        "--merge", action="store_true", help="if someone has the new name, join the two"
    )
    parser.set_defaults(run=rename)

    parser = options.add_command(
        commands,
        "move",
        "give one photo to another person",
        "Give one of a person's photos to another person, who may be new.",
        "staff.gallery ada photos/ada/party.jpg bob",
    )
    options.add(parser, "gallery")
    parser.add_argument("name", metavar="NAME", help="whose it is now")
    parser.add_argument("photo", metavar="PHOTO", help=_PHOTO)
    parser.add_argument("new_name", metavar="NEW_NAME", help="whose it is from now on")
    parser.set_defaults(run=move)

    parser = options.add_command(
        commands,
        "remove",
        "erase a person, or one of their photos",
        "Erase a person, or one of their photos, leaving no trace in the gallery.\n\n"
        "A person's sightings are erased with them, guessed ones too.",
        "staff.gallery ada",
        "staff.gallery ada --photo photos/ada/blurred.jpg",
    )
    options.add(parser, "gallery")
    parser.add_argument("name", metavar="NAME", help="the person")
    parser.add_argument("--photo", help=f"only this photo: {_PHOTO}")
    parser.set_defaults(run=remove)


def list_people(arguments: argparse.Namespace) -> int:
    with options.open_recognizer(arguments) as recognizer:
        doubts = []
        if arguments.check:
            recognizer.check()
            doubts = recognizer.review(progress=partial(progress, unit="person"))
        if arguments.photos:
            rows = [asdict(photo) for photo in recognizer.photos()]
        else:
            rows = [{"name": name, "photos": count} for name, count in recognizer.people().items()]
    columns = ("name", "id", "paths") if arguments.photos else ("name", "photos")
    write_rows(rows, columns, arguments.format)
    for doubt in doubts:
        say(doubt.message)
    if not rows:
        say(f"{arguments.gallery}: nobody is enrolled.")
    return 0


def rename(arguments: argparse.Namespace) -> int:
    with options.open_recognizer(arguments) as recognizer:
        edit = recognizer.rename(arguments.name, arguments.new_name, merge=arguments.merge)
    say(f'Renamed "{arguments.name}" to "{arguments.new_name}" ({counted(edit.photos, "photo")}).')
    _warn_of_sync(edit, "Rename the subfolder or file there too")
    return 0


def move(arguments: argparse.Namespace) -> int:
    with options.open_recognizer(arguments) as recognizer:
        edit = recognizer.move(arguments.name, arguments.photo, arguments.new_name)
    say(f'Moved {counted(edit.photos, "photo")} from "{arguments.name}" to "{arguments.new_name}".')
    _warn_of_sync(edit, "Move the file there too")
    return 0


def remove(arguments: argparse.Namespace) -> int:
    with options.open_recognizer(arguments) as recognizer:
        edit = recognizer.remove(arguments.name, arguments.photo)
    sightings = f" and {counted(edit.sightings, 'sighting')}" if edit.sightings else ""
    say(f'Removed {counted(edit.photos, "photo")}{sightings} of "{arguments.name}".')
    if edit.still_named:
        say(
            f"The sidecars or XMP of {counted(len(edit.still_named), 'photo')}, such as "
            f"{edit.still_named[0]}, still name them. `export` withdraws the names that polarface "
            "wrote; remove any others in the program that wrote them."
        )
    elif edit.sightings:
        say("No sidecar of those photos names them.")
    _warn_of_sync(edit, "Delete the photos there too")
    return 0


def _warn_of_sync(edit: Edit, remedy: str) -> None:
    for folder in edit.undone_by_sync:
        say(f"{folder}: a later `enroll --sync` of this folder would undo that. {remedy}.")
