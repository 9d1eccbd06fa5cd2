"""``polarface watch``."""

import argparse
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

lazy from tqdm import tqdm

from polarface.cli import options
from polarface.cli.output import Row, notices_as_lines, printable, progress, say, write_rows
from polarface.errors import UsageError
lazy from polarface.drawing.annotated_video import AnnotatedVideo
lazy from polarface.drawing.new_files import check_folder, save_new
lazy from polarface.service.door.config import read_config
lazy from polarface.sources.video import is_address
lazy from polarface.video.visits import Visit, iso

_COLUMNS = (
    *("status", "name", "score", "start", "end"),
    *("started", "ended", "method", "threshold", "picture", "id", "camera", "box"),
)
_TABLE_COLUMNS = "start", "end", "status", "score", "name"

_DESCRIPTION = """\
Say who was in a video, and when.

Writes a line for each visit as it ends: match or unknown, with the start and
end in seconds. On a live source it adds the time of day, announces each
arrival on standard error at once, and runs until Ctrl-C."""


def register(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "watch",
        "say who was in a video or at a camera, and when",
        _DESCRIPTION,
        "staff.gallery door.mp4 --annotate named.mp4",
        "staff.gallery rtsp://camera.local/stream --unknowns strangers/ --format json",
        "staff.gallery front --config door.toml",
    )
    options.add(parser, "gallery")
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a video file, an animated GIF, a camera's number, or an RTSP or MJPEG address",
    )
    parser.add_argument(
        "--config", metavar="FILE", help="the server's TOML file: SOURCE is then a camera's name"
    )
    parser.add_argument(
        "--annotate",
        metavar="FILE",
        help="write the video with boxes and names: .mp4, .mov, .mkv, .webm or .gif; if FILE "
        "exists, that is an error, except that a live source gets a numbered name",
    )
    parser.add_argument("--overwrite", action="store_true", help="let --annotate replace FILE")
    parser.add_argument(
        "--unknowns", metavar="FOLDER", help="keep each unknown visit's best face, ready to enrol"
    )
    parser.add_argument(
        "--certificate",
        metavar="PEM",
        help="trust this certificate alone, for an rtsps:// or https:// camera that made its own",
    )
    options.add(parser, "--false-accept", "--min-face", "--method", "--workers", "--format")
    parser.set_defaults(run=watch)


def watch(arguments: argparse.Namespace) -> int:
    with options.open_recognizer(arguments) as recognizer, ExitStack() as stack:
        source, unknowns = arguments.source, arguments.unknowns
        if is_address(arguments.gallery):  # an error about the gallery would show its password
            raise UsageError("GALLERY is an address. Name the gallery first, and then the source.")
        if unknowns is not None:
            check_folder(unknowns)
        chosen = options.given(arguments, "min_face", "false_accept", "certificate")
        if arguments.config is not None:
            camera = _camera(arguments.config, source)
            source, chosen = camera.pop("url"), camera | chosen
        is_file = arguments.config is None and not is_address(source) and Path(source).is_file()
        if arguments.annotate is not None:
            inputs = [source, arguments.gallery] if is_file else [arguments.gallery]
            annotation = AnnotatedVideo(
                arguments.annotate, inputs, endless=not is_file, overwrite=arguments.overwrite
            )
            chosen["on_frame"] = stack.enter_context(annotation).write
        if is_file:
            chosen["progress"] = partial(progress, unit="frame")
        stack.enter_context(notices_as_lines())
        stop = threading.Event()
        visits = recognizer.watch(
            source, on_arrival=_announce, on_stranger=_announce, stop=stop, **chosen
        )
        with closing(visits), _stopping_gently(stop):
            rows = (_row(visit, unknowns) for visit in visits)
            if arguments.format == "table":
                _write_table(rows)
            else:
                write_rows(rows, _COLUMNS, arguments.format)
    if stop.is_set():
        raise KeyboardInterrupt
    return 0


def _camera(config: str, name: str) -> dict[str, Any]:
    """Return a camera's `url`, and its arguments for `Recognizer.watch`."""
    cameras = read_config(config).cameras
    if name not in cameras:  # which is not shown: it may be an address
        names = ", ".join(cameras) or "none"
        raise UsageError(f"{config}: SOURCE must name one of its cameras. It has: {names}.")
    return {**asdict(cameras[name]), "camera": name}


def _announce(visit: Visit) -> None:
    if visit.ended:
        news = "A stranger has come." if visit.name is None else f"{visit.name} is here."
        say(f"{visit.ended:%H:%M:%S} {news}")


def _row(visit: Visit, unknowns: str | None) -> Row:
    clocks = {"started": iso(visit.started), "ended": iso(visit.ended)}
    row = {**asdict(visit), **clocks, "picture": None}
    if unknowns is not None and visit.name is None:
        when = f"{visit.started:%Y%m%d-%H%M%S}" if visit.started else f"{visit.start:05.0f}s"
        row["picture"] = str(save_new(Path(unknowns), f"unknown-{when}", visit.picture))
    return row


def _write_table(rows: Iterable[Row]) -> None:
    """Write each row at once, so the columns have fixed widths and the name comes last."""
    for number, row in enumerate(rows):
        if row["started"]:
            times = [row[column][:19].replace("T", " ") for column in ("started", "ended")]
        else:
            times = [f"{row[column]:8.2f}" for column in ("start", "end")]
        score = "-" if row["score"] is None else f"{row['score']:.2f}"
        line = *times, row["status"], score, printable(row["name"] or "-")
        for start, end, status, score, name in [_TABLE_COLUMNS] * (number == 0) + [line]:
            width = len(times[0])
            tqdm.write(f"{start:>{width}}  {end:>{width}}  {status:7}  {score:>6}  {name}")
        sys.stdout.flush()


@contextmanager
def _stopping_gently(stop: threading.Event) -> Iterator[None]:
    """End the video between two frames on a signal. A second Ctrl-C or SIGTERM acts as usual."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # by nohup
        numbers.append(signal.SIGHUP)
    previous: dict[int, Any] = {}

    def restore(*numbers: int) -> None:
        for number in numbers:
            signal.signal(number, previous[number])

    def ask_to_stop(*_: object) -> None:
        stop.set()
        restore(signal.SIGINT, signal.SIGTERM)  # a terminal that closes may send SIGHUP twice

    if threading.current_thread() is threading.main_thread():
        previous = {each: signal.signal(each, ask_to_stop) for each in numbers}
    try:
        yield
    finally:
        restore(*previous)
