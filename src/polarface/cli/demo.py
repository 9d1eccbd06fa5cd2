"""``polarface demo``."""

import argparse
from dataclasses import asdict
from pathlib import Path

from polarface.cli import options
from polarface.cli.output import say, write_rows
lazy from polarface.drawing.demo import run_demo

_DEMO = """\
Enrol five made-up people from one photo each, then identify them and a stranger under hard side
light, tilt and scale. Needs no data and no download.
The faces are synthetic, and easier than real ones.

Writes the photos, the gallery and a contact sheet. Exits with 1 if any answer is wrong."""


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands, "demo", "see it work on synthetic faces", _DEMO, "--out polarface-demo"
    )
    parser.add_argument(
        "--out",
        metavar="FOLDER",
        type=Path,
        default=Path("polarface-demo"),
        help="where to write (default: polarface-demo)",
    )
    options.add(parser, "--format")
    parser.set_defaults(run=demo)


def demo(arguments: argparse.Namespace) -> int:
    probes, sheet = run_demo(arguments.out)
    rows = ({**asdict(probe.result), "right": probe.right} for probe in probes)
    write_rows(rows, ("path", "status", "name", "score", "right"), arguments.format)
    right = sum(probe.right for probe in probes)
    say(f"{right} of {len(probes)} synthetic photos got the right answer. See them in {sheet}")
    return 0 if right == len(probes) else 1
