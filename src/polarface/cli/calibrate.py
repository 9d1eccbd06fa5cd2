"""``polarface calibrate``."""

import argparse

from polarface.cli import options
from polarface.cli.output import counted, printable, progress, say
lazy from polarface.calibrating.run import calibrate

_DESCRIPTION = """\
Put your own network in the place of SFace, and fit its thresholds.

The photos should be like those that it will meet: the false-accept rate holds
only for such people and such light. Give the file that this writes to --method
in any command. A gallery needs no enrolling again."""


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "calibrate",
        "make a method of your own network",
        _DESCRIPTION,
        "w600k_r50.onnx people/ arcface.method",
        "adaface.onnx people/ adaface.method --channels bgr",
    )
    parser.add_argument(
        "network", metavar="NETWORK", help="an ONNX file that takes 112 × 112 faces"
    )
    parser.add_argument(
        "photos", metavar="PHOTOS", help="a folder with a subfolder a person, or a labels CSV"
    )
    parser.add_argument("output", metavar="FILE", help="the new file to write")
    parser.add_argument(
        "--scaling",
        choices=("signed", "unit", "bytes"),
        help="the network's pixels: -1 to 1, 0 to 1, or 0 to 255 (default: whichever works best)",
    )
    parser.add_argument("--channels", choices=("rgb", "bgr"), help="their order (default: rgb)")
    options.add(parser, "--cropped", "--min-face", "--workers")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    options.keep_libraries_to_one_thread()
    chosen = options.given(arguments, "scaling", "channels", "cropped", "min_face", "workers")
    result = calibrate(
        arguments.network, arguments.photos, arguments.output, progress=progress, **chosen
    )
    for cause in result.skipped:
        say(cause)
    print(
        f"Calibrated on {counted(result.photos, 'photo')} of {result.people:,} people, with the "
        f"scaling {result.scaling}. {result.named:.0%} of their further photos were named.\n"
        f"Their {result.pairs:,} pairs support a false-accept rate of 1% for up to "
        f"{result.largest_gallery:,} enrolled people, and of {result.lowest_rate:.2%} for ten.\n"
        "Beyond that, thresholds are extrapolated. They hold only for people and light like "
        "these: children need children among the photos.\n"
        f"Use it with --method {printable(arguments.output)}"
    )
    return 0
