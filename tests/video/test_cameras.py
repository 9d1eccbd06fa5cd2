"""Streams as cameras and recorders send them."""

import shutil
import ssl
import subprocess
import time
from contextlib import closing
from datetime import datetime
from itertools import chain, islice, repeat

import numpy as np
import pytest
from cameras import REORDERED, http, paced, read_request, rtsp, serving

from polarface import UsageError, VideoError
from polarface.cli import main
from polarface.sources import connection, live, streams
from polarface.sources.video import open_video

PATIENCE = 60  # seconds, after which a test that hangs fails
DARK, BRIGHT = (np.full((240, 480), level, np.uint8) for level in (20, 230))


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(live, "_RETRY_EVERY", 0.05)


def always_bright():
    return paced(repeat(BRIGHT))


def connections(*pictures):
    """Return shots that give each connection the next of these."""
    return iter(pictures).__next__


def until_bright(address, **options):
    """Return the frames that hold a picture, up to the first bright one."""
    video, frames = open_video(address, **options), []
    assert video.live
    with closing(video.frames):
        for frame in video.frames:
            assert frame.time < PATIENCE
            if frame.pixels:
                frames.append(frame)
                if frame.pixels().mean() > 128:
                    return frames
    raise AssertionError("the video ended")


@pytest.mark.parametrize(
    ("scheme", "camera", "options"),
    [
        ("rtsp", rtsp, ["npt=0-0"]),
        ("rtsp", rtsp, ["npt=0.000-"]),
        ("http", http, ["flv"]),
        ("http", http, ["flv", "Content-Length: 2147483647\r\n"]),
        ("http", http, ["mp4"]),
        ("http", http, ["mpegts"]),
    ],
)
def test_a_stream_without_an_end_is_live_and_outlasts_a_disconnect(scheme, camera, options):
    shots = connections(paced([DARK] * 10), always_bright())
    before = datetime.now().astimezone()
    with serving(camera(shots, *options)) as host:
        frames = until_bright(f"{scheme}://{host}/door")
    assert before < frames[0].clock < frames[-1].clock


@pytest.mark.parametrize(
    ("name", "options", "is_sized"),
    [
        ("a.mp4", {"movflags": "faststart"}, False),
        ("a.mkv", {}, False),
        ("a.flv", {}, False),
        ("a.mp4", {"movflags": "empty_moov+frag_every_frame"}, True),
        ("a.ts", {}, True),
    ],
)
def test_a_recording_on_a_server_is_read_once_and_whole(film, name, options, is_sized):
    content = film(name, [DARK] * 8, codec="h264", **options).read_bytes()
    sized = b"Content-Length: %d\r\n\r\n%b"
    chunked = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n"

    def talk(reader, send):
        read_request(reader)
        send(b"HTTP/1.1 200 OK\r\n" + (sized if is_sized else chunked) % (len(content), content))

    with serving(talk) as host:
        times = [frame.time for frame in islice(open_video(f"http://{host}/a").frames, 20)]
    assert times == pytest.approx(np.arange(8) / 5)


def test_a_recording_over_rtsp_is_not_live():
    with serving(rtsp(lambda: [DARK] * 10, "npt=0-1")) as host:
        video = open_video(f"rtsp://{host}/clip")
        assert not video.live
        assert len(list(video.frames)) == 10


def stall(seconds, starts):
    starts.append(datetime.now().astimezone())
    time.sleep(seconds)
    yield from ()


@pytest.mark.parametrize("outcome", ["times out", "hangs up", "catches up", "goes on late"])
def test_no_frame_from_before_a_stall_gets_a_time_after_it(monkeypatch, outcome):
    starts, seconds = [], 2.5
    if outcome == "times out":
        for module in connection, streams:
            monkeypatch.setattr(module, "LONGEST_SILENCE", seconds)
    after = {
        "times out": stall(PATIENCE, []),
        "hangs up": [],
        "catches up": chain([DARK], [BRIGHT] * 15, always_bright()),
        "goes on late": always_bright(),
    }
    first = chain(paced([DARK] * 12), stall(seconds, starts), after[outcome])
    with serving(rtsp(connections(first, always_bright()), encoding=REORDERED)) as host:
        *dark, _ = until_bright(f"rtsp://{host}/door")
    assert (dark[-1].clock - starts[0]).total_seconds() < 0.9 * seconds


