"""``polarface explain``."""

import argparse
from dataclasses import asdict
from pathlib import Path

from polarface.cli import options
from polarface.cli.output import add_format_option, say, write_rows

_DESCRIPTION = """\
Draw why a face was named, or was not.

The picture shows the face that was found, its pole and axis, its polar image
before and after symmetry, and each block's correlation with the best match and
the runner-up."""


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "explain",
        "draw why a face was named, or was not",
        _DESCRIPTION,
        "staff.gallery door.jpg",
        "staff.gallery team.jpg --face 2 --output why.png",
    )
    options.add_gallery(parser)
    parser.add_argument("photo", metavar="PHOTO", help="the photo")
    parser.add_argument(
        "--output",
        "-o",
        metavar="FILE",
        help="the PNG to write (default: door.explained.png for door.jpg, in the current folder)",
    )
    parser.add_argument(
        "--face", metavar="N", type=int, help="which face, as identify lists them (default: 1)"
    )
    options.add_cropped(parser)
    options.add_false_accept(parser)
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output or f"{Path(arguments.photo).stem}.explained.png"
    with options.open_recognizer(arguments) as recognizer:
        from polarface.drawing.explanation import explain
        from polarface.drawing.saving import check_destination

        check_destination(output, (".png",), [arguments.photo, arguments.gallery])
        chosen = options.given(arguments, "face", "cropped", "false_accept")
        explanation = explain(recognizer, arguments.photo, **chosen)
    explanation.save(output)
    if explanation.result.message:
        say(explanation.result.message)
    row = {**asdict(explanation.result), "faces": explanation.faces, "picture": output}
    write_rows([row], ("path", "status", "name", "score", "faces", "picture"), arguments.format)
    return 0
