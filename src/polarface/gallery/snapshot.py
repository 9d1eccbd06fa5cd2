"""The gallery at one revision, as a search reads it."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Grey
from polarface.gallery.catalogue import Catalogue
from polarface.gallery.codes import read_codes
from polarface.gallery.database import Database
from polarface.gallery.records import Derivation, Framing
from polarface.gallery.schema import State, expect, read_state, verify

_ENTRIES = """
    SELECT faces.id,
        name, people.checksum, person, framing, faces.checksum, template, templates.checksum
    FROM faces JOIN people ON people.id = person JOIN templates ON face = faces.id
    WHERE faces.id IN ({})
"""
_AT_ONCE = 512  # ids in a query; older SQLite takes no more than 999 values


class Entry(NamedTuple):
    name: str
    template: bytes
    framing: Framing


class StaleSnapshotError(Exception):
    """The gallery changed under a snapshot. `Store.consult` starts again when it sees this."""


class Snapshot:
    """Faces are rows 0 to ``len() - 1``. Whatever it returns belongs to its one revision.

    It reads lazily and holds no lock between reads, so it never keeps a writer waiting.
    """

    def __init__(self, database: Database, state: State, derivation: Derivation) -> None:
        self.state = state
        self.people = state.people
        self._database = database
        self._derivation = derivation
        self._codes: NDArray[np.uint8] | None = None

    def __len__(self) -> int:
        return self.state.faces

    @property
    def codes(self) -> NDArray[np.uint8]:
        """Every face's code: read-only, C-contiguous, of shape (faces, code bytes)."""
        if self._codes is None:
            with self._reading() as connection:
                if self._codes is None:  # another thread may have read them meanwhile
                    self._codes = self._read_codes(connection)
                    self._codes.flags.writeable = False
        return self._codes

    def entries(self, rows: Iterable[SupportsIndex]) -> list[Entry]:
        with self._reading() as connection:
            return self._read_entries(connection, self._ids(rows))

    def crops(self, rows: Iterable[SupportsIndex]) -> list[Grey]:
        with self._reading() as connection:
            return list(map(Catalogue(connection).crop, self._ids(rows)))

    def _ids(self, rows: Iterable[SupportsIndex]) -> list[int]:
        ids = range(len(self))
        return [ids[row] for row in rows]  # so a wrong row is an IndexError, and not damage

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with self._database.transaction() as connection:
            if read_state(connection) != self.state:
                raise StaleSnapshotError
            yield connection

    def _read_codes(self, connection: sqlite3.Connection) -> NDArray[np.uint8]:
        return read_codes(connection, len(self), self._derivation.code_bytes)

    def _read_entries(self, connection: sqlite3.Connection, ids: list[int]) -> list[Entry]:
        entries = {}
        for start in range(0, len(ids), _AT_ONCE):
            some = ids[start : start + _AT_ONCE]
            for row in connection.execute(_ENTRIES.format(",".join("?" * len(some))), some):
                face, name, name_sum, person, framing, face_sum, template, template_sum = row
                verify(name, name_sum)
                verify(person, framing, face_sum)
                verify(template, template_sum)
                framing = None if framing == "null" else tuple(json.loads(framing))
                entries[face] = Entry(name, template, framing)
        expect(entries.keys() == set(ids), "a face is missing")
        return [entries[face] for face in ids]


class RederivedSnapshot(Snapshot):
    """For a gallery whose templates are another method's and cannot be rebuilt in its file."""

    _derived: list[tuple[bytes, bytes]] | None = None

    def _read_codes(self, connection: sqlite3.Connection) -> NDArray[np.uint8]:
        codes = b"".join(code for _, code in self._derive_all(connection))
        return np.frombuffer(codes, dtype=np.uint8).reshape(-1, self._derivation.code_bytes)

    def _read_entries(self, connection: sqlite3.Connection, ids: list[int]) -> list[Entry]:
        derived = self._derive_all(connection)
        stored = zip(ids, super()._read_entries(connection, ids), strict=True)
        return [entry._replace(template=derived[face][0]) for face, entry in stored]

    def _derive_all(self, connection: sqlite3.Connection) -> list[tuple[bytes, bytes]]:
        if self._derived is None:
            crops = map(Catalogue(connection).crop, range(len(self)))
            self._derived = list(map(self._derivation.derive, crops))
        return self._derived
