"""What the routes share, and the dependencies through which they get it."""

import re
from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal, TypeAlias

from fastapi import Depends, Request

from polarface.detection.face import Face
from polarface.errors import PhotoError, option
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.recognizer import Recognizer
from polarface.recognizer.detection import detect_photo, settings_for
from polarface.recognizer.identification import check_options
from polarface.recognizer.results import Enrolment, Identification
from polarface.service.failures import Code, RequestError
from polarface.service.keys import Access
from polarface.service.queues import Queue
from polarface.service.uploads import Form, Upload, read_form
from polarface.sources.folders import PhotoSource
from polarface.workers.threads import thread_count

Work: TypeAlias = Literal["recognition", "edits", "listings"]

# The library's own messages advise flags, which a client cannot pass.
_REFUSALS = {
    "no_face": (Code.NO_FACE, "no face was found. Use a clear photo taken from the front"),
    "too_dark": (Code.NO_FACE, "it is too dark to show a face. Use a photo with more light"),
    "several_faces": (
        Code.SEVERAL_FACES,
        "it shows several faces, and none is clearly the largest. Crop it to one",
    ),
}


class Service:
    """A Recognizer with the settings that the server was started with."""

    def __init__(
        self,
        recognizer: Recognizer,
        *,
        workers: int | None = None,
        min_face: float | None = None,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
    ) -> None:
        check_options(false_accept)
        self.recognizer = recognizer
        self.min_face, self.false_accept = min_face, false_accept
        self.matcher = recognizer.searcher().matcher
        self._settings = settings_for(self.matcher, min_face=min_face)
        self.queues: dict[Work, Queue] = {
            "recognition": Queue(thread_count(workers)),
            "edits": Queue(2),
            "listings": Queue(2),
        }

    def detect(self, photo: Upload) -> tuple[list[Face], RequestError]:
        """Return a photo's faces, and the error to raise if none of them proves to be one."""
        detections = detect_photo(PhotoSource(photo.content, photo.label), self._settings)
        if detections.failure == "unreadable":
            raise PhotoError(detections.message)
        return detections.faces, refusal(photo, detections.failure)

    def identify(self, faces: list[Face], top: int) -> list[tuple[Face, Identification]]:
        """Return the detections that are faces, each with who it is."""
        rows = self.recognizer.identify_faces(faces, top=top, false_accept=self.false_accept)
        return [pair for pair in zip(faces, rows, strict=True) if pair[1].status != "no_face"]

    def enroll(self, photo: Upload, name: str, face: int | None, force: bool) -> Enrolment:
        """Return an enrolment that is on disk, or a conflict. Raise for a photo that is no use."""
        (enrolment,) = self.recognizer.enroll(
            photo.open(), name, face=face, force=force, min_face=self.min_face
        )
        if enrolment.status == "unreadable":
            raise PhotoError(enrolment.message)
        if enrolment.status == "no_face" and face is not None:
            raise RequestError(Code.NO_FACE, f"{photo.label}: it has no clear face number {face}.")
        if enrolment.status in _REFUSALS:
            raise refusal(photo, enrolment.status)
        return enrolment


def refusal(photo: Upload, status: str) -> RequestError:
    code, advice = _REFUSALS[status]
    return RequestError(code, f"{photo.label}: {advice}.")


def reworded(conflict: Enrolment, how_to_force: str) -> str:
    """Return a conflict's message, with the client's remedies in place of the command's."""
    message = str(conflict.message).replace(f"pass {option('force')}", how_to_force)
    return re.sub("`(move|rename)`", r"\1", message)


def turn(work: Work, *fields: str) -> Any:  # noqa: ANN401
    """Return a dependency that queues a request, and gives the photos in these fields.

    The body is read after admission and before the turn, so a slow upload holds up no worker.
    """

    async def wait(request: Request) -> AsyncIterator[Form]:
        with request.app.state.service.queues[work].place() as turns:
            form = await read_form(request, fields) if fields else Form([])
            async with turns:
                yield form

    return Depends(wait, scope="function")


async def _service(request: Request) -> Service:
    return request.app.state.service


async def _access(request: Request) -> Access:
    return request.app.state.access


Keys: TypeAlias = Annotated[Access, Depends(_access)]
Shared: TypeAlias = Annotated[Service, Depends(_service)]
PhotoToRecognize: TypeAlias = Annotated[Form, turn("recognition", "file")]
PhotoToEnroll: TypeAlias = Annotated[Form, turn("edits", "file")]
EDIT = (turn("edits"),)
LISTING = (turn("listings"),)
