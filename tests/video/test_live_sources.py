import json
import shutil
import signal
import subprocess
import sys
import threading
import time
import traceback
from base64 import b64encode
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue

import av
import cv2
import numpy as np
import pytest
from cameras import View, publishing
from servers import eventually, mediamtx

from polarface import GalleryError, Recognizer, VideoError
from polarface.cli import main

PATIENCE = 60  # seconds, after which a test that hangs fails


@pytest.fixture
def mjpeg(scene):
    """The address of a camera on loopback that shows Ann, with the password "secret"."""
    jpeg = cv2.imencode(".jpg", scene((1, 100)))[1].tobytes()
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != "Basic " + b64encode(b"door:secret").decode():
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="door"')
                self.end_headers()
                return
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                while True:
                    self.wfile.write(part % (len(jpeg), jpeg))
                    time.sleep(0.05)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://door:secret@127.0.0.1:{server.server_port}/video"
        server.shutdown()


def first_visit(recognizer, source):
    stop = threading.Event()
    timer = threading.Timer(PATIENCE, stop.set)
    timer.start()
    try:
        (visit,) = recognizer.watch(source, stop=stop, on_arrival=lambda _: stop.set())
    finally:
        timer.cancel()
    return visit


def test_an_mjpeg_stream_gives_the_time_of_day(door, mjpeg):
    before = datetime.now().astimezone()
    visit = first_visit(door, mjpeg)
    assert visit.name == "ann"
    assert before < visit.started < visit.ended < datetime.now().astimezone()


def test_a_refused_password_is_in_no_error(door, staff, mjpeg, capfd):
    address = mjpeg.replace("secret", "hunter2")
    with pytest.raises(VideoError, match="401") as caught:
        door.watch(address)
    assert caught.value.__context__ is None
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
    for arguments in (staff, address), (address, staff), (staff, address[len("http://") :]):
        assert main(["watch", *map(str, arguments), "--method=elastic"]) == 2
        assert "hunter2" not in "".join(capfd.readouterr())


@pytest.fixture
def camera(monkeypatch, scene):
    """Camera 3 shows Bob, with the frame's number in its first pixel."""

    class Camera:
        pause, number = 0.01, 0

        def isOpened(self):
            return True

        def read(self):
            time.sleep(self.pause)
            self.number += 1
            frame = np.dstack([scene((2, 100))] * 3)
            frame[0, 0] = list(self.number.to_bytes(3))  # in BGR
            return True, frame

        def release(self):
            pass

    cameras = {3: Camera()}
    monkeypatch.setattr(cv2, "VideoCapture", cameras.get)
    return cameras[3]


def test_a_slow_reader_of_a_camera_gets_the_newest_frame(door, camera):
    numbers, stop = [], threading.Event()

    def slowly(_, pixels, __):
        numbers.append(int.from_bytes(pixels[0, 0].tobytes(), "little"))
        while camera.number < numbers[-1] + 30:
            time.sleep(0.01)
        if len(numbers) == 3:
            stop.set()

    assert [visit.name for visit in door.watch("3", on_frame=slowly, stop=stop)] == ["bob"]
    assert min(np.diff(numbers)) >= 29


def test_a_slow_cameras_frames_are_searched_between_its_silences(door, camera):
    camera.pause = 0.3
    assert first_visit(door, 3).name == "bob"


@contextmanager
def rtsp_camera(server, picture):
    """Run mediamtx, and yield its address once it has this picture."""

    def is_published():
        with suppress(av.FFmpegError), av.open(address, options={"rtsp_transport": "tcp"}):
            return True

    with server, publishing(f"{server.url}/door", View(picture).shots) as address:
        eventually(is_published)
        yield address


def lines_of(pipe):
    lines = Queue()
    threading.Thread(target=lambda: [lines.put(line) for line in pipe], daemon=True).start()
    return lambda: lines.get(timeout=PATIENCE)


@contextmanager
def watching(gallery, *arguments, launcher=()):
    """Run the command, and yield its process once it has named Ann."""
    command = [*launcher, sys.executable, "-m", "polarface", "watch", gallery, *arguments]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    hears_hangups = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)  # if tests run by nohup
    with subprocess.Popen(
        [*command, "--method=elastic", "--format=json"],
        text=True,
        preexec_fn=hears_hangups,
        **pipes,
    ) as watch:
        try:
            err = lines_of(watch.stderr)
            while not err().endswith(" ann is here.\n"):
                pass
            yield watch
        finally:
            watch.kill()


