"""One photo to the record that a gallery stores. Threads and Dask workers both run this."""

from typing import Any, NamedTuple

from polarface.detection.face import Face
from polarface.detection.finder import DetectionSettings
from polarface.detection.photos import Refusal, detect_photo, main_face
from polarface.enrolment.likeness import Probe
from polarface.gallery.pictures import as_stored
from polarface.gallery.records import Derived, Record, record_of
from polarface.methods.matcher import StagedMatcher
from polarface.search.derivation import derivation_of
from polarface.sources.folders import PhotoSource


class Prepared(NamedTuple):
    record: Record
    probe: Probe
    box: tuple[int, int, int, int]


def prepare_photo(
    photo: PhotoSource,
    *,
    name: str,
    number: int | None,
    settings: DetectionSettings,
    matcher: StagedMatcher[Any],
) -> Prepared | Refusal:
    """Prepare a photo's main face, or the face with this number."""
    face = main_face(detect_photo(photo, settings), number)
    return face if isinstance(face, Refusal) else prepare_face(face, name, matcher)


def prepare_face(face: Face, name: str, matcher: StagedMatcher[Any]) -> Prepared:
    """Describe a face once, for its template and for the search for look-alikes."""
    probe = Probe.of(name, as_stored(face.aligned), matcher)
    derived = Derived(derivation_of(matcher).id, probe.member.template, probe.member.code)
    return Prepared(record_of(face.aligned, derived), probe, face.box)
