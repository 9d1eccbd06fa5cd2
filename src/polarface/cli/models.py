"""``polarface models``."""

import argparse

from polarface import models
from polarface.cli import options
from polarface.cli.output import printable

_MODELS = """\
Fetch the two pretrained models (11 MB), check them, and print their paths.

Other commands try briefly on first use. This one waits for a slow link, retries
and resumes. For a machine with no network, fetch them into a folder, copy it
there, and set POLARFACE_MODELS to the copy."""


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands, "models", "fetch the models, or say where they are", _MODELS, "--to models/"
    )
    parser.add_argument("--to", metavar="FOLDER", help="put them here, and not in the cache")
    parser.set_defaults(run=fetch)


def fetch(arguments: argparse.Namespace) -> int:
    for path in models.fetch(arguments.to):
        print(printable(str(path)))
    return 0
