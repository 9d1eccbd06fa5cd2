"""The store's file format. docs/sightings.md describes it; a change here needs a new FORMAT.

As in a gallery, whatever is personal lies in a `content` column, as `pack` makes it.
"""

import json
import sqlite3
from dataclasses import asdict, dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from polarface.gallery.schema import FileKind, pack, unpack, value_of
from polarface.sightings.store import sketches

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"PolS")
SUFFIX = ".sightings"
CHUNK = 512  # records in a row

_TABLES = "header sources faces tags pictures snapshots examples guesses vectors"
STATEMENTS = tuple(
    f"CREATE TABLE {table} (number INTEGER PRIMARY KEY, content BLOB NOT NULL)"
    for table in _TABLES.split()
)


class Kind(IntEnum):
    """Where a face was seen."""

    ERASED = 0
    PHOTO = 1
    MISSING = 2  # a photo that has left its folder, kept for its tags
    UPLOAD = 3  # a photo that was dropped on the page
    VISIT = 4


class Act(IntEnum):
    """What a tag says."""

    NAME = 1
    NOT = 2
    IGNORE = 3


class Stage(IntEnum):
    """How far a face's guess has got."""

    UNDESCRIBED = 0  # it has no vector
    UNPLACED = 1  # its vector has not been compared with the examples'
    STALE = 2  # an example may have changed its guess
    PRESUMED = 3  # its guess follows from the searches for its neighbours
    SEARCHED = 4


class Level(IntEnum):
    """How well a face matches its candidate."""

    FAR = 0
    NEAR = 1
    TIED = 2  # it matches two people
    MATCH = 3
    CERTAIN = 4


class Source(NamedTuple):
    """A photo or a visit."""

    kind: int
    place: str  # an absolute path, an upload's file name, or a camera's name
    time: str  # ISO 8601: when the photo was taken or uploaded, or the visit began
    width: int  # upright
    height: int
    orientation: int = 1  # EXIF's number for the turn from the stored pixels to upright
    digest: str = ""  # SHA-256 of the file
    stamp: str = ""  # of the file, and then of each sidecar, a line each
    regions: int = 0  # a checksum of the XMP regions that were last imported
    exported: bool = False  # whether a sidecar may hold regions of ours
    ended: str = ""  # ISO 8601, for a visit that is over


FACE = np.dtype(
    [
        ("source", "<u4"),
        ("kind", "u1"),  # its source's
        ("time", "<i8"),  # its source's, in seconds from 1970 on the local clock
        ("box", "<i4", 4),
        ("confidence", "<f4"),  # 0 for a region in which no face was found
        ("yaw", "<f4"),
        ("quality", "<f4"),
        ("imported", "<u4"),  # the person whom another program named
        ("pet", "?"),
        ("offered", "?"),  # whether its name has been considered for the gallery
        ("teaches", "?"),  # whether the gallery should hold it
        ("example", "<u8"),  # the key that it has, or had, in the gallery
    ]
)
TAG = np.dtype([("face", "<u4"), ("act", "u1"), ("person", "<u4"), ("time", "<i8")])
GUESS = np.dtype(
    [
        ("stage", "u1"),
        ("level", "u1"),
        ("candidate", "<u8"),  # the key of the example that scored best
        ("score", "<f4"),
        ("cause", "<u8"),  # the key of the example for whose sake it is, or was, searched
        ("likeness", "<f4"),  # the inner product of its vector with that example's
        ("nearest", "<f4", 2),  # the two highest such products, over all examples
        ("group", "<u4"),  # of unknown faces; 0 until it has one
    ]
)
EXAMPLE = np.dtype([("key", "<u8"), ("person", "<u4"), ("vector", "i1", sketches.SIZE)])
"""A gallery's face, as the guesses last saw it."""


@dataclass
class Header:
    """The one row that describes the whole store. Number 0 is no face, source or person."""

    revision: int = 0  # random, and new after every change
    people: list[str] = field(default_factory=lambda: [""])  # empty for a number that is free
    sources: int = 1
    faces: int = 1
    tags: int = 0
    examples: int = 0
    method: str = ""  # whose vectors and guesses these are
    gallery: int | None = None  # the revision of the gallery that the examples show


def read_header(connection: sqlite3.Connection) -> Header:
    content = value_of(connection.execute("SELECT content FROM header WHERE number = 0"))
    return Header(**json.loads(unpack(content, 0)))


def write_header(connection: sqlite3.Connection, header: Header) -> None:
    content = pack(json.dumps(asdict(header)).encode(), 0)
    connection.execute("REPLACE INTO header VALUES (0, ?)", (content,))


def _lay_out(connection: sqlite3.Connection) -> None:
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT}")
    for statement in STATEMENTS:
        connection.execute(statement)
    write_header(connection, Header())


def _migrate(connection: sqlite3.Connection) -> bool:
    """There is no earlier format."""
    return False


SIGHTINGS = FileKind(
    "store of sightings",
    APPLICATION_ID,
    {FORMAT: STATEMENTS},
    _lay_out,
    _migrate,
    if_missing="Make it with `scan`.",
    if_foreign="Move this file away.",
    if_damaged="Restore it from a backup, or move it away and scan the photos again.",
)
