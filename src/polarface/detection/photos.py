"""One photo to its faces. Threads and Dask workers both run this."""

from typing import Literal, NamedTuple, Self

from polarface.detection.face import Face
from polarface.detection.finder import DetectionSettings, find_faces, is_too_dark
from polarface.errors import Message, PhotoError, UsageError
from polarface.sources.folders import PhotoSource, find_photos, is_folder
from polarface.sources.reading import Photo, Source, is_source, label_of

type Faceless = Literal["no_face", "too_dark", "unreadable"]
type Refused = (
    Literal["several_faces", "several_people", "conflict", "mismatch", "bad_name"] | Faceless
)

_DOMINANCE = 1.5  # how many times as wide as the next a face must be for the photo to be theirs


class Refusal(NamedTuple):
    """Why a photo is of no use."""

    status: Refused
    cause: str
    """A sentence that names the photo."""
    remedy: str = ""
    """What to do in Python or a command. The server words its own."""
    other: str | None = None
    """The person whom it clearly shows."""
    forcible: bool = False

    @property
    def message(self) -> str:
        return Message("{0} {1}", self.cause, self.remedy) if self.remedy else self.cause


class Detections(NamedTuple):
    """A photo's faces, surest first."""

    label: str
    faces: list[Face]
    failure: Refusal
    """What to report if no detection is a face."""

    def checked(self) -> Self:
        """Raise a PhotoError if the photo could not be read."""
        if self.failure.status == "unreadable":
            raise PhotoError(self.failure.cause)
        return self

    @property
    def largest(self) -> Face | None:
        """The largest sure face, or else the least doubtful one."""
        return max(self.faces, key=lambda face: face.sure * _size(face), default=None)


def one_photo(photo: Source) -> PhotoSource:
    """Return the one photo that an argument must be."""
    if not is_source(photo):
        raise UsageError(f"This takes one photo, not {type(photo).__name__}.")
    if is_folder(photo):
        raise UsageError(f"{label_of(photo)}: this is a folder. Name one photo.")
    return find_photos(photo)[0]


def detect_photo(source: PhotoSource, settings: DetectionSettings) -> Detections:
    """Find a photo's faces. A bad file is a result; a bad array or image raises PhotoError."""
    label = source.label
    if isinstance(source.source, Face):
        doubt = Refusal("no_face", f"{label}: this may be no face.", "Use a clearer photo.")
        return Detections(label, [source.source], doubt)
    try:
        photo = Photo(source.source, label=label)
        faces = find_faces(photo, settings)
        if not any(face.sure for face in faces) and is_too_dark(photo):
            cause = f"{label}: it is too dark to show a face."
            return Detections(
                label, faces, Refusal("too_dark", cause, "Use a photo with more light.")
            )
    except PhotoError as error:
        if not source.path and not isinstance(source.source, bytes):
            raise
        return Detections(label, [], Refusal("unreadable", str(error)))
    cropping = "" if settings.cropped else ", or {cropped} if the picture is only the face"
    remedy = Message(f"Use a photo taken from the front{cropping}.")
    return Detections(label, faces, Refusal("no_face", f"{label}: no face was found.", remedy))


def main_face(detections: Detections, number: int | None = None) -> Face | Refusal:
    """Return the face to enrol: the one with this number, or else one that clearly dominates."""
    label, faces = detections.label, [face for face in detections.faces if face.sure]
    if not faces:
        return detections.failure
    if number is not None:
        if chosen := [face for face in faces if face.number == number]:
            return chosen[0]
        return Refusal(
            "no_face",
            f"{label}: there is no face {number}, as it has {len(faces)}.",
            "Count them from 1, as identify lists them.",
        )
    largest, *others = sorted(faces, key=_size, reverse=True)
    if others and _size(largest) < _DOMINANCE * _size(others[0]):
        return Refusal(
            "several_faces",
            f"{label}: it shows {len(faces)} faces, and none is clearly the largest.",
            Message(
                "Choose one with {face}, by the number that identify gives it, or crop the photo."
            ),
        )
    return largest


def _size(face: Face) -> float:
    """Return a measure of its width, times the share of it that lies inside the photo."""
    _, _, width, height = face.box
    return width * height / face.pose.unit
