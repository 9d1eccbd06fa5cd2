"""Every failure as CompreFace reports one: an HTTP status, a numeric code and a message."""

import json
from enum import Enum

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from polarface.errors import PhotoError, PolarfaceError, UsageError


class Code(Enum):
    """(code, HTTP status). CompreFace gives code 0 to whatever it has no number for."""

    WRONG_KEY = 10, 404
    IMAGE_NOT_FOUND = 11, 404
    BAD_PREDICTION_COUNT = 12, 400
    MISSING_KEY = 20, 400
    UNREADABLE_PHOTO = 21, 400
    INVALID_VALUE = 26, 400
    NO_FACE = 28, 400
    SEVERAL_FACES = 31, 400
    MISSING_PARAMETER = 33, 400
    MISSING_PHOTO = 34, 400
    REFUSED = 36, 400
    SERVER_FAILURE = 41, 500
    SUBJECT_NOT_FOUND = 42, 404
    SUBJECT_EXISTS = 43, 400
    EXAMPLE_NOT_FOUND = 44, 404
    OTHER_SITE = NOT_THE_PAGE = 0, 403
    STALLED = 0, 408
    TOO_LARGE = 0, 413
    TOO_MANY_GUESSES = 0, 429
    UNAVAILABLE = 0, 503


class Failure(BaseModel):
    """The body of every response with a status of 400 or more."""

    code: int
    message: str


class RequestError(HTTPException):
    """Ends a request with a `Failure`."""

    def __init__(self, code: Code, message: str, *, retry_after: int = 1) -> None:
        self.code, status = code.value
        headers = {"Retry-After": str(retry_after)} if status in (429, 503) else None
        super().__init__(status, message, headers)


def failure_response(error: HTTPException) -> Response:
    code = error.code if isinstance(error, RequestError) else 0
    # json.dumps escapes the lone surrogates that a client's text may hold; UTF-8 cannot.
    body = json.dumps({"code": code, "message": error.detail})
    return Response(body, error.status_code, error.headers, "application/json")


def report_failures(app: FastAPI) -> None:
    async def respond(_: Request, error: Exception) -> Response:
        return failure_response(_as_http(error))

    # Starlette logs only what reaches the handler for Exception.
    for kind in HTTPException, RequestValidationError, PolarfaceError, ClientDisconnect, Exception:
        app.add_exception_handler(kind, respond)


def _as_http(error: Exception) -> HTTPException:
    match error:
        case HTTPException():
            return error
        case RequestValidationError():
            first = error.errors()[0]
            missing = first["type"] == "missing" and first["loc"][0] == "query"
            code = Code.MISSING_PARAMETER if missing else Code.INVALID_VALUE
            return RequestError(code, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")
        case PhotoError():
            return RequestError(Code.UNREADABLE_PHOTO, str(error))
        case UsageError() | ClientDisconnect():
            return RequestError(Code.REFUSED, str(error))
        case PolarfaceError():
            return RequestError(Code.SERVER_FAILURE, str(error))
    return RequestError(Code.SERVER_FAILURE, "The server failed. Its log says why.")
