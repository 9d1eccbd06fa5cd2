"""Look-ups inside a transaction: who is enrolled, with which faces, from which files."""

import os
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from polarface.arrays import Grey
from polarface.gallery.schema import expect, read_state, verify
from polarface.sources.origins import Origin
from polarface.sources.reading import read_grey

_FACES = "SELECT faces.id, faces.digest, name FROM faces JOIN people ON people.id = person"
_ORIGINS = "SELECT path, digest, stamp, folder FROM origins"


class StoredFace(NamedTuple):
    id: int  # its row among the codes; dropping any face may change it
    digest: bytes
    name: str


class Catalogue:
    """Valid until its transaction ends."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute
        self.state = read_state(connection)

    def people(self) -> dict[str, int]:
        """Return each name, in order, with its number of faces."""
        rows = self._execute(
            "SELECT name, checksum, (SELECT count(*) FROM faces WHERE person = people.id)"
            " FROM people ORDER BY name"
        )
        counts = {}
        for name, checksum, count in rows:
            verify(name, checksum)
            counts[name] = count
        totals = (len(counts), sum(counts.values()))
        expect(totals == (self.state.people, self.state.faces), "people or faces are missing")
        return counts

    def faces_of(self, name: str) -> list[StoredFace]:
        return self._faces("WHERE name = ? ORDER BY faces.id", name)

    def face_with(self, crop_digest: bytes) -> StoredFace | None:
        return next(iter(self._faces("WHERE faces.digest = ?", crop_digest)), None)

    def face_from(self, photo_digest: bytes) -> StoredFace | None:
        clause = "JOIN origins ON face = faces.id WHERE origins.digest = ? LIMIT 1"
        return next(iter(self._faces(clause, photo_digest)), None)

    def crop(self, face: int) -> Grey:
        row = self._execute("SELECT png, checksum FROM crops WHERE face = ?", (face,)).fetchone()
        expect(row is not None, "a face is missing")
        verify(*row)
        return read_grey(row[0])

    def origins_of(self, face: StoredFace) -> list[Origin]:
        return list(self._origins("face = ?", face.id))

    def origins_at(self, path: str) -> list[Origin]:
        """Return one origin for each content that the file had when it was enrolled."""
        return list(self._origins("path = ?", os.fsencode(path)))

    def origins_under(self, folder: str) -> list[Origin]:
        first = os.fsencode(folder.rstrip(os.sep) + os.sep)
        beyond = first[:-1] + bytes([first[-1] + 1])
        return list(self._origins("path >= ? AND path < ?", first, beyond))

    def _faces(self, clause: str, value: object) -> list[StoredFace]:
        return [StoredFace(*row) for row in self._execute(f"{_FACES} {clause}", (value,))]

    def _origins(self, condition: str, *values: object) -> Iterator[Origin]:
        for path, digest, stamp, folder in self._execute(f"{_ORIGINS} WHERE {condition}", values):
            yield Origin(os.fsdecode(path), digest, stamp, os.fsdecode(folder))
