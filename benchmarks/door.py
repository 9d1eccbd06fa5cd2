"""The server with four 1080p cameras: how soon it announces, and what it costs. Linux only.

python benchmarks/door.py [idle] [arrivals] [--minutes N] [--cameras N]

It needs mediamtx and mosquitto, which share the server's cores.
"""

import argparse
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from functools import cache, partial
from itertools import count, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
from harness import print_table
from servers import Subscriber, eventually, mediamtx, mosquitto
from serving import served
from sets import DATA, WORK

from polarface import Recognizer

FPS, SIZE = 15, (1920, 1080)
TURN = 8
"""Seconds. In each turn one camera has a visitor, for the first half of it."""
VISITS = "a/again", "b/bird", "c/book", "d/eat", "e/hungry", "b/milk"
ENROLLED = {"a": "help", "c": "learn", "d": "night"}
ENCODING = {"preset": "veryfast", "tune": "zerolatency", "g": str(2 * FPS), "b": "4M"}


def clip(name: str) -> list[np.ndarray]:
    """Return a clip of `videos` at 15 frames a second."""
    with av.open(DATA / f"videos/{name}.mkv") as video:
        return [each.to_ndarray(format="rgb24") for each in islice(video.decode(0), 0, None, 2)]


def pictures(visitor: str | None) -> Iterator[np.ndarray]:
    """Yield a turn's frames: a textured wall with a sensor's noise, a clock, and any visitor."""
    rng, (width, height) = np.random.default_rng(0), SIZE
    wall = cv2.resize(
        rng.integers(60, 180, (54, 96, 3), np.uint8), SIZE, None, 0, 0, cv2.INTER_CUBIC
    )
    noise = rng.integers(0, 8, (8, height, width, 3), np.uint8)
    frames = clip(visitor) if visitor else []
    frames += frames[::-1] + frames
    for number in range(TURN * FPS):
        picture = wall.copy()
        if frames and number < TURN * FPS / 2:
            picture[360:, 480:1440] = cv2.resize(frames[number], (960, 720))
        picture = cv2.add(picture, noise[rng.integers(len(noise))])
        clock = f"2026-05-01 08:30:{number // FPS:02}"
        yield cv2.putText(picture, clock, (40, 70), cv2.FONT_HERSHEY_SIMPLEX, 1.5, [255] * 3, 3)


@cache
def turn(visitor: str | None) -> Path:
    path = WORK / f"door-{(visitor or 'nobody').replace('/', '-')}.h264"
    if not path.exists():
        with av.open(path.with_suffix(".part"), "w", "h264") as video:
            stream = video.add_stream("h264", FPS, ENCODING, width=SIZE[0], height=SIZE[1])
            for picture in pictures(visitor):
                video.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
            video.mux(stream.encode())
        path.with_suffix(".part").replace(path)
    return path


