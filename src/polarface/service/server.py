"""The listening socket, and uvicorn on it."""

import ipaddress
import logging
import socket
import ssl
from collections.abc import Callable, Collection

import uvicorn

from polarface.errors import Message, UsageError
from polarface.imaging.rendering import render_photo
from polarface.service.app import create_app
from polarface.service.context import Service
from polarface.service.door.running import Door
from polarface.service.keys import Access
from polarface.service.origins import as_origin

_SECONDS_TO_FINISH = 20  # what requests in progress get after SIGTERM


class Server:
    """Takes its port at once, so that a mistake in the options stops it before it makes a file."""

    def __init__(
        self,
        host: str,
        port: int,
        *,
        tls_cert: str | None = None,
        tls_key: str | None = None,
        send_faces_unencrypted: bool = False,
        allow_host: Collection[str] = (),
        allow_origin: Collection[str] = (),
    ) -> None:
        self._origins = list(map(as_origin, allow_origin))
        family, address = _resolve(host, port)
        self._ip = ipaddress.ip_address(address[0])
        self._tls_cert, self._tls_key = tls_cert, tls_key
        if tls_cert or tls_key:
            _check_certificate(tls_cert, tls_key)
        elif not (self._ip.is_loopback or send_faces_unencrypted):
            raise UsageError(
                Message(
                    "{0}: other machines can reach this address, so faces, names and the key "
                    "would cross the network unencrypted. Give {tls_cert} and {tls_key}, or "
                    "accept that with {send_faces_unencrypted}.",
                    host,
                )
            )
        self.exposed = bool(allow_host) or not self._ip.is_loopback
        """Other machines can reach it, directly or through a proxy."""
        names = [name.lower() for name in allow_host]
        if host != "localhost" and host != str(self._ip):
            names.append(host.lower())
        self._host, self._host_names = host, names if self._ip.is_loopback or allow_host else None
        try:
            self._socket = socket.create_server(address, family=family)
        except OSError as error:
            reason = str(error.strerror).partition(" (")[0]
            raise UsageError(
                Message(
                    "Cannot listen on {0}, port {1}: {2}. Choose another {port} or {host}.",
                    host,
                    port,
                    reason,
                )
            ) from error
        # Connections inherit this. Without it, each response can wait 40 ms for an ACK.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    @property
    def url(self) -> str:
        host = "localhost" if self._ip.is_unspecified else self._host
        host = f"[{host}]" if ":" in host else host
        return f"http{'s' if self._tls_cert else ''}://{host}:{self._socket.getsockname()[1]}"

    def run(
        self, service: Service, access: Access, door: Door | None, when_ready: Callable[[], None]
    ) -> None:
        """Serve until a signal. The networks and the gallery's index are loaded first."""
        service.recognizer.identify(render_photo(0), min_face=service.min_face)
        config = uvicorn.Config(
            create_app(service, access, self._host_names, self._origins, door),
            ssl_certfile=self._tls_cert,
            ssl_keyfile=self._tls_key,
            access_log=False,  # paths hold names, and one of CompreFace's holds the key
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # the client is told
        when_ready()
        uvicorn.Server(config).run([self._socket])

    def close(self) -> None:
        self._socket.close()


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, tuple[str, int]]:
    if not 0 <= port < 2**16:
        raise UsageError(Message("{port} must lie between 0 and 65535, not at {0}.", port))
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise UsageError(
            Message("{0}: there is no such host. Give {host} an address of this machine.", host)
        ) from error
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    return family, (str(address[0]), port)


def _check_certificate(certificate: str | None, key: str | None) -> None:
    if certificate is None:
        raise UsageError(Message("{0}: a key needs its certificate. Give {tls_cert} too.", key))
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        reason = "they are not a pair" if isinstance(error, ssl.SSLError) else error.strerror
        raise UsageError(
            Message(
                "{0}: cannot use this certificate and its key: {1}. Give {tls_cert} and {tls_key} "
                "PEM files without a password.",
                certificate,
                reason,
            )
        ) from error
