"""Photos and options from a request's body: a form, or base64 in JSON. They never touch a disk."""

import base64
import json
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any, NamedTuple

from fastapi import Request
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, Headers, UploadFile
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser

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
    fields: Mapping[str, str] = {}
    """The form's text fields, but for those to which the query gives a value."""

    def options[Options: BaseModel](self, query: Options) -> Options:
        """Return the query's options with the fields added, since CompreFace reads both."""
        try:
            return query.model_validate({**query.model_dump(), **self.fields})
        except ValidationError as error:
            first = error.errors()[0]
            message = f"{first['loc'][0]}: {first['msg']}."
            raise RequestError(Code.INVALID_VALUE, message) from error


class _InMemoryParser(MultiPartParser):
    spool_max_size = MAX_BODY


async def read_form(request: Request, fields: Sequence[str]) -> Form:
    """Return the photo in each of the fields, and the form's text fields."""
    media_type = _media_type(request.headers)
    if fields and media_type == "application/json":
        body = b"".join([chunk async for chunk in request.stream()])
        return await run_in_threadpool(_from_json, body, fields)
    parts = FormData()
    try:
        if media_type == "multipart/form-data":
            parts = await _InMemoryParser(request.headers, request.stream(), max_files=8).parse()
        elif media_type == "application/x-www-form-urlencoded" and not fields:
            parts = await FormParser(request.headers, request.stream()).parse()
    except (MultiPartException, ValueError) as error:
        raise RequestError(Code.INVALID_VALUE, f"The form is broken: {error}") from error
    try:
        photos = [await _from_part(parts.get(field), field) for field in fields]
    finally:
        await parts.close()
    query = request.query_params
    texts = {name: part for name, part in parts.items() if isinstance(part, str)}
    return Form(photos, {name: text for name, text in texts.items() if not query.get(name)})


def describe_body(*fields: str) -> dict[str, Any]:
    """Return the OpenAPI description of the bodies that `read_form` takes."""

    def form(string_format: str) -> dict[str, Any]:
        properties = dict.fromkeys(fields, {"type": "string", "format": string_format})  # noqa: RUF024
        return {"schema": {"type": "object", "required": fields, "properties": properties}}

    content = {"multipart/form-data": form("binary"), "application/json": form("byte")}
    return {"requestBody": {"required": True, "content": content}}


def _media_type(headers: Headers) -> str | None:
    """Return None if there is no body. Some clients name a type on every request."""
    if int(headers.get("content-length", 0)) or "transfer-encoding" in headers:
        return headers.get("content-type", "").partition(";")[0].strip().lower()
    return None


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
