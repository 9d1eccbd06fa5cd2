"""The store inside a transaction. A face's id is its place in `faces` and in `guesses`."""

import os
import sqlite3
import time
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple, Self

import numpy as np

from polarface.arrays import Numbers
from polarface.detection.face import Face
from polarface.imaging.aligned import FRAME
from polarface.sightings.store import crops, sketches
from polarface.sightings.store.rows import (
    Records,
    SourceChunks,
    Sources,
    Table,
    Vectors,
    writable,
)
from polarface.sightings.store.schema import (
    EXAMPLE,
    FACE,
    GUESS,
    TAG,
    Act,
    Header,
    Kind,
    Source,
    write_header,
)

_ARRAYS = "faces", "guesses", "tags", "examples"


class Loaded(NamedTuple):
    """What is kept in memory of one revision. Nothing changes it, but that sources are added."""

    header: Header
    faces: Records
    guesses: Records
    tags: Records
    examples: Records
    sources: SourceChunks

    @classmethod
    def read(cls, connection: sqlite3.Connection, header: Header) -> Self:
        def records(name: str, dtype: np.dtype[np.void], count: int) -> Records:
            if count == 1 and name in ("faces", "guesses"):  # a new store has no row for face 0
                return np.zeros(1, dtype)
            return Table(connection, name).read_records(dtype, count)

        return cls(
            header,
            records("faces", FACE, header.faces),
            records("guesses", GUESS, header.faces),
            records("tags", TAG, header.tags),
            records("examples", EXAMPLE, header.examples),
            {},
        )


def clock_seconds(moment: datetime) -> int:
    """Return what the clock on the wall showed, in seconds from 1970. Few photos give a zone."""
    return int(moment.replace(tzinfo=UTC).timestamp())


class Contents:
    """Valid until its transaction ends. The arrays stay valid, as they were then."""

    def __init__(self, connection: sqlite3.Connection, loaded: Loaded) -> None:
        self.header, self.faces, self.guesses, self.tags, self.examples, chunks = loaded
        self.sources = Sources(Table(connection, "sources"), self.header, chunks)
        self.vectors = Vectors(Table(connection, "vectors"))
        self.pictures = Table(connection, "pictures")
        self.snapshots = Table(connection, "snapshots")

    def person(self, name: str) -> int:
        """Return a person's number, or 0 if nothing here names them."""
        people = self.header.people
        return people.index(name) if name in people else 0

    def has_picture(self, id: int) -> bool:
        return 0 < id < len(self.faces) and bool(self.faces["confidence"][id])

    def face(self, id: int) -> Face:
        """Return a face that has a picture, with that picture as its photo."""
        yaw, confidence = (float(self.faces[field][id]) for field in ("yaw", "confidence"))
        aligned, size = crops.decode(self.pictures[id], yaw), (FRAME.width, FRAME.height)
        return Face(aligned, replace(FRAME.pose, yaw=yaw), confidence, size)

    def faces_in(self, source: int) -> Numbers:
        return np.flatnonzero(self.faces["source"] == source)

    def erasable(self, kind: Kind) -> Numbers:
        """A face that teaches is the gallery's, and stays for as long as it does."""
        ids = np.flatnonzero((self.faces["kind"] == kind) & ~self.faces["teaches"])
        return ids[~np.isin(self.faces["example"][ids], self.examples["key"])]


class Changes(Contents):
    """Contents that may be changed. The arrays are copies, and `finish` writes what differs."""

    def __init__(self, connection: sqlite3.Connection, loaded: Loaded) -> None:
        faces, guesses, tags, examples = (writable(getattr(loaded, name)) for name in _ARRAYS)
        header, sources = deepcopy(loaded.header), dict(loaded.sources)
        super().__init__(connection, Loaded(header, faces, guesses, tags, examples, sources))
        self._connection, self._before = connection, loaded
        self._changes_before = connection.total_changes

    def add_person(self, name: str) -> int:
        """Return the person's number. It is freed when nothing refers to it."""
        if name not in self.header.people:
            self.header.people.append(name)
        return self.person(name)

    def add_faces(self, found: Sequence[tuple[int, crops.Crop]]) -> Numbers:
        """Add faces, each with the number of its source, and return their ids."""
        ids = np.arange(len(found)) + len(self.faces)
        self.faces, self.guesses = (writable(each, len(ids)) for each in (self.faces, self.guesses))
        for id, (source, crop) in zip(ids.tolist(), found, strict=True):
            self.replace_face(id, crop)
            self.put_in(id, source)
        return ids

    def replace_face(self, id: int, crop: crops.Crop) -> None:
        """Give a face another picture, which has no guess yet."""
        face, self.guesses[id] = self.faces[id], 0
        face["box"], face["confidence"], face["yaw"], face["quality"], self.pictures[id] = crop

    def put_in(self, ids: int | Numbers, number: int) -> None:
        """Give faces to a source, or show them a change in its kind or time."""
        source = self.sources[number]
        self.faces["source"][ids], self.faces["kind"][ids] = number, source.kind
        self.faces["time"][ids] = clock_seconds(datetime.fromisoformat(source.time))

    def update_source(self, number: int, source: Source) -> None:
        before, self.sources[number] = self.sources[number], source
        if (before.kind, before.time) != (source.kind, source.time):
            self.put_in(self.faces_in(number), number)

    def add_tags(self, ids: Numbers, act: Act, person: int = 0) -> None:
        new = np.zeros(len(ids), TAG)
        new["face"], new["act"], new["person"], new["time"] = ids, act, person, time.time()
        self.tags = np.concatenate([self.tags, new])

    def erase(self, ids: Numbers) -> None:
        """Erase faces. A source that is left without any goes too, unless it is a photo."""
        ids = np.unique(ids)
        sources = self.faces["source"][ids[self.faces["kind"][ids] > Kind.PHOTO]]
        for id in ids.tolist():
            self.pictures[id] = b""
        self.vectors[ids] = np.zeros((len(ids), sketches.SIZE), np.int8)
        self.faces[ids] = self.guesses[ids] = 0
        self.tags = self.tags[~np.isin(self.tags["face"], ids)]
        for number in np.setdiff1d(sources, self.faces["source"]).tolist():
            self.sources[number], self.snapshots[number] = None, b""

    def finish(self) -> Loaded:
        """Write what has changed, under a new revision, and return the result."""
        header = self.header
        self.sources.flush()
        for name in _ARRAYS:
            table = Table(self._connection, name)
            table.write_records(getattr(self._before, name), getattr(self, name))
            getattr(self, name).flags.writeable = False
        header.faces, header.tags = len(self.faces), len(self.tags)
        header.examples = len(self.examples)
        used = np.zeros(len(header.people), bool)
        for people in self.tags["person"], self.faces["imported"], self.examples["person"]:
            used[people] = True
        header.people = [name if used[at] else "" for at, name in enumerate(header.people)]
        if header != self._before.header or self._connection.total_changes != self._changes_before:
            header.revision = int.from_bytes(os.urandom(7))
            write_header(self._connection, header)
        return Loaded(
            header, self.faces, self.guesses, self.tags, self.examples, self.sources.chunks
        )
