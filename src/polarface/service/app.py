"""The ASGI application."""

from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException, Request, Security
from fastapi.responses import FileResponse
from fastapi.security import APIKeyHeader
from starlette.types import ASGIApp

from polarface.service.compreface import comparisons, embeddings, examples, subjects
from polarface.service.compreface.slashes import PREFIX, TrailingSlashes
from polarface.service.context import Keys, OpensArchive, Service, Shared
from polarface.service.door.running import Door
from polarface.service.failures import Code, Failure, RequestError, report_failures
from polarface.service.guard import ARCHIVE_PATH, KEY_HEADER, SESSION_PATH, Guard
from polarface.service.keys import Access
from polarface.service.origins import OriginCheck
from polarface.service.page import edits, faces, people, photos, review, visits

_PAGE_FILES = {file.name: file for file in (Path(__file__).parent / "page" / "static").iterdir()}
# Not `mimetypes`: on Windows it may call a script plain text, which browsers refuse to run.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}

_router = APIRouter()


@_router.get("/", include_in_schema=False)
async def page() -> FileResponse:
    return await page_file("index.html")


@_router.get("/static/{name}", include_in_schema=False)
async def page_file(name: str) -> FileResponse:
    if name not in _PAGE_FILES:
        raise HTTPException(404)
    file = _PAGE_FILES[name]
    return FileResponse(file, media_type=_MEDIA_TYPES.get(file.suffix))


@_router.get("/health", tags=["Health"])
async def health(service: Shared) -> dict[str, str]:
    """Needs no key, and answers even while the queues are full."""
    if not service.recognizer.store.exists():
        raise RequestError(Code.UNAVAILABLE, "The gallery's file is gone. Restore it.")
    return {"status": "OK", "models": service.models}


@_router.post(SESSION_PATH, include_in_schema=False)
async def sign_in(access: Keys, archive: OpensArchive) -> dict[str, str | bool]:
    """The guard has accepted a key or the link's token."""
    return {"session": access.new_session(archive=archive), "opens_archive": archive}


@_router.delete(SESSION_PATH, status_code=204, include_in_schema=False)
async def sign_out(access: Keys, request: Request) -> None:
    access.end_session(request.headers[KEY_HEADER])


def create_app(
    service: Service,
    access: Access,
    host_names: Collection[str] | None,
    origins: Collection[str],
    door: Door | None = None,
) -> ASGIApp:
    failures: dict[int | str, dict[str, Any]] = {"default": {"model": Failure}}
    app = FastAPI(
        title="polarface",
        summary="Face recognition, with CompreFace's API.",
        version=version("polarface"),
        responses=failures,
        docs_url=None,  # FastAPI's viewers load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.service, app.state.access, app.state.door = service, access, door
    key = [Security(APIKeyHeader(name=KEY_HEADER, auto_error=False))]  # the guard checks it
    for module in comparisons, embeddings, subjects, examples:
        app.include_router(module.router, prefix=PREFIX, dependencies=key)
    for module in faces, people, edits:
        app.include_router(module.router, prefix="/api/page", dependencies=key, tags=["Page"])
    for module in review, photos, visits:
        app.include_router(module.router, prefix=ARCHIVE_PATH, dependencies=key, tags=["Page"])
    app.include_router(_router)
    app.add_middleware(Guard, access=access)
    app.add_middleware(TrailingSlashes)
    report_failures(app)
    return OriginCheck(app, host_names, origins)  # outermost, so that a 500 has its headers too
