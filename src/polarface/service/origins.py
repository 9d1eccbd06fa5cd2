"""Which names the server answers to, and which websites may use it."""

import ipaddress
import re
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from polarface.errors import Message, UsageError
from polarface.service.failures import Code, RequestError, failure_response

_ORIGIN = re.compile(r"(https?)://([a-z0-9._-]+|\[[0-9a-f:]+\])(:[0-9]+)?/?")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
_RESPONSE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def as_origin(address: str) -> str:
    """Return a website's address as a browser writes it in the Origin header."""
    if not (match := _ORIGIN.fullmatch(address.lower())):
        raise UsageError(
            Message(
                "{0}: this is not one website's origin. Give {allow_origin} a scheme, a host and "
                "any port, as in https://app.example:3000.",
                address,
            )
        )
    scheme, host, port = match.groups("")
    return f"{scheme}://{host}{port.removesuffix(_DEFAULT_PORTS[scheme])}"


class OriginCheck:
    """ASGI middleware. It refuses other websites, but for `origins`, to which it grants CORS.

    `host_names` are the names by which the server may be addressed, besides an IP address and
    "localhost"; None allows any. This stops a site that points its own name at loopback.
    """

    def __init__(
        self, app: ASGIApp, host_names: Collection[str] | None, origins: Collection[str]
    ) -> None:
        self._host_names, self._origins = host_names, origins
        self._app = CORSMiddleware(
            app,
            allow_origins=list(origins),
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Event) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        try:
            self._check(Headers(scope=scope))
        except RequestError as error:
            await failure_response(error)(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive, send_with_headers)

    def _check(self, headers: Headers) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if self._host_names is not None and not self._is_own(_without_port(host)):
            raise RequestError(
                Code.OTHER_SITE,
                "This server does not answer to that host name. Use its IP address, or start it "
                "with --allow-host and the name.",
            )
        if origin is not None and origin not in self._origins:
            site = origin.lower().partition("://")[2]
            if site != host and _without_port(site) not in (self._host_names or ()):
                raise RequestError(
                    Code.OTHER_SITE,
                    "This website may not use this server. To let it, start the server with "
                    "--allow-origin and the website's address.",
                )

    def _is_own(self, name: str) -> bool:
        try:
            ipaddress.ip_address(name.strip("[]"))
        except ValueError:
            return name in ("localhost", *(self._host_names or ()))
        return True


def _without_port(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return name if colon and port.isdigit() else host