def test_a_hangup_writes_the_open_visits_and_a_restart_keeps_the_recording(staff, mjpeg, tmp_path):
    recordings = []
    for _ in range(2):
        with watching(staff, mjpeg, "--annotate", tmp_path / "door.mp4") as watch:
            for _ in range(2):  # from the terminal, and from the shell
                watch.send_signal(signal.SIGHUP)
            assert json.loads(watch.stdout.read())["name"] == "ann"
        recordings.append((tmp_path / "door.mp4").read_bytes())
    assert recordings[0] == recordings[1] != b""
    assert (tmp_path / "door-2.mp4").exists()


def test_a_watch_under_nohup_outlasts_a_hangup(staff, mjpeg):
    with watching(staff, mjpeg, launcher=["nohup"]) as watch:
        watch.send_signal(signal.SIGHUP)
        with pytest.raises(subprocess.TimeoutExpired):
            watch.wait(2)


def test_a_killed_watch_leaves_a_recording_that_plays(staff, mjpeg, tmp_path):
    path = tmp_path / "door.mp4"
    with watching(staff, mjpeg, "--annotate", path):
        deadline = time.monotonic() + PATIENCE
        while not path.exists() or path.read_bytes().count(b"moof") < 2:
            assert time.monotonic() < deadline
            time.sleep(0.1)
    with av.open(path) as video:
        assert len(list(video.decode(video=0))) >= 2


@pytest.mark.parametrize("meanwhile", ["missing", "empty", "half"])
def test_a_live_watch_outlasts_a_swap_of_its_gallery(door, staff, scene, tmp_path, meanwhile):
    with Recognizer(shutil.copy(staff, tmp_path / "new.gallery"), method="elastic") as other:
        other.rename("ann", "anna")
    content = (tmp_path / "new.gallery").read_bytes()

    def frames():
        yield from [scene((1, 100))] * 3
        staff.write_bytes(content[: len(content) // 2 * (meanwhile == "half")])
        if meanwhile == "missing":
            staff.unlink()
        threading.Timer(0.5, staff.write_bytes, [content]).start()
        yield from [scene((1, 100))] * 3

    assert [(each.name, each.end) for each in door.watch(frames(), fps=5)] == [("anna", 1)]


def test_a_gallery_that_stays_away_ends_the_watch(door, staff, camera, monkeypatch):
    monkeypatch.setattr("polarface.video.watching._GALLERY_PATIENCE", 0.3)
    visits = door.watch(3, on_arrival=lambda _: staff.unlink())
    assert next(visits).name == "bob"
    with pytest.raises(GalleryError, match="no such gallery"):
        next(visits)


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="the RTSP server mediamtx is not on PATH")
def test_an_rtsp_stream_is_watched_through_its_servers_restart(staff, scene, tmp_path):
    server = mediamtx(tmp_path)
    port = server.port
    command = [sys.executable, "-m", "polarface", "watch", staff, "--method=elastic"]
    command += ["--format=json", "--annotate", tmp_path / "door.mp4"]
    with ExitStack() as stack:
        with rtsp_camera(server, scene((1, 100))) as address:
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            watch = stack.enter_context(subprocess.Popen([*command, address], text=True, **pipes))
            stack.callback(watch.kill)
            out, err = lines_of(watch.stdout), lines_of(watch.stderr)
            assert err().endswith(" ann is here.\n")
        assert err() == f"polarface: rtsp://127.0.0.1:{port}: the video broke off. Reconnecting.\n"
        ann = json.loads(out())  # while the server is down
        with rtsp_camera(server, scene((2, 100))):
            assert err().endswith(": the video is back.\n")
            assert err().endswith(" bob is here.\n")
            watch.send_signal(signal.SIGINT)
            bob = json.loads(out())
            assert watch.wait(PATIENCE) == 130
    assert (ann["name"], bob["name"]) == ("ann", "bob")
    assert ann["end"] < bob["start"]
    assert datetime.fromisoformat(ann["ended"]) < datetime.fromisoformat(bob["started"])
    with av.open(tmp_path / "door.mp4") as video:
        assert list(video.decode(video=0))[-1].time >= bob["start"] - ann["start"]
