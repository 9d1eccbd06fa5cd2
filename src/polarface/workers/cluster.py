"""Work on a Dask cluster. Workers are sent each photo's bytes, so they need no shared disk."""

import ipaddress
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import Any

from polarface.errors import ClusterError, PolarfaceError
from polarface.sources.decoder import is_picture
from polarface.sources.folders import PhotoSource
from polarface.sources.guard import open_file
from polarface.workers.base import Workers

type _Client = Any  # Dask is optional, and mostly untyped

CONNECT_SECONDS = 15
_AHEAD = 8  # photos a worker's thread, to hide the network's delay
_ADDRESS = re.compile(r"(?:(?P<scheme>\w+)://)?(?P<host>[\w.-]+|\[[\w:.%]+\]):(?P<port>\d+)")


class _Cluster(Workers[PhotoSource]):
    def __init__(self, client: _Client, address: str, threads: int) -> None:
        self._client = client
        self._address = address
        self.window = _AHEAD * threads

    def start[Result](
        self, work: Callable[[PhotoSource], Result], item: PhotoSource
    ) -> Callable[[], Result]:
        content = _read_picture(item.label) if item.path else item.source
        if content is None:
            return partial(work, item)  # run here, to report it as a local run does
        # The bytes go inside the task, not scattered: the scheduler can then run it again
        # elsewhere when a worker dies.
        with _as_cluster_error(self._address):
            task = partial(work, item._replace(source=content))
            future = self._client.submit(task, pure=False)
        return partial(self._wait, future.result, item.label)

    def _wait[Result](self, result: Callable[[], Result], label: str) -> Result:
        with _as_cluster_error(f"{self._address}, working on {label}"):
            return result()


def _read_picture(path: str) -> bytes | None:
    """Return a file's bytes, or None if it cannot be read or is no picture, such as a video."""
    with suppress(OSError):
        if is_picture(path):
            with open_file(path) as file:
                return file.read()
    return None


@contextmanager
def cluster(address: str, version: Callable[[], str]) -> Iterator[Workers[PhotoSource]]:
    """Connect to a scheduler. `version` must return the same on every worker as it does here."""
    address = private_address(address)
    client = _connect(address)
    try:
        with _as_cluster_error(address):
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            threads = client.nthreads()
            for worker in threads:  # a scheduler that is reached on loopback may have remote ones
                private_address(worker)
            if set(client.run(version).values()) != {version()}:
                raise ClusterError(
                    f"{address}: a worker has another version of polarface, or other models. Every "
                    "worker needs the same version and models as this machine: install this "
                    "version, and run `polarface models` or set POLARFACE_MODELS on each."
                )
        yield _Cluster(client, address, sum(threads.values()))
    finally:
        client.close()


def private_address(address: str) -> str:
    """Return the address with its scheme, if what is sent to it is encrypted or stays here."""
    match = _ADDRESS.fullmatch(address)
    if match is None:
        raise ClusterError(f"{address}: this is not an address. Write it as tls://HOST:PORT.")
    scheme = match["scheme"] or "tcp"
    if scheme != "tls" and not (scheme == "tcp" and _is_loopback(match["host"])):
        raise ClusterError(
            f"{address}: faces would cross the network unencrypted. "
            "Run the cluster with TLS and use a tls:// address."
        )
    return f"{scheme}://{match['host']}:{match['port']}"


def _is_loopback(host: str) -> bool:
    """No name is looked up: it could resolve to another machine by the time Dask connects."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _connect(address: str) -> _Client:
    try:
        dask = import_module("distributed")
    except ImportError as error:
        raise ClusterError("A scheduler needs Dask. Run: pip install 'polarface[dask]'") from error
    with _as_cluster_error(address):
        # Asked first, because a Client that finds this out for itself hangs on the way out.
        certified = dask.Security().get_connection_args("client")["ssl_context"] is not None
        if address.startswith("tls://") and not certified:
            raise ClusterError(
                f"{address}: Dask has no certificates for TLS. Set distributed.comm.tls.ca-file, "
                "and its client.cert and client.key, in Dask's configuration."
            )
        return dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)


@contextmanager
def _as_cluster_error(place: str) -> Iterator[None]:
    try:
        yield
    except PolarfaceError:
        raise
    except Exception as error:  # Dask passes on whatever the network or a worker raised
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        raise ClusterError(
            f"{place}: {cause}. "
            "Check that the scheduler and its workers are running and have polarface installed."
        ) from error