class Camera(threading.Thread):
    """Sends encoded turns in real time. `shown` has when each visitor's first frame was due."""

    def __init__(self, url: str, start: float, is_turn: Callable[[int], bool]) -> None:
        super().__init__(daemon=True)
        self._url, self._start, self._is_turn = url, start, is_turn
        self.shown: list[tuple[float, str]] = []

    def run(self) -> None:
        options, sent = {"rtsp_transport": "tcp"}, count()
        with suppress(av.FFmpegError), av.open(self._url, "w", "rtsp", None, options) as out:
            stream = None
            for number in count():
                visitor = (
                    VISITS[(number + number // 12) % len(VISITS)] if self._is_turn(number) else None
                )
                if visitor:
                    self.shown.append((self._start + number * TURN, visitor[0]))
                with av.open(turn(visitor)) as video:
                    stream = stream or out.add_stream_from_template(video.streams.video[0])
                    for packet in (each for each in video.demux() if each.size):
                        packet.stream, packet.time_base = stream, Fraction(1, FPS)
                        packet.pts = packet.dts = frame = next(sent)
                        time.sleep(max(self._start + frame / FPS - time.monotonic(), 0))
                        out.mux(packet)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int, field: str = "VmRSS") -> int:
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return round(int(status[field].split()[0]) * 1024 / 1e6)


class Door:
    """The server, its cameras and its broker, with three of the five visitors enrolled."""

    def __init__(self, stack: ExitStack, cameras: int) -> None:
        for visitor in None, *VISITS:
            turn(visitor)
        folder = Path(stack.enter_context(TemporaryDirectory(dir=WORK)))
        with Recognizer(folder / "g") as recognizer:
            for name, stem in ENROLLED.items():
                recognizer.enroll(clip(f"{name}/{stem}")[0], name)
        relay, broker = (stack.enter_context(each(folder)) for each in (mediamtx, mosquitto))
        self.urls = [f"{relay.url}/{number}" for number in range(cameras)]
        self.visiting, start = threading.Event(), time.monotonic()

        def is_turn(camera: int, number: int) -> bool:
            return self.visiting.is_set() and number % cameras == camera

        self.cameras = [Camera(url, start, partial(is_turn, n)) for n, url in enumerate(self.urls)]
        for camera in self.cameras:
            camera.start()
        lines = [f'cameras.{number} = "{url}"' for number, url in enumerate(self.urls)]
        (folder / "toml").write_text("\n".join([*lines, f'mqtt.url = "{broker.url}"']))
        self.house = stack.enter_context(Subscriber(broker))
        _, self.pid = stack.enter_context(served(folder / "g", "--config", folder / "toml"))
        eventually(lambda: list(self.house.last.values()).count(b"up") == cameras)


@contextmanager
def decoding(url: str) -> Iterator[int]:
    """Provide a process that only receives and decodes a stream, with the server's own FFmpeg."""
    video = "av.open(sys.argv[1], options={'rtsp_transport': 'tcp'})"
    loop = f"import av, sys\nfor _ in {video}.decode(video=0): pass"
    with subprocess.Popen([sys.executable, "-c", loop, url]) as decoder:
        try:
            yield decoder.pid
        finally:
            decoder.kill()


def idle(door: Door, seconds: float = 60) -> Iterator[list[object]]:
    """Both run at the same time, so that a busy moment slows them alike."""
    with decoding(door.urls[0]) as decoder:
        time.sleep(5)
        before = np.array([cpu_seconds(decoder), cpu_seconds(door.pid)])
        time.sleep(seconds)
        alone, watched = ([cpu_seconds(decoder), cpu_seconds(door.pid)] - before) / [
            1,
            len(door.urls),
        ]
    yield [f"{alone / seconds:.1%}", f"{watched / seconds:.1%}", f"{watched / alone:.2f}×"]


def arrivals(door: Door, minutes: float) -> None:
    """A delay runs from when the visitor's first frame is sent to when the broker delivers."""
    door.visiting.set()
    start, cpu, memory = time.monotonic(), cpu_seconds(door.pid), []
    for _ in range(6):
        time.sleep(10 * minutes)
        memory.append(megabytes(door.pid))
    cores = (cpu_seconds(door.pid) - cpu) / (time.monotonic() - start)
    door.visiting.clear()
    time.sleep(TURN)

    heard = [
        (x.time, json.loads(x.payload)) for x in door.house.heard if x.topic.endswith("arrival")
    ]
    delays, visits = {True: [], False: []}, {True: 0, False: 0}
    for number, camera in enumerate(door.cameras):
        for shown, person in camera.shown:
            told = [x for x in heard if x[1]["camera"] == str(number) and 0 < x[0] - shown < TURN]
            visits[is_enrolled := person in ENROLLED] += 1
            if [message["name"] for _, message in told] == [person if is_enrolled else None]:
                delays[is_enrolled].append(told[0][0] - shown)
    rows = (
        [
            who,
            visits[key],
            len(each),
            sum(x < 1 for x in each),
            f"{median(each):.2f} s",
            f"{max(each):.2f} s",
        ]
        for who, key, each in [("Enrolled", True, delays[True]), ("Stranger", False, delays[False])]
    )
    print_table(
        ("Visitor", "Visits", "Announced once, rightly", "Within 1 s", "Median", "Slowest"), rows
    )
    row = f"{cores:.2f}", ", ".join(map(str, memory)), megabytes(door.pid, "VmHWM"), len(heard)
    print_table(("Cores busy", f"MB, every {minutes / 6:g} minutes", "Peak MB", "Arrivals"), [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["idle", "arrivals"])
    parser.add_argument("--minutes", type=float, default=6, help="of arrivals")
    parser.add_argument("--cameras", type=int, default=4)
    arguments = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    with ExitStack() as stack:
        door = Door(stack, arguments.cameras)
        if "idle" in arguments.parts:
            print_table(("Decoding alone, of a core", "An idle camera", "Ratio"), idle(door))
        if "arrivals" in arguments.parts:
            arrivals(door, arguments.minutes)


if __name__ == "__main__":
    main()
