"""`serve` with 8 clients at once, beside `identify` on the same photos and cores. Linux only."""

import argparse
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import numpy as np
from harness import print_table
from sets import Sets

from polarface import Recognizer

CLIENTS = 8
COMMAND = [sys.executable, "-m", "polarface"]
KEY, BOUNDARY = secrets.token_hex(), secrets.token_hex()


@contextmanager
def served(gallery: Path, *options: str | Path) -> Iterator[tuple[str, int]]:
    """Provide a server's address and process id."""
    command = [*COMMAND, "serve", str(gallery), "--port", "0", *options]
    environment = os.environ | {"POLARFACE_API_KEY": KEY}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = next(line for line in server.stderr if "#sign-in=" in line)
            yield urlsplit(link.strip()).netloc, server.pid
        finally:
            server.terminate()


def recognize_all(address: str, photos: list[Path]) -> list[float]:
    """Return each request's seconds. The clients share the server's cores, so they are plain."""
    head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="photo"\r\n\r\n'
    headers = {"x-api-key": KEY, "content-type": f"multipart/form-data; boundary={BOUNDARY}"}

    def client(number: int) -> list[float]:
        seconds = []
        with closing(HTTPConnection(address)) as connection:
            for photo in photos[number::CLIENTS]:
                body = head.encode() + photo.read_bytes() + f"\r\n--{BOUNDARY}--\r\n".encode()
                start = time.perf_counter()
                connection.request("POST", "/api/v1/recognition/recognize", body, headers)
                answer = connection.getresponse().read()
                seconds.append(time.perf_counter() - start)
                if not answer.startswith((b'{"result"', b'{"code": 28')):
                    raise RuntimeError(f"{photo}: {answer!r}")
        return seconds

    with ThreadPoolExecutor(CLIENTS) as clients:
        return [each for seconds in clients.map(client, range(CLIENTS)) for each in seconds]


def resident_megabytes(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def rows(gallery: Path, photos: list[Path], rounds: int) -> Iterator[list[str]]:
    start = time.perf_counter()
    subprocess.run([*COMMAND, "identify", gallery, *photos], stdout=subprocess.DEVNULL, check=True)
    command_rate = len(photos) / (time.perf_counter() - start)
    yield ["`identify`, start-up included", f"{command_rate:.1f}", "100%", "", "", ""]
    with served(gallery) as (address, pid):
        for number in range(1, rounds + 1):
            start = time.perf_counter()
            seconds = recognize_all(address, photos)
            rate = len(photos) / (time.perf_counter() - start)
            p50, p99 = (f"{1000 * each:.0f} ms" for each in np.percentile(seconds, [50, 99]))
            share, memory = f"{rate / command_rate:.0%}", f"{resident_megabytes(pid):.0f} MB"
            yield [f"`serve`, round {number}", f"{rate:.1f}", share, p50, p99, memory]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="passes over the photos")
    parser.add_argument("--photos", type=int, help="use only this many")
    arguments = parser.parse_args()
    trial = Sets()["caltech"]
    photos = [shot.path for shot in trial.probes[: arguments.photos]]
    with TemporaryDirectory() as folder:
        gallery = Path(folder, "caltech.gallery")
        with Recognizer(gallery) as recognizer:
            for person, photo in trial.gallery:
                recognizer.enroll(photo, person)
        header = [f"{len(photos)} `caltech` photos", "Photos a second", "Share", "p50", "p99"]
        print_table([*header, "Memory after"], rows(gallery, photos, arguments.rounds))


if __name__ == "__main__":
    main()
