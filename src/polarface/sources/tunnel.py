"""TLS to a camera that has to show one given certificate.

FFmpeg also checks a certificate's name and dates, which a camera's own seldom has right, and it
cannot compare certificates. So it connects to a port on loopback, and this module does the TLS.
"""

import os
import re
import socket
import ssl
import threading
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from selectors import EVENT_READ, DefaultSelector

from polarface.sources.frames import VideoError
from polarface.sources.guard import open_file

_PEM = rb"-----BEGIN CERTIFICATE-----([\w\s+/=]+)-----END CERTIFICATE-----"
_CHUNK = 65536  # more than a TLS record, so that no decrypted byte waits unseen by the selector


def read_certificate(path: str | os.PathLike[str]) -> bytes:
    """Return the first certificate in a PEM file, as DER."""
    try:
        with open_file(path) as file:
            found = re.search(_PEM, file.read(_CHUNK))
    except OSError as error:
        raise VideoError(f"{path}: {error.strerror}. Check the path.") from error
    with suppress(ValueError):
        if found:
            return b64decode(found[1])
    raise VideoError(
        f"{path}: this is not a certificate in PEM form. Name a file with the line "
        "BEGIN CERTIFICATE."
    )


class Tunnel:
    """Relays connections to a camera. Nothing is sent before its certificate has been compared."""

    def __init__(self, host: str, port: int, certificate: bytes, timeout: float) -> None:
        self._host, self._port, self._certificate, self._timeout = host, port, certificate, timeout
        self.failure: str | None = None
        """Why the camera could not be reached, and the remedy."""

    @contextmanager
    def listening(self) -> Iterator[str]:
        """Yield the host and port to connect to."""
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.settimeout(1)  # closing a socket does not wake a thread that waits on it
            threading.Thread(target=self._accept, args=[server], daemon=True).start()
            yield f"127.0.0.1:{server.getsockname()[1]}"

    def _accept(self, server: socket.socket) -> None:
        with suppress(OSError):  # it has been closed
            while True:
                with suppress(TimeoutError):
                    client, _ = server.accept()
                    threading.Thread(target=self._relay, args=[client], daemon=True).start()

    def _relay(self, client: socket.socket) -> None:
        with client:
            if camera := self._connect():
                with camera, suppress(OSError):
                    _copy_both_ways(client, camera)

    def _connect(self) -> ssl.SSLSocket | None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        context.set_ciphers("DEFAULT")  # Python's own list lacks RSA key exchange; FFmpeg has it
        try:
            plain = socket.create_connection((self._host, self._port), self._timeout)
            camera = context.wrap_socket(plain, server_hostname=self._host)
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or "it does not answer in TLS"
            self.failure = f"{cause}. Check the address and the port"
            return None
        if camera.getpeercert(binary_form=True) == self._certificate:
            return camera
        camera.close()
        self.failure = (
            "it shows another certificate than the one given. If the camera has made a new one, "
            "save that"
        )
        return None


def _copy_both_ways(client: socket.socket, camera: ssl.SSLSocket) -> None:
    camera.setblocking(False)  # what arrives may be part of a record, or only a session ticket
    with DefaultSelector() as selector:
        selector.register(client, EVENT_READ, (client, camera))
        selector.register(camera, EVENT_READ, (camera, client))
        while True:
            for source, target in (key.data for key, _ in selector.select()):
                with suppress(ssl.SSLWantReadError):
                    if not (chunk := source.recv(_CHUNK)):
                        return
                    target.sendall(chunk)
