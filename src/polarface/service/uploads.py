"""Photos from a request's body: multipart files, or base64 in JSON. They never touch a disk."""

import base64
import json
from collections.abc import Sequence
from io import BytesIO
from typing import Any, NamedTuple

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from polarface.service.failures import Code, RequestError
from polarface.service.guard import MAX_BODY


class Upload(NamedTuple):
    content: bytes
    label: str
    """What messages call it. It is the client's text, and never used as a path."""

    def open(self) -> BytesIO:
        file = BytesIO(self.content)
        file.name = self.label
        return file


class Form(NamedTuple):
    photos: list[Upload]
    subject: str | None = None
    """CompreFace takes this parameter as a multipart field too."""


class _InMemoryParser(MultiPartParser):
    spool_max_size = MAX_BODY


async def read_form(request: Request, fields: Sequence[str]) -> Form:
    """Return the photo in each of the fields."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "application/json":
        body = b"".join([chunk async for chunk in request.stream()])
        return await run_in_threadpool(_from_json, body, fields)
    if media_type != "multipart/form-data":
        raise _missing(fields[0])
    try:
        parts = await _InMemoryParser(request.headers, request.stream(), max_files=8).parse()
    except (MultiPartException, ValueError) as error:
        raise RequestError(Code.INVALID_VALUE, f"The multipart body is broken: {error}") from error
    try:
        photos = [await _from_part(parts.get(field), field) for field in fields]
    finally:
        await parts.close()
    subject = parts.get("subject")
    return Form(photos, subject if isinstance(subject, str) else None)


def describe_body(*fields: str) -> dict[str, Any]:
    """Return the OpenAPI description of the bodies that `read_form` takes."""

    def form(string_format: str) -> dict[str, Any]:
        properties = dict.fromkeys(fields, {"type": "string", "format": string_format})  # noqa: RUF024
        return {"schema": {"type": "object", "required": fields, "properties": properties}}

    content = {"multipart/form-data": form("binary"), "application/json": form("byte")}
    return {"requestBody": {"required": True, "content": content}}


async def _from_part(part: UploadFile | str | None, field: str) -> Upload:
    if not isinstance(part, UploadFile):
        raise _missing(field)
    return Upload(await part.read(), part.filename or field)


def _from_json(body: bytes, fields: Sequence[str]) -> Form:
    try:
        values = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise RequestError(Code.INVALID_VALUE, f"The body is not JSON: {error}.") from error
    return Form([_from_base64(values, field) for field in fields])


def _from_base64(values: object, field: str) -> Upload:
    text = values.get(field) if isinstance(values, dict) else None
    if not isinstance(text, str):
        raise _missing(field)
    try:
        return Upload(base64.b64decode("".join(text.split()), validate=True), field)
    except ValueError as error:
        raise RequestError(
            Code.UNREADABLE_PHOTO, f"{field}: this is not base64. Send the encoded file alone."
        ) from error


def _missing(field: str) -> RequestError:
    return RequestError(
        Code.MISSING_PHOTO,
        f'Send a photo as "{field}": a file in multipart/form-data, or base64 in application/json.',
    )
