"""One photo to its faces. Threads and Dask workers both run this."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, TypeAlias

from polarface.detection.faces import Face, find_faces, is_too_dark
from polarface.errors import PhotoError
from polarface.recognizer.results import Faceless
from polarface.search.search import METHOD_VERSION
from polarface.sources.folders import PhotoSource
from polarface.sources.reading import Photo
from polarface.workers.base import Workers
from polarface.workers.cluster import cluster
from polarface.workers.threads import Threads

Progress: TypeAlias = Callable[[Iterable[Any], int], Iterable[Any]]
"""Given the photos' results and their number, passes them on and shows how far they have come."""


class Examined(NamedTuple):
    """A photo's faces, surest first, and what to report should none of them prove to be one."""

    label: str
    faces: list[Face]
    otherwise: Faceless
    message: str


def examine(found: PhotoSource, *, cropped: bool = False) -> Examined:
    """Find a photo's faces. A bad file is a result; a bad array or image raises PhotoError."""
    label = found.label
    try:
        photo = Photo(found.source, label=label)
        faces = find_faces(photo, cropped=cropped)
        if not any(face.sure for face in faces) and is_too_dark(photo):
            advice = "it is too dark to show a face. Use a photo with more light"
            return Examined(label, faces, "too_dark", f"{label}: {advice}.")
    except PhotoError as error:
        if not found.path and not isinstance(found.source, bytes):
            raise
        return Examined(label, [], "unreadable", str(error))
    remedy = "" if cropped else ", or --cropped if the picture is only the face"
    advice = f"no face was found. Use a photo taken from the front{remedy}"
    return Examined(label, faces, "no_face", f"{label}: {advice}.")


def sure_faces_by_size(examined: Examined) -> list[Face]:
    """Return the faces that need no second opinion, the largest first."""
    return sorted((face for face in examined.faces if face.sure), key=lambda face: -face.pose.unit)


def photo_workers(
    photos: int, workers: int | None, scheduler: str | None
) -> AbstractContextManager[Workers[PhotoSource]]:
    """Provide the cluster if one is named, or else threads."""
    return Threads(workers, photos) if scheduler is None else cluster(scheduler, _method_version)


def _method_version() -> str:
    return METHOD_VERSION
