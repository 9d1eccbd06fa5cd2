"""One photo to its faces. Threads and Dask workers both run this."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, TypeAlias

from polarface import models
from polarface.detection.face import Face
from polarface.detection.finder import DetectionSettings, find_faces, is_too_dark
from polarface.errors import PhotoError, UsageError, option
from polarface.methods.matcher import Matcher
from polarface.methods.registry import Method, get_matcher
from polarface.networks import FITTED, fingerprint
from polarface.recognizer.results import Faceless, Refused
from polarface.sources.folders import PhotoSource, find_photos, is_folder
from polarface.sources.reading import Photo, Source, is_source, label_of
from polarface.workers.base import Workers
from polarface.workers.cluster import cluster
from polarface.workers.forks import no_fork
from polarface.workers.threads import Threads

Progress: TypeAlias = Callable[[Iterable[Any], Any], Iterable[Any]]
"""Given results and their number (None if unknown), passes them on and shows how far they are."""

_DOMINANCE = 1.5  # how many times as wide as the next a face must be for the photo to be theirs


class Refusal(NamedTuple):
    status: Refused
    message: str


class Detections(NamedTuple):
    """A photo's faces, surest first."""

    label: str
    faces: list[Face]
    failure: Faceless
    """The status to report if no detection is a face."""
    message: str

    @property
    def largest(self) -> Face | None:
        """The largest sure face, or else the least doubtful one."""
        return max(self.faces, key=lambda face: face.sure * face.pose.unit, default=None)


def no_progress(results: Iterable[Any], total: int | None) -> Iterable[Any]:
    return results


def detect(
    photo: Source, *, cropped: bool = False, min_face: float | None = None, method: Method = None
) -> list[Face]:
    """Return the faces in one photo, as `identify` lists them. Raises PhotoError for a bad file.

    A photo without a sure face may give some that are not `Face.sure`. Those cannot be enrolled,
    but a gallery may know them.
    """
    settings = settings_for(get_matcher(method), cropped, min_face)
    detections = detect_photo(one_photo(photo), settings)
    if detections.failure == "unreadable":
        raise PhotoError(detections.message)
    return detections.faces


def settings_for(
    matcher: Matcher[Any], cropped: bool = False, min_face: float | None = None
) -> DetectionSettings:
    return DetectionSettings(cropped, min_face, matcher.pretrained)


def one_photo(photo: Source) -> PhotoSource:
    """Return the one photo that an argument must be."""
    if not is_source(photo):
        raise UsageError(f"This takes one photo, not {type(photo).__name__}.")
    if is_folder(photo):
        raise UsageError(f"{label_of(photo)}: this is a folder. Name one photo.")
    return find_photos(photo)[0]


@no_fork()
def detect_photo(source: PhotoSource, settings: DetectionSettings) -> Detections:
    """Find a photo's faces. A bad file is a result; a bad array or image raises PhotoError."""
    label = source.label
    try:
        photo = Photo(source.source, label=label)
        faces = find_faces(photo, settings)
        if not any(face.sure for face in faces) and is_too_dark(photo):
            advice = "it is too dark to show a face. Use a photo with more light"
            return Detections(label, faces, "too_dark", f"{label}: {advice}.")
    except PhotoError as error:
        if not source.path and not isinstance(source.source, bytes):
            raise
        return Detections(label, [], "unreadable", str(error))
    advice = "no face was found. Use a photo taken from the front"
    if not settings.cropped:
        advice += f", or {option('cropped')} if the picture is only the face"
    return Detections(label, faces, "no_face", f"{label}: {advice}.")


def main_face(detections: Detections, number: int | None = None) -> Face | Refusal:
    """Return the face to enrol: the one with this number, or else one that clearly dominates."""
    label, faces = detections.label, [face for face in detections.faces if face.sure]
    if not faces:
        return Refusal(detections.failure, detections.message)
    if number is not None:
        if chosen := [face for face in faces if face.number == number]:
            return chosen[0]
        return Refusal(
            "no_face",
            f"{label}: there is no face {number}, as it has {len(faces)}. "
            "Count them from 1, as identify lists them.",
        )
    largest, *others = sorted(faces, key=lambda face: -face.pose.unit)
    if others and largest.pose.unit < _DOMINANCE * others[0].pose.unit:
        return Refusal(
            "several_faces",
            f"{label}: it shows {len(faces)} faces, and none is clearly the largest. Choose one "
            f"with {option('face')}, by the number that identify gives it, or crop the photo.",
        )
    return largest


def photo_workers(
    photos: int | None, workers: int | None, scheduler: str | None, matcher: Matcher[Any]
) -> AbstractContextManager[Workers[PhotoSource]]:
    """Provide the cluster if one is named, or else threads."""
    if scheduler is None:
        return Threads(workers, photos)
    return cluster(scheduler, _version_with_models if matcher.pretrained else _version)


def _version() -> str:
    """Return a text that differs between machines that could give different answers."""
    from importlib.metadata import version

    fitted = sorted(file.name for file in FITTED.iterdir())
    return f"{version('polarface')} {fingerprint(*fitted)}"


def _version_with_models() -> str:
    return f"{_version()} {models.SHA256 if models.load() else 'without the models'}"
