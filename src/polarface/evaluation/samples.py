"""Each photo's face, found and described once for all the galleries that it serves in."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from polarface.detection.face import Face
from polarface.detection.finder import DetectionSettings
from polarface.detection.photos import Refusal, detect_photo, main_face
from polarface.evaluation.labels import Labelled
from polarface.gallery.pictures import as_stored
from polarface.search.describer import Describer, Machines
from polarface.search.memory import Member
from polarface.sources.folders import PhotoSource
from polarface.workers.base import Progress


class Sample(NamedTuple):
    """One photo as one method sees it."""

    face: Face | None
    """The largest, which the label is taken to mean."""
    refusal: Refusal | None
    """Why `enroll` would not take the photo."""
    description: object = None
    member: Member | None = None
    """None unless the split enrols the photo and it is not refused."""


def take_samples(
    photos: Sequence[Labelled],
    to_enrol: Iterable[bool],
    methods: Sequence[Describer],
    machines: Machines,
    progress: Progress,
) -> list[Sequence[Sample]]:
    """Return each method's samples, in the order of the photos."""
    with machines.for_photos(len(photos), any(each.needs_models for each in methods)) as pool:
        started = (
            pool.start(partial(_sample, methods, each.name if enrol else None), each.photo)
            for each, enrol in zip(photos, to_enrol, strict=True)
        )
        return list(zip(*progress(pool.in_order(started), len(photos)), strict=True))


def _sample(methods: Sequence[Describer], enrol_as: str | None, photo: PhotoSource) -> list[Sample]:
    detected: dict[DetectionSettings, Sample] = {}
    samples = []
    for matcher, settings in methods:
        if settings not in detected:
            detected[settings] = _detect(photo, settings, stored=enrol_as is not None)
        face, refusal, *_ = detected[settings]
        description = matcher.describe(face.aligned) if face else None
        member = None
        if face and enrol_as is not None and refusal is None:
            member = Member.of(enrol_as, face.aligned, matcher, description)
        samples.append(Sample(face, refusal, description, member))
    return samples


def _detect(photo: PhotoSource, settings: DetectionSettings, *, stored: bool) -> Sample:
    detections = detect_photo(photo, settings)
    face = main_face(detections)
    if isinstance(face, Refusal):
        return Sample(detections.largest, face)
    return Sample(replace(face, aligned=as_stored(face.aligned)) if stored else face, None)
