"""One photo to the record that a gallery stores. Threads and Dask workers both run this."""

from polarface.detection.finder import DetectionSettings
from polarface.gallery.records import Derivation, Record, make_record
from polarface.recognizer.detection import Refusal, detect_photo, main_face
from polarface.sources.folders import PhotoSource


def prepare(
    source: PhotoSource, settings: DetectionSettings, derivation: Derivation
) -> Record | Refusal:
    """Return the record of the one person in a photo."""
    face = main_face(detect_photo(source, settings))
    return face if isinstance(face, Refusal) else make_record(face.aligned, derivation)
