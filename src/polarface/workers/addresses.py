"""Which addresses faces may be sent to."""

import ipaddress
import re

from polarface.errors import ClusterError

_ADDRESS = re.compile(r"(?:(?P<scheme>\w+)://)?(?P<host>[\w.-]+|\[[\w:.%]+\]):(?P<port>\d+)")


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
