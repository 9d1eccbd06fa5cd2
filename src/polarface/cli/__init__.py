"""The ``polarface`` command: arguments and output only.

Each group of commands is a module with ``register(commands)``, which gives each of its parsers a
``run(arguments) -> exit status``. Heavy imports go inside ``run``, so that every command pays
only for its own.
"""

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
lazy from importlib.metadata import version

from polarface.cli import (
    archive,
    calibrate,
    demo,
    enroll,
    evaluate,
    explain,
    group,
    identify,
    models,
    people,
    reproduce,
    serve,
    watch,
)
from polarface.cli.output import say
from polarface.errors import Message, ModelsWarning, PolarfaceError
from polarface.models import reset_warning

_GROUPS = (
    demo,
    enroll,
    identify,
    watch,
    group,
    archive,
    people,
    serve,
    explain,
    evaluate,
    calibrate,
    models,
    reproduce,
)

COULD_NOT_RUN = 2
INTERRUPTED = 130  # as a shell reports SIGINT
PIPE_CLOSED = 141  # and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if argv is None:  # the process is ours: spare it from combing through what imports made
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _warnings_as_lines():
            status = arguments.run(arguments)
        sys.stdout.flush()
    except PolarfaceError as error:
        return _stop(error.args[0], COULD_NOT_RUN)
    except KeyboardInterrupt:
        return _stop("interrupted.", INTERRUPTED)
    except BrokenPipeError:
        return _stop("stopped, because the output was closed.", PIPE_CLOSED)
    except OSError as error:
        place = error.filename or "cannot write the output"
        return _stop(f"{place}: {error.strerror or error}.", COULD_NOT_RUN)
    return status or 0


@contextmanager
def _warnings_as_lines() -> Iterator[None]:
    """Show a warning as one line, without Python's file name and source line."""

    def show(message: Warning | str, *_: object, **__: object) -> None:
        say(f"polarface: {message}")

    with warnings.catch_warnings():
        # A photo is either read or reported; Pillow's remarks on its metadata are noise.
        warnings.filterwarnings("ignore", module=r"PIL\.")
        warnings.simplefilter("always", ModelsWarning)
        warnings.showwarning = show
        reset_warning()
        yield


class _PrintVersion(argparse.Action):
    """Like argparse's own action, but only --version pays for reading the package's metadata."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(parser.prog, version("polarface"))
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="polarface",
        description="Recognise faces under any light, on a CPU, from one photo a person.",
        epilog="Each command has its own --help, with an example.",
    )
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _GROUPS:
        module.register(commands)
    return parser


def _stop(message: str, status: int) -> int:
    with suppress(OSError):
        say(Message("polarface: {0}", message))
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again on its way out, and print a traceback
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status
