"""Connecting to a video's address, without showing its password."""

import errno
import os
import re
import ssl
import warnings
from contextlib import ExitStack

import av
from av.container import InputContainer

from polarface.errors import Message
from polarface.sources.frames import VideoError
from polarface.sources.recordings import video_stream
from polarface.sources.tunnel import Tunnel

LONGEST_SILENCE = 5.0  # seconds
_SECONDS_TO_CONNECT = 10.0
PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
# An @ after the first / ? or # leaves it unclear where a password ends.
ADDRESS = re.compile(r"(\w+)://([^/?#]*@)?([\w.-]+|\[[\w:]+\])(:\d+)?([/?#][^@]*)?")
HOW_TO_ESCAPE = "In a password, write @ as %40, / as %2F, ? as %3F, # as %23 and % as %25."
_OPTIONS = {
    "protocol_whitelist": "http,https,tcp,tls,udp,rtp,httpproxy",
    "http_proxy": "",  # a proxy would see the password and the video; rtsps ignores this option
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "analyzeduration": "200000",  # microseconds; the first name waits for this
    "fpsprobesize": "0",
    "tls_verify": "1",
}


def label_of_address(address: str) -> str:
    """Return the scheme and the host alone: cameras also take passwords in the path or query."""
    parts = ADDRESS.fullmatch(address)
    return parts.expand(r"\1://\3\4") if parts else "the address"


def connect(
    address: str, certificate: bytes | None, label: str
) -> tuple[InputContainer, ExitStack]:
    """Return the open video, and what closes it. With a certificate, no other is trusted."""
    scheme = address.partition("://")[0]
    if scheme not in PORTS:
        raise VideoError(f"{label}: start the address with rtsp://, rtsps://, http:// or https://.")
    options, tunnel = dict(_OPTIONS), None
    if authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    # No one protocol uses every option, and a redirect can change the protocol.
    warnings.filterwarnings("ignore", category=av.error.UnusedOptionWarning, module=__name__)
    with ExitStack() as stack:
        if certificate is not None:
            tunnel, address = _through_tunnel(address, certificate, stack)
            options["rtsp_transport"] = "tcp"  # UDP would go past the tunnel
        try:
            timeouts = _SECONDS_TO_CONNECT, LONGEST_SILENCE
            container = av.open(address, "r", container_options=options, timeout=timeouts)
        except av.FFmpegError as error:
            failure = (tunnel and tunnel.failure) or _explanation(error, address)
        else:
            video_stream(stack.enter_context(container), label)
            return container, stack.pop_all()
    # Raised out here, so that it does not carry FFmpeg's error, which holds the address.
    raise VideoError(Message("{0}: cannot read a video: {1}.", label, failure))


def _through_tunnel(address: str, certificate: bytes, stack: ExitStack) -> tuple[Tunnel, str]:
    """Return a tunnel that listens until the stack closes, and the address to open instead."""
    if not (parts := ADDRESS.fullmatch(address)):
        raise VideoError(f"the address: its host is unclear. {HOW_TO_ESCAPE}")
    scheme, user, host, port, path = parts.groups("")
    number = int(port[1:] or PORTS[scheme])
    tunnel = Tunnel(host.strip("[]"), number, certificate, LONGEST_SILENCE)
    local = stack.enter_context(tunnel.listening())
    return tunnel, f"{scheme.removesuffix('s')}://{user}{local}{path}"


def _explanation(error: av.FFmpegError, address: str) -> str:
    cause = "it does not answer" if isinstance(error, av.ExitError) else error.strerror
    remedy = "Check the address and the password"
    if isinstance(error, av.HTTPUnauthorizedError):
        remedy += ", in which % is written as %25"
    if address.startswith(("rtsps", "https")) and error.errno == errno.EIO:  # any fault in TLS
        cause = "its certificate is not trusted, or it does not speak TLS"
        remedy = "To trust the camera's own certificate, save it and pass it as {certificate}"
    if address.startswith("rtsps") and os.environ.get("http_proxy"):
        remedy += ". If the proxy in http_proxy cannot reach it, add its host to no_proxy"
    return Message("{0}. " + remedy, cause)
