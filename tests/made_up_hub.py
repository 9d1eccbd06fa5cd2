"""A Hugging Face hub on loopback, with the faults of a bad link."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from polarface import models

PIECE = 50_000  # what a faulty transfer delivers
BLOCK_PAGE = b"<html>This site is blocked.</html>"


class Hub(ThreadingHTTPServer):
    """Serves `contents` by name. Each request meets the next of `faults`, and then `fault`.

    A fault of the transfer waits for a request for the embedder's content.
    """

    def __init__(self, contents):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.contents, self.requests = contents, []
        self.faults, self.fault, self.takes_ranges = [], None, True
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def server_close(self):
        self.closing.set()
        self.shutdown()
        super().server_close()

    def handle_error(self, *_):
        """Clients that give up close their connections."""

    def ranges(self):
        """Return where each transfer of the embedder was asked to start."""
        path = f"/storage/{models.EMBEDDER}"
        return [_start(headers) for _, asked, headers in self.requests if asked == path]


class _Handler(BaseHTTPRequestHandler):
    """Redirects a file's address to its storage, as the real hub does."""

    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.requests.append((self.command, self.path, dict(self.headers)))
        fault = hub.faults[0] if hub.faults else hub.fault
        if fault in ("cut", "stall", "altered") and self.path != f"/storage/{models.EMBEDDER}":
            fault = None
        else:
            del hub.faults[:1]
        if isinstance(fault, float):
            hub.closing.wait(fault)
        if fault == "silent":
            hub.closing.wait()
        elif fault == "blocked":
            self.answer(200, {}, BLOCK_PAGE)
        elif isinstance(fault, int):
            self.answer(fault, {})
        elif isinstance(fault, dict):
            self.answer(429, fault)
        elif self.path == f"/{models.REPOSITORIES[name]}/resolve/main/{name}":
            self.answer(302, {"Location": f"/storage/{name}"})
        else:
            self.send_file(hub.contents[name], fault)

    def do_HEAD(self):
        self.do_GET()

    def send_file(self, content, fault):
        start = _start(self.headers) if self.server.takes_ranges else 0
        if start >= len(content):
            self.answer(416, {})
            return
        rest = (content[::-1] if fault == "altered" else content)[start:]
        sent = rest[:PIECE] if fault in ("cut", "stall") else rest
        self.answer(206 if start else 200, {"Content-Length": len(rest)}, sent)
        if fault == "stall":
            self.server.closing.wait()

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _start(headers):
    return int(headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
