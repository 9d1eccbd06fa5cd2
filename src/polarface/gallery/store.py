"""A gallery: one SQLite file that many threads and processes may use at once."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from polarface.gallery.catalogue import Catalogue
from polarface.gallery.database import Database
from polarface.gallery.derived import DerivedData
from polarface.gallery.editor import Editor
from polarface.gallery.records import Derivation, Derived, StoredFace
from polarface.gallery.schema import expect
from polarface.gallery.snapshot import Snapshot


class Store:
    """Nothing is opened until it is needed, and only `create` makes a file.

    Without a path, the gallery is temporary: it lasts until `close`.
    """

    def __init__(self, path: str | os.PathLike[str] | Database | None) -> None:
        self._database = path if isinstance(path, Database) else Database(path)
        self._snapshots: dict[str | None, Snapshot] = {}  # by the derivation's id
        self.label, self.path = self._database.label, self._database.path
        if path is None:
            self.create()

    def exists(self) -> bool:
        return self.path is None or self._database.exists()

    def create(self) -> None:
        """Make the gallery if it is not there."""
        self._database.create()

    def close(self) -> None:
        self._database.close()
        self._snapshots = {}

    def copy(self) -> Store:
        """Return a temporary copy to try changes on."""
        return Store(self._database.copy() if self.exists() else None)

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self._database,)

    @contextmanager
    def reading(self) -> Iterator[Catalogue]:
        with self._database.transaction() as connection:
            yield Catalogue(connection)

    @contextmanager
    def editing(self) -> Iterator[Editor]:
        """Commit all of the block's changes, or none. Readers wait, so run no network in it."""
        with self._database.transaction(write=True) as connection:
            editor = Editor(connection)
            before = editor.state
            yield editor
            editor.finish()
            for matcher in editor.only_appended_to():
                if (snapshot := self._snapshots.get(matcher)) is not None:
                    snapshot.note_growth(before, editor.state)

    def snapshot(
        self, derivation: Derivation | None, unstored: Mapping[bytes, Derived] = {}
    ) -> Snapshot | None:
        """Return the gallery as it is now: the same object for as long as it is unchanged.

        `unstored` holds, by digest, what the file lacks. Return None if a face still lacks it.
        """
        key = derivation.id if derivation else None
        with self.reading() as catalogue:
            snapshot = self._snapshots.get(key)
            if snapshot is None or snapshot.state != catalogue.state:
                pending = self.pending(derivation, len(unstored) + 1) if derivation else []
                if any(face.digest not in unstored for face in pending):
                    return None
                by_row = {face.row: unstored[face.digest] for face in pending}
                snapshot = Snapshot(self._database, catalogue.state, derivation, by_row, snapshot)
                self._snapshots[key] = snapshot
            return snapshot

    def pending(self, derivation: Derivation, limit: int) -> list[StoredFace]:
        """Return up to `limit` of the faces that lack this template."""
        with self._database.transaction() as connection:
            catalogue, data = Catalogue(connection), DerivedData.by_matcher(connection)
            rows: Sequence[int] = range(min(catalogue.state.faces, limit))
            if derivation.id in data:
                rows = data[derivation.id].pending_rows(limit)
            return list(map(catalogue.face_in_row, rows))

    def check(self) -> None:
        """Read all of the gallery, and raise if any part is damaged."""
        with self._database.transaction() as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
            expect(verdict == "ok", "its pages are inconsistent")
            orphan = connection.execute("PRAGMA foreign_key_check").fetchone()
            expect(orphan is None, "a row is missing")
            catalogue = Catalogue(connection)
            catalogue.check_lookup()
            derived = DerivedData.by_matcher(connection).values()
            pending = {data: set(data.pending_rows()) for data in derived}
            for data in derived:
                data.read_codes(np.empty((catalogue.state.faces, data.code_bytes), np.uint8))
            for face in map(catalogue.face_in_row, range(catalogue.state.faces)):
                catalogue.picture(face)
                for data in derived:
                    if face.row not in pending[data]:
                        data.template(face)
