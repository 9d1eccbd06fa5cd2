"""What the routes share, and the dependencies through which they get it."""

from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal

from fastapi import Depends, Request

from polarface.detection.face import Face
from polarface.detection.photos import Detections, Refusal
from polarface.enrolment.results import Enrolment
from polarface.errors import PhotoError
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.matcher import Matcher
from polarface.recognizer import Recognizer
from polarface.search.describer import Describer
from polarface.search.identification import check_options
from polarface.search.results import Identification
from polarface.service.failures import Code, RequestError
from polarface.service.keys import Access
from polarface.service.queues import Queue
from polarface.service.uploads import Form, Upload, read_form
from polarface.sources.folders import PhotoSource
from polarface.workers.threads import thread_count

type Work = Literal["recognition", "edits", "listings", "pictures", "upkeep"]

_REMEDIES = {
    "no_face": (Code.NO_FACE, "Use a clear photo taken from the front."),
    "too_dark": (Code.NO_FACE, "Use a photo with more light."),
    "several_faces": (Code.SEVERAL_FACES, "Crop it to one."),
}


class Service:
    """A Recognizer with the settings that the server was started with."""

    def __init__(
        self,
        recognizer: Recognizer,
        *,
        method_chosen: bool,
        workers: int | None = None,
        min_face: float | None = None,
        false_accept: float = DEFAULT_FALSE_ACCEPT,
    ) -> None:
        check_options(false_accept)
        self.recognizer, self._method_chosen = recognizer, method_chosen
        self.min_face, self.false_accept = min_face, false_accept
        self.workers = thread_count(workers)
        self._describer()  # a wrong option stops the server before it starts
        self.queues: dict[Work, Queue] = {
            "recognition": Queue(self.workers),
            "edits": Queue(2),
            "listings": Queue(2),
            "pictures": Queue(2),
            "upkeep": Queue(1),
        }

    @property
    def matcher(self) -> Matcher[Any]:
        """The default method changes when missing models arrive."""
        return self.recognizer.searcher().matcher

    @property
    def models(self) -> Literal["ready", "missing", "unused"]:
        if self.matcher.needs_models:
            return "ready"
        return "unused" if self._method_chosen else "missing"

    def _describer(self) -> Describer:
        return Describer.of(self.matcher, min_face=self.min_face)

    def detect(self, photo: Upload) -> Detections:
        return self._describer().detect(PhotoSource(photo.content, photo.label)).checked()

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
        if enrolment.status in _REMEDIES:
            raise refusal(enrolment)
        return enrolment


def refusal(refused: Refusal | Enrolment) -> RequestError:
    """Return the error for a photo that is of no use, with a client's remedy."""
    code, remedy = _REMEDIES[refused.status]
    return RequestError(code, f"{refused.cause} {remedy}")


def doubt_message(refused: Enrolment, how_to_force: str) -> str:
    """Return why a face was not added under this name, with a client's remedy."""
    if refused.forcible:
        return f"{refused.cause} Check the name. If it is right, {how_to_force}."
    return f"{refused.cause} If that is the mistake, move it or rename that person."


def turn(work: Work, *fields: str) -> Any:  # noqa: ANN401
    """Return a dependency that queues a request, and gives the photos in these fields.

    The body is read after admission and before the turn, so a slow upload holds up no worker.
    """

    async def wait(request: Request) -> AsyncIterator[Form]:
        with request.app.state.service.queues[work].place() as turns:
            form = await read_form(request, fields)
            async with turns:
                yield form

    return Depends(wait, scope="function")


async def _service(request: Request) -> Service:
    return request.app.state.service


async def _access(request: Request) -> Access:
    return request.app.state.access


async def _opens_archive(request: Request) -> bool:
    return request.state.opens_archive


OpensArchive = Annotated[bool, Depends(_opens_archive)]
Keys = Annotated[Access, Depends(_access)]
Shared = Annotated[Service, Depends(_service)]
PhotoToRecognize = Annotated[Form, turn("recognition", "file")]
PhotoToEnroll = Annotated[Form, turn("edits", "file")]
EDIT = (turn("edits"),)
LISTING = (turn("listings"),)
PICTURES = (turn("pictures"),)
