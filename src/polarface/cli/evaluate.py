"""``polarface evaluate``."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
lazy from pkgutil import resolve_name

from polarface.cli import options
from polarface.cli.output import Row, counted, progress, say, write_rows
from polarface.errors import UsageError
lazy from polarface.drawing.saving import check_destination
lazy from polarface.evaluation.figures import Figures, as_numbers, as_text
lazy from polarface.evaluation.protocol import evaluate
lazy from polarface.evaluation.results import Evaluation

_DESCRIPTION = """\
Measure how well the methods do on your own labelled photos.

PHOTOS is a folder as enroll takes it, or a CSV with the columns path and name.
Some photos are enrolled, in memory, and the rest are searched for: once with
their person in the gallery, and once as a stranger. A photo in which no face is
found counts as a miss. The last column is the --false-accept that would name at
most 1% of your strangers. Exits with 1 if any file was unreadable."""

_SETTINGS = (
    *("probes", "split", "folds", "seed", "by"),
    *("cropped", "min_face", "false_accept", "workers", "scheduler"),
)


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "evaluate",
        "measure accuracy on your own photos",
        _DESCRIPTION,
        "photos/ --html report.html",
        "badges/ --probes door/",
        "labels.csv --folds 5 --method fused polar-nlda --by camera",
        "photos/ --folds 5 --method pca my_module:pipeline",
    )
    add = parser.add_argument
    add("photos", metavar="PHOTOS", help="a folder with a subfolder a person, or a labels CSV")
    add("--probes", metavar="PATH", help="enrol all of PHOTOS, and search for this folder or CSV")
    add(
        "--split",
        metavar="S",
        help="one-photo (the default: each person's first is enrolled), k-fold, leave-one-out, "
        "or given (the default with --probes or a CSV column named split)",
    )
    add("--folds", metavar="K", type=int, help="split k-fold, into this many (default: 5)")
    add("--seed", metavar="N", type=int, help="shuffles the photos into folds (default: 0)")
    add(
        "--method",
        dest="methods",
        metavar="M",
        nargs="+",
        action="extend",
        help="any of fused and elastic (by default, both), local-correlation, polar-lda, "
        "polar-nlda, pca, modular-pca, and MODULE:NAME for a Matcher or scikit-learn classifier",
    )
    add(
        "--by",
        metavar="COLUMN",
        nargs="+",
        action="extend",
        help="break the figures down by columns of the CSV, or by name",
    )
    add("--json", metavar="FILE", help="write every figure, curve and search to this .json file")
    add("--html", metavar="FILE", help="write a report with curves and the worst mistakes")
    options.add(parser, "--cropped", "--min-face", "--false-accept", "--workers", "--scheduler")
    options.add(parser, "--format")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    # This sets up BLAS and Dask's logging as for every other command, so it precedes the imports.
    with options.open_recognizer(arguments):
        for path, suffixes in (arguments.json, (".json",)), (arguments.html, (".html", ".htm")):
            if path is not None:
                check_destination(path, suffixes)
        settings = options.given(arguments, *_SETTINGS)
        if arguments.methods:
            settings["methods"] = {name: _imported(name) for name in arguments.methods}
        evaluation = evaluate(arguments.photos, progress=progress, **settings)

    _say_summary(evaluation, arguments.format)
    try:
        if arguments.json:
            evaluation.save_json(arguments.json)
        if arguments.html:
            evaluation.save_html(arguments.html)
    finally:  # neither a full disk nor a closed pipe should lose both forms of a long run
        rows = list(_rows(evaluation, arguments.format))
        write_rows(rows, list(rows[0]), arguments.format)
    return 1 if any(each.status == "unreadable" for each in evaluation.failures) else 0


def _imported(method: str) -> object:
    """Return the object that MODULE:NAME stands for. Any other text is a built-in method's name."""
    if ":" not in method:
        return method
    sys.path.append(str(Path.cwd()))
    try:
        found = resolve_name(method)
        return found() if isinstance(found, type) else found
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise UsageError(
            f"{method}: {error}. Name an object in a module that is installed or in this folder."
        ) from error


def _say_summary(evaluation: Evaluation, form: str) -> None:
    for failure in evaluation.failures:
        if failure.status == "unreadable":
            say(failure.message)
    if copies := evaluation.copies:
        left_out = counted(len(copies), "exact copy", "exact copies")
        say(f"Left out {left_out}, such as {copies[0][0]} (of {copies[0][1]}).")
    refused: dict[tuple[str, str], list[str]] = defaultdict(list)
    for failure in evaluation.failures:
        if failure.to_enrol and failure.status != "unreadable":
            refused[failure.status, ", ".join(failure.methods)].append(failure.path)
    for (status, methods), paths in refused.items():
        unenrolled = counted(len(paths), "photo")
        say(f"Could not enrol {unenrolled} ({status}, under {methods}), such as {paths[0]}.")
    people = counted(evaluation.people, "person", "people")
    photos = counted(len(evaluation.photos), "photo")
    unit = " Shares are in per cent." if form == "table" else ""
    say(f"{photos} of {people}, split {evaluation.split}.{unit}")


def _rows(evaluation: Evaluation, form: str) -> Iterator[Row]:
    groups: list[tuple[Row, dict[str, Figures]]] = [
        ({"by": None, "group": None} if evaluation.by else {}, evaluation.figures),
        *(
            ({"by": column, "group": value}, by_method)
            for column in evaluation.by
            for value, by_method in evaluation.breakdown(column).items()
        ),
    ]
    for group, by_method in groups:
        for method, figures in by_method.items():
            cells = as_text(figures) if form == "table" else as_numbers(figures)
            yield {**group, "method": method, **cells}
