"""Each photo's face, found and described once for all the galleries that it serves in."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from polarface.detection.face import Face
from polarface.detection.finder import DetectionSettings
from polarface.evaluation.labels import Labelled
from polarface.gallery.pictures import as_stored
from polarface.methods.matcher import Matcher
from polarface.recognizer.detection import (
    Progress,
    Refusal,
    detect_photo,
    main_face,
    photo_workers,
)
from polarface.search.memory import Member
from polarface.sources.folders import PhotoSource
from polarface.workers.forks import no_fork


class Method(NamedTuple):
    """A matcher, and how its faces are found."""

    matcher: Matcher[Any]
    settings: DetectionSettings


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
    methods: Sequence[Method],
    *,
    workers: int | None,
    scheduler: str | None,
    progress: Progress,
) -> list[Sequence[Sample]]:
    """Return each method's samples, in the order of the photos."""
    neediest = max((method.matcher for method in methods), key=lambda matcher: matcher.pretrained)
    with photo_workers(len(photos), workers, scheduler, neediest) as pool:
        started = (
            pool.start(partial(_sample, methods, each.name if enrol else None), each.photo)
            for each, enrol in zip(photos, to_enrol, strict=True)
        )
        return list(zip(*progress(pool.in_order(started), len(photos)), strict=True))


@no_fork()
def _sample(methods: Sequence[Method], enrol_as: str | None, photo: PhotoSource) -> list[Sample]:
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
