"""Arguments that several commands share."""

import argparse
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
lazy import logging

lazy from polarface.recognizer import Recognizer

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]

_SHARED: dict[str, dict[str, Any]] = {
    "gallery": {"metavar": "GALLERY", "help": "the gallery's file"},
    "paths": {
        "metavar": "PATH",
        "nargs": "+",
        "help": "a photo, a folder of them, or - for standard input",
    },
    "--cropped": {"action": "store_true", "help": "each picture is the face, so detect nothing"},
    "--false-accept": {
        "metavar": "RATE",
        "type": float,
        "help": "the share of strangers' photos that may be given a name; a single comparison is "
        "held to a tenth of it (default: 0.01)",
    },
    "--min-face": {
        "metavar": "PIXELS",
        "type": float,
        "help": "seek faces with this many pixels between the eyes, or more (default: 15 in a "
        "1080p frame, 30 at 12 megapixels)",
    },
    "--method": {
        "metavar": "M",
        "help": "how to compare faces: fused (the default), elastic (needs no download), one of "
        "the papers' methods, or a file that calibrate wrote",
    },
    "--workers": {"metavar": "N", "type": int, "help": "photos at once (default: one a core)"},
    "--scheduler": {
        "metavar": "ADDRESS",
        "help": "spread the photos over this Dask cluster; tls:// unless it is on loopback",
    },
    "--format": {
        "choices": ("table", "json", "csv"),
        "default": "table",
        "help": "json is JSON Lines, one object a line (default: table)",
    },
}


def add_command(
    commands: Commands, name: str, summary: str, description: str, *examples: str
) -> argparse.ArgumentParser:
    """Add a command whose help keeps the description's lines and ends with the examples."""
    return commands.add_parser(
        name,
        help=summary,
        description=description,
        epilog="\n  ".join(["examples:", *(f"polarface {name} {each}" for each in examples)]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def add(parser: argparse.ArgumentParser, *names: str) -> None:
    """Add the shared arguments with these names."""
    for name in names:
        parser.add_argument(name, **_SHARED[name])


def given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Return those of the options that the user gave, which leaves the defaults to the library."""
    return {name: value for name in names if (value := vars(arguments).get(name)) is not None}


def keep_libraries_to_one_thread() -> None:
    """The photos share out the cores. A library's threads are slow to start, and then spin."""
    if "numpy" not in sys.modules:
        for name in "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM":
            os.environ.setdefault(name, "1")


@contextmanager
def open_recognizer(arguments: argparse.Namespace) -> Iterator[Recognizer]:
    keep_libraries_to_one_thread()
    chosen = given(arguments, "gallery", "method", "workers", "scheduler")
    with _dask_hushed() if "scheduler" in chosen else nullcontext(), Recognizer(**chosen) as opened:
        yield opened


@contextmanager
def _dask_hushed() -> Iterator[None]:
    """Dask logs tracebacks for failures that reach the user anyway, as one line."""
    logging.disable()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # a photo above 10 MB
            yield
    finally:
        logging.disable(logging.NOTSET)
