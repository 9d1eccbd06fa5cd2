"""Writing what a scan has read to the store, in batches that are each committed whole."""

import time
from typing import NamedTuple

import numpy as np

from polarface.sightings.archive.importing import Import, import_regions
from polarface.sightings.archive.metadata import Metadata
from polarface.sightings.archive.survey import File
from polarface.sightings.guesses.guesser import Guess, Guesser
from polarface.sightings.store.contents import Changes
from polarface.sightings.store.crops import Crop
from polarface.sightings.store.schema import Kind, Source
from polarface.sources.areas import Area

BATCH_SECONDS = 2.0  # the work that a kill may lose, against the cost of a commit


class Reading(NamedTuple):
    """A photo as a scan has read it."""

    file: File
    digest: str
    metadata: Metadata
    number: int = 0  # of its source, if the store has this photo already
    faces: tuple[tuple[Crop, Guess], ...] = ()  # otherwise
    is_first: bool = False  # whether the store has known neither its content nor its stem

    @property
    def source(self) -> Source:
        file, metadata = self.file, self.metadata
        # Without their stamps, sidecars that could not be read are tried again.
        stamp = file.own_stamp if metadata.problems else file.stamp
        shape = *metadata.upright_size, metadata.orientation
        marks = metadata.checksum, bool(metadata.ours)
        return Source(Kind.PHOTO, file.path, metadata.time, *shape, self.digest, stamp, *marks)


class Recorder:
    """`added` has the number of each new source by its path, and `names` counts the regions."""

    def __init__(self, guesser: Guesser, sources: int) -> None:
        self._guesser, self._batch = guesser, list[Reading]()
        self._due = time.monotonic() + BATCH_SECONDS
        self._sources = sources  # how many the store had when this scan last looked
        self._by_others: dict[tuple[str, str], int] = {}
        self.added: dict[str, int] = {}
        self.faces = self.names = 0

    def add(self, reading: Reading) -> None:
        self._batch.append(reading)
        if time.monotonic() > self._due:
            self.commit()

    def commit(self) -> None:
        batch, self._batch = self._batch, []
        if batch:
            with self._guesser.store.editing() as changes:
                imports = [_update(changes, each) for each in batch if each.number]
                imports += self._add(changes, [each for each in batch if not each.number])
                self.names += import_regions(changes, list(filter(None, imports)))
        self._due = time.monotonic() + BATCH_SECONDS

    def _add(self, changes: Changes, readings: list[Reading]) -> list[Import]:
        for number in range(self._sources, changes.header.sources):  # another scan's
            if source := changes.sources.get(number):
                self._by_others[source.place, source.digest] = number
        new = []
        for each in readings:
            number = self._by_others.get((each.file.path, each.digest), 0)
            self.added[each.file.path] = number or changes.sources.add(each.source)
            new += [] if number else [(self.added[each.file.path], each)]
        self._sources = changes.header.sources

        ids = changes.add_faces([(number, crop) for number, each in new for crop, _ in each.faces])
        self._guesser.record(changes, ids, [guess for _, each in new for _, guess in each.faces])
        self.faces += sum(face.sure for _, each in new for face, _ in each.faces)
        imports = []
        for number, each in new:
            ours = [x for x in each.metadata.ours if x.mark == "confirmed" and each.is_first]
            if regions := ours + each.metadata.regions:
                imports.append(Import(number, ids[changes.faces["source"][ids] == number], regions))
        return imports


def _update(changes: Changes, reading: Reading) -> Import | None:
    """Note a known photo's new place, stamp and sidecars. Return its regions if they are new."""
    number, after = reading.number, reading.source
    if (before := changes.sources.get(number)) is None:
        return None
    # A sidecar that is broken, or was not copied with its photo, withdraws no name.
    if reading.metadata.problems or (
        before.regions and not after.regions and not reading.file.sidecars
    ):
        after = before._replace(place=after.place, stamp=after.stamp)
    changes.update_source(number, after._replace(exported=after.exported or before.exported))
    if (before.orientation, before.regions) == (after.orientation, after.regions):
        return None
    ids, boxes = changes.faces_in(number), changes.faces["box"]
    for id in ids.tolist():
        area = Area.of_box(boxes[id].tolist(), (before.width, before.height)).stored(
            before.orientation
        )
        boxes[id] = np.array(area.upright(after.orientation).box((after.width, after.height)))
    return (
        Import(number, ids, reading.metadata.regions) if before.regions != after.regions else None
    )