@pytest.fixture
def certified(tmp_path):
    """Make a certificate as a camera does. Return its file, and a server's context for it."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")

    def make(file, subject="/CN=192.168.1.64", days=30):
        pem, key, request = (tmp_path / f"{file}.{end}" for end in ("pem", "key", "csr"))
        new = ["req", "-new", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        new += ["-subj", subject, "-keyout", key, "-out", request]
        sign = ["x509", "-req", "-in", request, "-key", key, "-days", str(days), "-out", pem]
        for arguments in new, sign:
            subprocess.run(["openssl", *arguments], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pem, key)
        return pem, context

    return make


ENCRYPTED = pytest.mark.parametrize(("scheme", "camera"), [("rtsps", rtsp), ("https", http)])


@ENCRYPTED
@pytest.mark.parametrize(("subject", "days"), [("/CN=192.168.1.64", 30), ("/O=Maker", -1)])
def test_a_cameras_own_certificate_is_trusted_whatever_its_name_and_dates(
    certified, scheme, camera, subject, days
):
    pem, tls = certified("door", subject, days)
    with serving(camera(connections(paced([DARK] * 10), always_bright())), tls) as host:
        assert len(until_bright(f"{scheme}://{host}/door", certificate=pem)) > 1


@pytest.mark.parametrize("scheme", ["rtsps", "https"])
def test_a_camera_with_another_certificate_is_sent_nothing(certified, scheme):
    (_, tls), (same_name, _), requests = certified("door"), certified("other"), []
    with serving(lambda reader, _: requests.append(read_request(reader)), tls) as host:
        for certificate, cause in (None, "is not trusted"), (same_name, "another certificate"):
            with pytest.raises(VideoError, match=f"{host}: .*{cause}") as caught:
                open_video(f"{scheme}://door:secret@{host}/door", certificate=certificate)
            assert "password" not in str(caught.value)
    assert not any(requests)


def test_the_command_says_how_to_trust_a_camera_and_then_does(certified, staff, capsys):
    def refuse(reader, send):
        read_request(reader)
        send(b"HTTP/1.1 404 Not Found\r\n\r\n")

    pem, tls = certified("door")
    with serving(refuse, tls) as host:
        for option, words in ([], "as --certificate"), ([f"--certificate={pem}"], "404"):
            assert main(["watch", str(staff), f"https://{host}/", "--method=elastic", *option]) == 2
            assert words in capsys.readouterr().err


def test_a_certificate_that_cannot_be_used_is_refused_with_the_cause(certified, tmp_path):
    pem, _ = certified("door")
    with serving(http(always_bright)) as host:
        for address, name, cause in (
            (f"https://{host}/", "absent.pem", r"absent\.pem: No such file"),
            (f"https://{host}/", "door.key", r"door\.key: this is not a certificate"),
            (f"https://door:se/cret@{host}/", "door.pem", "^the address: .*%2F"),
        ):
            with pytest.raises(VideoError, match=cause):
                open_video(address, certificate=tmp_path / name)
        with pytest.raises(UsageError, match="only an encrypted source"):
            open_video(f"http://{host}/", certificate=pem)


@pytest.fixture
def proxy(monkeypatch):
    """Name a proxy that refuses everything, and yield the requests that it gets."""
    requests = []

    def refuse(reader, send):
        requests.append(read_request(reader))
        send(b"HTTP/1.1 403 Forbidden\r\n\r\n")

    with serving(refuse) as host:
        monkeypatch.setenv("http_proxy", f"http://{host}")
        monkeypatch.delenv("no_proxy", raising=False)
        yield requests


@pytest.mark.parametrize(
    ("scheme", "camera"), [("http", http), ("https", http), ("rtsp", rtsp), ("rtsps", rtsp)]
)
def test_a_camera_is_reached_without_the_proxy(certified, proxy, scheme, camera):
    pem, tls = certified("door") if scheme.endswith("s") else (None, None)
    with serving(camera(always_bright), tls) as host:
        assert until_bright(f"{scheme}://door:secret@{host}/door", certificate=pem)
    assert proxy == []


def test_a_certificate_that_the_system_trusts_needs_no_option(certified, proxy, monkeypatch):
    pem, tls = certified("door", "/CN=localhost")
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    with serving(http(always_bright), tls) as host:
        host = host.replace("127.0.0.1", "localhost")
        assert until_bright(f"https://{host}/door")
        assert proxy == []
        with pytest.raises(VideoError, match="add its host to no_proxy"):
            open_video(f"rtsps://{host}/door")
