"""The store of sightings: one SQLite file beside a gallery, for many threads and processes.

Whoever needs both at once opens the gallery's transaction first, so no two wait for each other.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from polarface.gallery.database import Database
from polarface.gallery.schema import expect
from polarface.gallery.store import Store
from polarface.sightings.store.contents import Changes, Contents, Loaded
from polarface.sightings.store.rows import Table
from polarface.sightings.store.schema import SIGHTINGS, SUFFIX, read_header


class SightingStore:
    """Nothing is opened until it is needed, and only `create` makes a file."""

    def __init__(self, database: Database) -> None:
        self._database, self.label = database, database.label
        self._loaded: Loaded | None = None

    @classmethod
    def beside(cls, gallery: Store) -> Self:
        """A temporary gallery gets a temporary store."""
        return cls(Database(gallery.path and f"{gallery.path}{SUFFIX}", SIGHTINGS))

    def exists(self) -> bool:
        return self._database.exists()

    def create(self) -> None:
        self._database.create()

    def close(self) -> None:
        self._database.close()
        self._loaded = None

    def __reduce__(self) -> tuple[Any, ...]:
        unmade = self._database.path is None and not self.exists()
        return (_temporary, ()) if unmade else (SightingStore, (self._database,))

    def revision(self) -> int:
        """Return a number that differs after any change, without loading the store."""
        with self._database.transaction() as connection:
            return read_header(connection).revision

    @contextmanager
    def reading(self) -> Iterator[Contents]:
        with self._database.transaction() as connection:
            yield Contents(connection, self._current(connection))

    @contextmanager
    def editing(self) -> Iterator[Changes]:
        """Commit all of the block's changes, or none. Readers wait, so run no network in it."""
        with self._database.transaction(write=True) as connection:
            changes = Changes(connection, self._current(connection))
            yield changes
            self._loaded = changes.finish()  # if the commit fails, the revision is not the file's

    def check(self) -> None:
        """Read all of the store, and raise if any part is damaged."""
        with self._database.transaction() as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
            expect(verdict == "ok", "its pages are inconsistent")
            contents = Contents(connection, Loaded.read(connection, read_header(connection)))
            for id, number in enumerate(contents.faces["source"].tolist()):
                expect(not number or contents.sources.get(number) is not None, "a photo is missing")
                expect(contents.has_picture(id) == bool(contents.pictures[id]), "a face is missing")
            for table in (Table(connection, name) for name in ("sources", "snapshots", "vectors")):
                expect(all(table[number] for number in table.numbers()), "a row is empty")

    def _current(self, connection: sqlite3.Connection) -> Loaded:
        header = read_header(connection)
        if self._loaded is None or self._loaded.header != header:
            self._loaded = Loaded.read(connection, header)
        return self._loaded


def _temporary() -> SightingStore:
    return SightingStore(Database(None, SIGHTINGS))
