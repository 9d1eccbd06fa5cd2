"""A gallery: one SQLite file that many threads and processes may use at once."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from polarface.errors import DamagedGalleryError, GalleryError
from polarface.gallery.catalogue import Catalogue
from polarface.gallery.database import Database
from polarface.gallery.derived import DerivedData
from polarface.gallery.editor import Editor
from polarface.gallery.records import Derivation, Derived, Record
from polarface.gallery.schema import expect
from polarface.gallery.snapshot import Snapshot, StaleSnapshotError
from polarface.workers.forks import no_fork
from polarface.workers.threads import Threads

Result = TypeVar("Result")

_DERIVED_AT_ONCE = 64  # faces in a commit, when missing templates are derived


class Store:
    """Nothing is opened until it is needed, and only `create` and `add` make a file.

    Without a path, the gallery is temporary: it lasts until `close`.
    """

    def __init__(self, path: str | os.PathLike[str] | Database | None) -> None:
        self._database = path if isinstance(path, Database) else Database(path)
        self._snapshots: dict[str | None, Snapshot] = {}  # by the derivation's id
        self._deriving = threading.Lock()  # one thread derives, while the others wait for it
        self.label = self._database.label
        if path is None:
            self.create()

    def exists(self) -> bool:
        return self._database.path is None or os.path.lexists(self._database.path)

    def create(self) -> None:
        """Make the gallery if it is not there."""
        self._database.create()

    def close(self) -> None:
        self._database.close()
        self._snapshots = {}

    def copy(self) -> "Store":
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

    def add(self, records: Iterable[tuple[str, Record]]) -> None:
        """Add (name, record) pairs in one transaction, passing over faces that are held already."""
        self.create()
        with self.editing() as editor:
            for name, record in records:
                if editor.face_with(record.digest) is None:
                    editor.add(name, record)

    def snapshot(self, derivation: Derivation | None) -> Snapshot:
        """Return the gallery as it is now: the same object for as long as it is unchanged.

        Templates and codes that it lacks are derived first, and stored if it can be written.
        """
        known = self._snapshots.get(derivation.id if derivation else None)
        with self.reading() as catalogue:
            if known is not None and known.state == catalogue.state:
                return known
        if derivation is not None:
            try:
                self._store_missing(derivation)
            except DamagedGalleryError:
                raise
            except GalleryError:
                pass  # the snapshot derives them in memory
        return self._current_snapshot(derivation)

    def consult(
        self, derivation: Derivation | None, question: Callable[[Snapshot], Result]
    ) -> Result:
        """Answer a question from one revision. Threads and writers rarely wait for each other."""
        try:
            return question(self.snapshot(derivation))
        except StaleSnapshotError:
            with self._database.transaction():  # this time, keep the writers out
                return question(self._current_snapshot(derivation))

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

    def _current_snapshot(self, derivation: Derivation | None) -> Snapshot:
        key = derivation.id if derivation else None
        with self.reading() as catalogue:
            snapshot = self._snapshots.get(key)
            if snapshot is None or snapshot.state != catalogue.state:
                snapshot = Snapshot(self._database, catalogue.state, derivation, snapshot)
                self._snapshots[key] = snapshot
            return snapshot

    def _store_missing(self, derivation: Derivation) -> None:
        """Derive between short transactions, so that others can use the gallery meanwhile."""
        if not self._pending_rows(derivation):
            return
        with no_fork(), self._deriving, Threads[Any](None, _DERIVED_AT_ONCE) as threads:
            with self.editing() as editor:  # fails at once if the file is read-only
                editor.add_matcher(derivation.id, derivation.code_bytes)
                most_batches = editor.state.faces // _DERIVED_AT_ONCE + 1
            for _ in range(most_batches):  # another version of the matcher may undo this work
                with self.reading() as catalogue:
                    faces = list(map(catalogue.face_in_row, self._pending_rows(derivation)))
                    pictures = list(map(catalogue.picture, faces))
                if not faces:
                    return
                results = list(threads.map(derivation.derive, pictures))
                with self.editing() as editor:
                    for face, result in zip(faces, results, strict=True):
                        if held := editor.face_with(face.digest):
                            editor.put_derived(held, Derived(derivation.id, *result))

    def _pending_rows(self, derivation: Derivation) -> list[int]:
        """Return the next few rows that lack a template."""
        with self._database.transaction() as connection:
            if data := DerivedData.by_matcher(connection).get(derivation.id):
                return data.pending_rows(_DERIVED_AT_ONCE)
            return list(range(min(Catalogue(connection).state.faces, _DERIVED_AT_ONCE)))
