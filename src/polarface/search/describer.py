"""Photos to described faces, on threads or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, NamedTuple, Self
lazy from importlib.metadata import version

from numpy.typing import ArrayLike

from polarface import models
from polarface.detection.boxes import faces_in_boxes
from polarface.detection.face import Face
from polarface.detection.finder import DetectionSettings
from polarface.detection.photos import Detections, detect_photo
from polarface.methods.matcher import Matcher
from polarface.networks import FITTED, fingerprint
from polarface.sources.folders import PhotoSource
from polarface.sources.reading import Photo
from polarface.workers.base import Workers
from polarface.workers.cluster import cluster
from polarface.workers.threads import Threads, run_job


class Described(NamedTuple):
    """A photo's faces, ready to be searched for."""

    detections: Detections
    descriptions: list[object]


class Describer(NamedTuple):
    """A matcher, and how its faces are found. It is sent to a cluster's workers."""

    matcher: Matcher[Any]
    settings: DetectionSettings

    @classmethod
    def of(
        cls, matcher: Matcher[Any], cropped: bool = False, min_face: float | None = None
    ) -> Self:
        return cls(matcher, DetectionSettings(cropped, min_face, yunet=matcher.suits_yunet))

    @property
    def needs_models(self) -> bool:
        return self.matcher.needs_models or self.settings.yunet

    def detect(self, photo: PhotoSource) -> Detections:
        return run_job(detect_photo, photo, self.settings)

    def in_boxes(self, photo: PhotoSource, boxes: ArrayLike) -> list[Face]:
        return run_job(faces_in_boxes, Photo(photo.source, label=photo.label), boxes, self.settings)

    def describe(self, photo: PhotoSource) -> Described:
        detections = self.detect(photo)
        faces = (face.aligned for face in detections.faces)
        return Described(detections, [run_job(self.matcher.describe, face) for face in faces])


class Machines(NamedTuple):
    """Where photos are worked on."""

    workers: int | None = None
    scheduler: str | None = None

    def threads(self, items: int | None) -> Threads[Any]:
        return Threads(self.workers, items)

    def for_photos(
        self, photos: int | None, needs_models: bool
    ) -> AbstractContextManager[Workers[PhotoSource]]:
        """Provide the cluster if one is named, or else threads."""
        if self.scheduler is None:
            return self.threads(photos)
        return cluster(self.scheduler, partial(_version, needs_models))

    def map_described[Result](
        self,
        work: Callable[[tuple[int, Described]], Result],
        describer: Describer,
        photos: Iterable[PhotoSource],
        count: int | None,
        live: bool = False,
    ) -> Iterator[Result]:
        """Yield the work on each photo's place and faces. The work never leaves this machine."""
        with self.threads(count) as threads:
            if (
                self.scheduler is None
            ):  # one job a photo, so that its faces stay in one core's cache
                both = partial(_describe_and_work, describer, work)
                yield from threads.map(both, enumerate(photos), live=live)
                return
            with self.for_photos(count, describer.needs_models) as remote:
                described = remote.map(describer.describe, photos, live=live)
                yield from threads.map(work, enumerate(described), live=live)


def _describe_and_work[Result](
    describer: Describer,
    work: Callable[[tuple[int, Described]], Result],
    numbered: tuple[int, PhotoSource],
) -> Result:
    return work((numbered[0], describer.describe(numbered[1])))


def _version(with_models: bool) -> str:
    """Return a text that differs between machines that could give different answers."""
    fitted = fingerprint(*sorted(file.name for file in FITTED.iterdir()))
    return f"{version('polarface')} {fitted} {with_models and models.load() and models.SHA256}"
