"""What is checked of a request before any of its body is read: its site, its key and its size."""

import asyncio
import ipaddress
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from polarface.service.failures import Code, RequestError, failure_response
from polarface.service.keys import Access

MAX_BODY = 256_000_000
"""Bytes. A 200 MP phone photo takes up to about 100 MB, and a third more as base64."""
_MAX_BODIES = 2 * MAX_BODY  # of all the requests in progress
_SILENCE_SECONDS = 30  # a client that vanishes in mid-upload must not keep its place in a queue

KEY_HEADER = "x-api-key"
SIGN_IN_PATH = "/api/page/session"
PICTURES_PATH = "/api/v1/static/"  # CompreFace's route for <img>, with the key in its path

_RESPONSE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """ASGI middleware. Every path under /api needs the key, so no route can forget to ask.

    `host_names` are the names by which the server may be addressed, besides an IP address and
    "localhost"; None allows any. This stops a site that points its own name at loopback.
    """

    def __init__(self, app: ASGIApp, access: Access, host_names: Collection[str] | None) -> None:
        self._app, self._access, self._host_names = app, access, host_names
        self._bytes_held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received, more_body = 0, True

        async def receive_counted() -> Message:
            nonlocal received, more_body
            message = await (_promptly(receive) if more_body else receive())
            size, more_body = len(message.get("body", b"")), message.get("more_body", False)
            received += size
            self._bytes_held += size
            self._check_size(received, coming=0)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_site(headers)
            self._check_key(scope["path"], headers.get(KEY_HEADER))
            if declared := int(headers.get("content-length", 0)):
                self._check_size(declared, coming=declared)
        except RequestError as error:
            await failure_response(error)(scope, receive, send_with_headers)
            return
        try:
            await self._app(scope, receive_counted, send_with_headers)
        finally:
            self._bytes_held -= received

    def _check_site(self, headers: Headers) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if self._host_names is not None and not self._is_own(_without_port(host)):
            raise RequestError(
                Code.OTHER_SITE,
                "This server does not answer to that host name. Use its IP address, or start it "
                "with --allow-host and the name.",
            )
        if origin is not None:
            site = origin.lower().partition("://")[2]
            if site != host and _without_port(site) not in (self._host_names or ()):
                raise RequestError(Code.OTHER_SITE, "Other websites may not use this server.")

    def _is_own(self, name: str) -> bool:
        try:
            ipaddress.ip_address(name.strip("[]"))
        except ValueError:
            return name in ("localhost", *(self._host_names or ()))
        return True

    def _check_key(self, path: str, credential: str | None) -> None:
        if not path.startswith("/api/"):
            return
        if path.startswith(PICTURES_PATH):
            credential = path.removeprefix(PICTURES_PATH).rpartition("/images/")[0]
        if not credential:
            raise RequestError(Code.MISSING_KEY, f"Send the API key in the header {KEY_HEADER}.")
        if path == SIGN_IN_PATH:  # a session cannot prolong itself
            allowed = self._access.is_key(credential) or self._access.redeem(credential)
        else:
            allowed = self._access.allows(credential)
        if not allowed:
            raise RequestError(Code.WRONG_KEY, "This is not the server's API key.")

    def _check_size(self, size: int, *, coming: int) -> None:
        if size > MAX_BODY:
            raise RequestError(
                Code.TOO_LARGE,
                f"The request is above the limit of {MAX_BODY // 10**6} MB. Send a smaller photo.",
            )
        if self._bytes_held + coming > _MAX_BODIES:
            raise RequestError(Code.UNAVAILABLE, "Too many large photos at once. Try again.")


async def _promptly(receive: Receive) -> Message:
    try:
        async with asyncio.timeout(_SILENCE_SECONDS):
            return await receive()
    except TimeoutError as error:
        raise RequestError(Code.STALLED, "The upload stopped half-way. Send it again.") from error


def _without_port(host: str) -> str:
    name, colon, port = host.rpartition(":")
    return name if colon and port.isdigit() else host
