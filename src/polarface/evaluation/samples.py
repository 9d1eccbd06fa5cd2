"""Each photo examined once, and galleries of any choice of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import SupportsIndex

import numpy as np
from numpy.typing import NDArray

from polarface.detection.faces import Face
from polarface.gallery.pictures import decode
from polarface.gallery.records import Record, make_record
from polarface.gallery.snapshot import Entry, Snapshot
from polarface.imaging.aligned import AlignedFace
from polarface.recognizer.examining import (
    Examined,
    Progress,
    examine,
    photo_workers,
    sure_faces_by_size,
)
from polarface.recognizer.preparing import DERIVATION
from polarface.sources.folders import PhotoSource


@dataclass(frozen=True)
class Sample:
    """A photo's main face, and its record if it is to be enrolled and can be."""

    examined: Examined
    to_enrol: bool
    record: Record | None

    @property
    def face(self) -> Face | None:
        return next(iter(self.examined.faces), None)

    @cached_property
    def stored_face(self) -> AlignedFace:
        assert self.record is not None
        return decode(self.record.picture, None, self.record.framing)


def take_samples(
    photos: Sequence[PhotoSource],
    to_enrol: Iterable[bool],
    *,
    cropped: bool,
    workers: int | None,
    scheduler: str | None,
    progress: Progress,
) -> list[Sample]:
    with photo_workers(len(photos), workers, scheduler) as finders:
        started = (
            finders.start(partial(_take_sample, cropped=cropped, enrol=enrol), photo)
            for photo, enrol in zip(photos, to_enrol, strict=True)
        )
        return list(progress(finders.in_order(started), len(photos)))


def _take_sample(photo: PhotoSource, *, cropped: bool, enrol: bool) -> Sample:
    examined = examine(photo, cropped=cropped)
    main = (sure_faces_by_size(examined) or examined.faces)[:1]  # the label is of the largest
    record = None
    if enrol and main and main[0].sure:
        record = make_record(AlignedFace.from_crop(main[0].crop, main[0].framing), DERIVATION)
    return Sample(examined._replace(faces=main), enrol, record)


class SampleGallery(Snapshot):
    """What a search reads of a gallery, straight from memory: a split may need thousands."""

    def __init__(self, named: Iterable[tuple[str, Sample]]) -> None:
        self._rows = [(name, each.record, each) for name, each in named if each.record]
        self.names = {name for name, _, _ in self._rows}
        self.people = len(self.names)

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def codes(self) -> NDArray[np.uint8]:
        codes = b"".join(record.derived.code for _, record, _ in self._rows)
        return np.frombuffer(codes, np.uint8).reshape(len(self), -1)

    def entries(self, rows: Iterable[SupportsIndex]) -> list[Entry]:
        chosen = (self._rows[row] for row in rows)
        return [
            Entry("", name, record.derived.template, record.framing) for name, record, _ in chosen
        ]

    def faces(self, rows: Iterable[SupportsIndex]) -> list[AlignedFace]:
        return [self._rows[row][2].stored_face for row in rows]
