"""What is checked of a request before any of its body is read: its key and its size."""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from polarface.service.failures import Code, RequestError, failure_response
from polarface.service.keys import Access

MAX_BODY = 256_000_000
"""Bytes. A 200 MP phone photo takes up to about 100 MB, and a third more as base64."""
_MAX_BODIES = 2 * MAX_BODY  # of all the requests in progress
_SILENCE_SECONDS = 30  # a client that vanishes in mid-upload must not keep its place in a queue

KEY_HEADER = "x-api-key"
ARCHIVE_PATH = "/api/page/archive"
SESSION_PATH = "/api/page/session"
PICTURES_PATH = "/api/v1/static/"  # CompreFace's route for <img>, with the key in its path


class Guard:
    """ASGI middleware. Every path under /api needs the key, so no route can forget to ask.

    It notes in the request's state whether the credential opens the archive.
    """

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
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

        headers = Headers(scope=scope)
        try:
            opens_archive = self._check_key(scope["method"], scope["path"], headers.get(KEY_HEADER))
            scope["state"] = {**scope.get("state", {}), "opens_archive": opens_archive}
            if declared := int(headers.get("content-length", 0)):
                self._check_size(declared, coming=declared)
        except RequestError as error:
            await failure_response(error)(scope, receive, send)
            return
        try:
            await self._app(scope, receive_counted, send)
        finally:
            self._bytes_held -= received

    def _check_key(self, method: str, path: str, credential: str | None) -> bool:
        if not path.startswith("/api/"):
            return False
        if path.startswith(PICTURES_PATH):
            credential = path.removeprefix(PICTURES_PATH).rpartition("/images/")[0]
        if not credential:
            raise RequestError(Code.MISSING_KEY, f"Send the API key in the header {KEY_HEADER}.")
        # A link only signs in, and a session cannot prolong itself.
        access, signs_in = self._access, (method, path) == ("POST", SESSION_PATH)
        if (access.signs_in_to_archive if signs_in else access.opens_archive)(credential):
            return True
        if not ((not signs_in and access.is_session(credential)) or access.is_key(credential)):
            raise RequestError(Code.WRONG_KEY, "This is not the server's API key.")
        if path.startswith(ARCHIVE_PATH):
            raise RequestError(Code.NOT_THE_PAGE, "The archive needs a session of the page key.")
        return False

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
