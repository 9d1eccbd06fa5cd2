"""Photos to names."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

from polarface.detection.faces import Face
from polarface.errors import UsageError
from polarface.recognizer.examining import Examined, examine, photo_workers, sure_faces_by_size
from polarface.recognizer.results import Identification, Verification
from polarface.search.search import METHODS, Verdict, compare
from polarface.sources.folders import PhotoSource
from polarface.workers.threads import Threads

Judge: TypeAlias = Callable[[Face], Verdict]


def check_options(false_accept: float, top: int = 1, method: str | None = None) -> None:
    if not 0 < false_accept < 1:
        raise UsageError(
            f"The false-accept rate must lie between 0 and 1, not at {false_accept}. "
            "For 1%, write 0.01."
        )
    if top < 1:
        raise UsageError(f"The number of candidates must be at least 1, not {top}.")
    if method is not None and method not in METHODS:
        raise UsageError(f"There is no method {method!r}. Choose from: {', '.join(METHODS)}.")


def identify_photos(
    photos: list[PhotoSource],
    judge: Judge,
    *,
    cropped: bool,
    workers: int | None,
    scheduler: str | None,
) -> Iterator[list[Identification]]:
    """Yield each photo's rows, in order."""
    look = partial(examine, cropped=cropped)
    with photo_workers(len(photos), workers, scheduler) as finders:
        if scheduler is None:
            yield from finders.map(lambda photo: name_faces(look(photo), judge), photos)
        else:  # the gallery never leaves this machine, so the faces come back to be searched
            examined = finders.map(look, photos)
            with Threads[Examined](workers, len(photos)) as searchers:
                yield from searchers.map(partial(name_faces, judge=judge), examined)


def name_faces(examined: Examined, judge: Judge) -> list[Identification]:
    """Return a row for each face, or one row that says why there is none."""
    verdicts = [(face, judge(face)) for face in examined.faces]
    rows = [
        _row(examined.label, face, verdict)
        for face, verdict in verdicts
        if verdict.status != "no_face"
    ]
    return rows or [Identification(examined.label, examined.otherwise, message=examined.message)]


def verify_pair(first: Examined, second: Examined, false_accept: float) -> Verification:
    """Compare the main face of one photo with that of the other."""
    pair = (first, second)
    for photo in sorted(pair, key=lambda photo: photo.otherwise != "unreadable"):
        if not photo.faces:
            return Verification(photo.otherwise, message=photo.message)
    face, other = ((sure_faces_by_size(photo) or photo.faces)[0] for photo in pair)
    verdict = compare(face, other, false_accept=false_accept)
    if verdict.status == "no_face":
        doubted = second if face.sure else first
        return Verification(doubted.otherwise, message=doubted.message)
    return Verification(verdict.status, verdict.score)


def _row(label: str, face: Face, verdict: Verdict) -> Identification:
    return Identification(
        label,
        verdict.status,
        verdict.name,
        verdict.score,
        verdict.candidates,
        face.box,
        float(face.pose.rotation),
        float(face.pose.scale),
    )
