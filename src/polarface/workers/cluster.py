"""Work on a Dask cluster. Workers are sent each photo's bytes, so they need no shared disk."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

from polarface.errors import ClusterError, PolarfaceError
from polarface.sources.folders import PhotoSource
from polarface.workers.addresses import private_address
from polarface.workers.base import Result, Workers

_Client: TypeAlias = Any  # Dask is optional, and mostly untyped

CONNECT_SECONDS = 15
_AHEAD = 8  # photos a worker's thread, to hide the network's delay


class _Cluster(Workers[PhotoSource]):
    def __init__(self, client: _Client, address: str, threads: int) -> None:
        self._client = client
        self._address = address
        self.window = _AHEAD * threads

    def start(
        self, work: Callable[[PhotoSource], Result], item: PhotoSource
    ) -> Callable[[], Result]:
        try:
            content = Path(item.label).read_bytes() if item.path else item.source
        except OSError:
            return partial(work, item)  # fails here, in the words that it always does
        # The bytes go inside the task, not scattered: the scheduler can then run it again
        # elsewhere when a worker dies.
        with _explained(self._address):
            task = partial(work, item._replace(source=content))
            future = self._client.submit(task, pure=False)
        return partial(self._wait, future.result, item.label)

    def _wait(self, result: Callable[[], Result], label: str) -> Result:
        with _explained(f"{self._address}, working on {label}"):
            return result()


@contextmanager
def cluster(address: str, version: Callable[[], str]) -> Iterator[Workers[PhotoSource]]:
    """Connect to a scheduler. `version` must return the same on every worker as it does here."""
    address = private_address(address)
    client = _connect(address)
    try:
        with _explained(address):
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            threads = client.nthreads()
            for worker in threads:  # a scheduler that is reached on loopback may have remote ones
                private_address(worker)
            if set(client.run(version).values()) != {version()}:
                raise ClusterError(
                    f"{address}: a worker has another version of polarface. Install this one there."
                )
        yield _Cluster(client, address, sum(threads.values()))
    finally:
        client.close()


def _connect(address: str) -> _Client:
    try:
        dask = import_module("distributed")
    except ImportError as error:
        raise ClusterError("A scheduler needs Dask. Run: pip install 'polarface[dask]'") from error
    with _explained(address):
        # Asked first, because a Client that finds this out for itself hangs on the way out.
        certified = dask.Security().get_connection_args("client")["ssl_context"] is not None
        if address.startswith("tls://") and not certified:
            raise ClusterError(
                f"{address}: Dask has no certificates for TLS. Set distributed.comm.tls.ca-file, "
                "and its client.cert and client.key, in Dask's configuration."
            )
        return dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)


@contextmanager
def _explained(place: str) -> Iterator[None]:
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
