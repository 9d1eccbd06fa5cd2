"""``polarface explain``."""

import argparse
from dataclasses import asdict
from pathlib import Path

from polarface.cli import options
from polarface.cli.output import say, write_rows
from polarface.cli.stdin import with_stdin
lazy from polarface.drawing.explanation import explain
lazy from polarface.drawing.saving import check_destination

_DESCRIPTION = """\
Draw why a face was named, or was not.

The picture shows the face that was found, its pole and axis, its polar image
before and after symmetry, and the evidence for the best match and the
runner-up: their scores against the threshold, the embeddings' cosine, and each
block's correlation."""

_COLUMNS = (
    *("path", "status", "name", "score", "faces", "picture"),
    *("face", "method", "threshold", "cosine", "correlation"),
)


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "explain",
        "draw why a face was named, or was not",
        _DESCRIPTION,
        "staff.gallery door.jpg",
        "staff.gallery team.jpg --face 2 --output why.png",
    )
    options.add(parser, "gallery")
    parser.add_argument("photo", metavar="PHOTO", help="the photo, or - for standard input")
    parser.add_argument(
        "--output",
        "-o",
        metavar="FILE",
        help="the PNG to write (default: door.explained.png for door.jpg, in the current folder)",
    )
    parser.add_argument(
        "--face",
        metavar="N",
        type=int,
        help="which face, as identify numbers them (default: its first)",
    )
    options.add(parser, "--cropped", "--false-accept", "--min-face", "--method", "--format")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    stem = "stdin" if arguments.photo == "-" else Path(arguments.photo).stem
    output = arguments.output or f"{stem}.explained.png"
    with options.open_recognizer(arguments) as recognizer:
        check_destination(output, (".png",), [arguments.photo, arguments.gallery])
        chosen = options.given(arguments, "face", "cropped", "min_face", "false_accept")
        explanation = explain(recognizer, *with_stdin([arguments.photo]), **chosen)
    explanation.save(output)
    if explanation.result.message:
        say(explanation.result.message)
    row = {**asdict(explanation.result), "faces": explanation.faces, "picture": output}
    best = next(iter(explanation.comparisons), None)
    row |= {"cosine": best and best.cosine, "correlation": best and best.correlation}
    write_rows([row], _COLUMNS, arguments.format)
    return 0
