"""Cameras on loopback, which a test can stall, cut off and put behind TLS.

Each takes `shots`: a function that yields one connection's pictures, and pauses as it likes.
"""

import re
import socket
import struct
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import count, takewhile
from socketserver import BaseRequestHandler, ThreadingTCPServer
from types import SimpleNamespace

import av
import numpy as np

RATE = 10
AT_ONCE = {"tune": "zerolatency", "preset": "ultrafast", "g": "5"}
REORDERED = {**AT_ONCE, "bf": "2"}
SDP = """v=0
o=- 0 0 IN IP4 127.0.0.1
s=door
t=0 0
a=range:{}
m=video 0 RTP/AVP 96
a=rtpmap:96 H264/90000
a=control:video
"""


def paced(pictures):
    for picture in pictures:
        time.sleep(1 / RATE)
        yield picture


class View:
    """What a camera sees, which a test changes. People sway, or they would be posters."""

    def __init__(self, picture):
        self.picture = picture

    def shots(self):
        return paced(np.roll(self.picture, abs(n % 20 - 10), axis=1) for n in count())


@contextmanager
def publishing(address, shots):
    """Publish to an RTSP server in H.264, again and again if it is down."""
    done = threading.Event()

    def publish():
        options = {"rtsp_transport": "tcp"}
        while not done.wait(0.1):
            with suppress(av.FFmpegError), av.open(address, "w", "rtsp", None, options) as out:
                stream = out.add_stream("h264", RATE, AT_ONCE, width=480, height=240)
                for picture in takewhile(lambda _: not done.is_set(), shots()):
                    out.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))

    publisher = threading.Thread(target=publish)
    publisher.start()
    try:
        yield address
    finally:
        done.set()
        publisher.join()


@contextmanager
def serving(talk, tls=None):
    """Call `talk(reader, send)` for each connection, and yield the host and port."""

    class Handler(BaseRequestHandler):
        def handle(self):
            with suppress(OSError, av.FFmpegError):
                client = tls.wrap_socket(self.request, server_side=True) if tls else self.request
                with client, client.makefile("rb") as reader:
                    talk(reader, client.sendall)
                    client.shutdown(socket.SHUT_WR)
                    reader.read()  # closing with unread data would reset the connection

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def read_request(reader):
    lines = []
    while line := reader.readline().strip():
        lines.append(line.decode())
    return "\n".join(lines)


def http(shots, kind="flv", header=""):
    def talk(reader, send):
        read_request(reader)
        send(f"HTTP/1.1 200 OK\r\n{header}\r\n".encode())
        options = {"movflags": "empty_moov+frag_every_frame"} if kind == "mp4" else {}
        with av.open(SimpleNamespace(write=send), "w", kind, None, options, 1024) as out:
            stream = out.add_stream("h264", RATE, AT_ONCE, width=480, height=240)
            for picture in shots():
                out.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))

    return talk


def rtsp(shots, announced="npt=now-", encoding=AT_ONCE):
    def talk(reader, send):
        while request := read_request(reader):
            method, number = request.split()[0], re.search(r"CSeq: (\d+)", request)[1]
            body = SDP.format(announced) if method == "DESCRIBE" else ""
            send(
                f"RTSP/1.0 200 OK\r\nCSeq: {number}\r\nSession: 1\r\n"
                "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            if method == "PLAY":
                return _play(shots(), encoding, send)
        return None

    return talk


def _play(pictures, encoding, send):
    """Send each NAL unit as one RTP packet, inside the RTSP connection."""
    encoder = av.CodecContext.create("h264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 480, 240, "yuv420p"
    encoder.time_base, encoder.options = Fraction(1, RATE), dict(encoding)
    sent = 0
    for number, picture in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(picture, "gray")
        frame.pts = number
        for packet in encoder.encode(frame):
            for unit in re.split(b"\0?\0\0\1", bytes(packet))[1:]:
                rtp = struct.pack(">BBHII", 0x80, 96, sent, packet.pts * 90000 // RATE, 1) + unit
                send(struct.pack(">cBH", b"$", 0, len(rtp)) + rtp)
                sent += 1
