"""A gallery: one SQLite file that many threads and processes may use at once."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from polarface.errors import GalleryError
from polarface.gallery.catalogue import Catalogue
from polarface.gallery.codes import CodeEditor
from polarface.gallery.database import Database
from polarface.gallery.editor import Editor
from polarface.gallery.records import Derivation, Record
from polarface.gallery.schema import expect, read_state, write_state
from polarface.gallery.snapshot import RederivedSnapshot, Snapshot, StaleSnapshotError

Result = TypeVar("Result")


class Store:
    """Nothing is opened until it is needed, and only `create` and `add` make a file.

    Without a path, the gallery is temporary: it lasts until `close`.
    """

    def __init__(self, path: str | os.PathLike[str] | None, derivation: Derivation) -> None:
        self._database = Database(path)
        self._derivation = derivation
        self._snapshot: Snapshot | None = None
        self.label = self._database.label
        if path is None:
            self.create()

    def exists(self) -> bool:
        return self._database.path is None or os.path.lexists(self._database.path)

    def create(self) -> None:
        """Make the gallery if it is not there."""
        self._database.create(self._derivation.version)

    def close(self) -> None:
        self._database.close()
        self._snapshot = None

    @contextmanager
    def reading(self) -> Iterator[Catalogue]:
        with self._database.transaction() as connection:
            yield Catalogue(connection)

    @contextmanager
    def editing(self) -> Iterator[Editor]:
        """Commit all of the block's changes, or none."""
        with self._database.transaction(write=True) as connection:
            editor = Editor(connection, self._derivation)
            yield editor
            editor.finish()

    def add(self, records: Iterable[tuple[str, Record]]) -> None:
        """Add (name, record) pairs in one transaction, passing over faces that are held already."""
        self.create()
        with self.editing() as editor:
            for name, record in records:
                if editor.face_with(record.digest) is None:
                    editor.add(name, record)

    def snapshot(self) -> Snapshot:
        """Return the gallery as it is now: the same object for as long as it is unchanged."""
        known = self._snapshot
        snapshot = self._current_snapshot()
        if snapshot is not known and isinstance(snapshot, RederivedSnapshot):
            with suppress(GalleryError), self.editing():
                pass  # an editor rebuilds the templates, if the file can be written
            return self._current_snapshot()
        return snapshot

    def consult(self, question: Callable[[Snapshot], Result]) -> Result:
        """Answer a question from one revision. Threads and writers rarely wait for each other."""
        try:
            return question(self.snapshot())
        except StaleSnapshotError:
            with self._database.transaction():  # this time, keep the writers out
                return question(self._current_snapshot())

    def erase_removed(self) -> None:
        """Rewrite the file, if faces have been removed since that was last done.

        SQLite zeroes what is deleted, but not the stale copies of it that were left in the gaps of
        pages when rows moved. The count of removals is stored, so a later call finishes the job.
        """
        with self.reading() as catalogue:
            removals = catalogue.state.removals
        if removals:
            self._database.rewrite()
            with self.editing() as editor:
                if editor.state.removals == removals:
                    editor.forget_removals()

    def check(self) -> None:
        """Read all of the gallery, and raise if any part is damaged."""
        with self._database.transaction() as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
            expect(verdict == "ok", "its pages are inconsistent")
            Catalogue(connection).people()
            self._snapshot = None
            snapshot = self._current_snapshot()
            for row in range(len(snapshot.codes)):
                snapshot.entries([row])
                snapshot.crops([row])

    def rehearsal(self) -> "Store":
        """Return a temporary copy to try changes on. It has blank codes and no pictures."""
        copy = Store(None, self._derivation)
        if not self.exists():
            return copy
        with self._database.transaction() as real, copy._database.transaction(write=True) as trial:
            for table in ("people", "faces", "origins"):
                rows = real.execute(f"SELECT * FROM {table}")
                marks = ", ".join("?" * len(rows.description))
                trial.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
            state = read_state(real)._replace(method=self._derivation.version, removals=0)
            write_state(trial, state)
            codes = CodeEditor(trial, self._derivation.code_bytes)
            for face in range(state.faces):
                codes.put(face, bytes(self._derivation.code_bytes))
            codes.flush()
        return copy

    def _current_snapshot(self) -> Snapshot:
        with self.reading() as catalogue:
            state = catalogue.state
            if self._snapshot is None or self._snapshot.state != state:
                kind = Snapshot if state.method == self._derivation.version else RederivedSnapshot
                self._snapshot = kind(self._database, state, self._derivation)
            return self._snapshot
