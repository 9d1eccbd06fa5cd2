"""CompreFace takes each of its paths with a trailing slash too."""

from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

PREFIX = "/api/v1"


class TrailingSlashes:
    """ASGI middleware that drops the slash. Clients do not follow a redirect with their body."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # In the raw path, a name's own last slash is still %2F.
        path, raw_path = scope["path"], scope["raw_path"]
        if path.startswith(PREFIX) and raw_path.endswith(b"/") and not _deletes_a_blank(scope):
            scope = {**scope, "path": path[:-1], "raw_path": raw_path[:-1]}
        await self._app(scope, receive, send)


def _deletes_a_blank(scope: Scope) -> bool:
    """Return whether a name or id is missing after the slash. Without it, all would be deleted."""
    if scope["method"] != "DELETE":
        return False
    collection = scope["path"].removeprefix(f"{PREFIX}/recognition")
    has_subject = "subject" in QueryParams(scope["query_string"])
    return collection == "/subjects/" or (collection == "/faces/" and not has_subject)
