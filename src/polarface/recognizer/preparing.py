"""One photo to the record that a gallery stores. Threads and Dask workers both run this."""

from typing import NamedTuple

from polarface.gallery.records import Derivation, Record, make_record
from polarface.imaging.aligned import AlignedFace
from polarface.recognizer.examining import examine, sure_faces_by_size
from polarface.recognizer.results import Refused
from polarface.search.search import CODE_BYTES, METHOD_VERSION, derive
from polarface.sources.folders import PhotoSource

DERIVATION = Derivation(METHOD_VERSION, CODE_BYTES, lambda face: derive(face.crop))

_DOMINANCE = 1.5  # how many times as wide as the next a face must be for the photo to be theirs


class Refusal(NamedTuple):
    status: Refused
    message: str


def prepare(found: PhotoSource, *, cropped: bool) -> Record | Refusal:
    """Return the record of the one person in a photo."""
    examined = examine(found, cropped=cropped)
    faces = sure_faces_by_size(examined)
    if not faces:
        return Refusal(examined.otherwise, examined.message)
    if len(faces) > 1 and faces[0].pose.unit < _DOMINANCE * faces[1].pose.unit:
        return Refusal(
            "several_faces",
            f"{found.label}: it shows {len(faces)} faces, and none is clearly the largest. "
            "Crop it to one person.",
        )
    return make_record(AlignedFace.from_crop(faces[0].crop, faces[0].framing), DERIVATION)
