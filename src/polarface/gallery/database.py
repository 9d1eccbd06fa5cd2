"""One connection to a gallery, for any number of threads, with every failure as a GalleryError.

A gallery is made with SQLite's rollback journal, since one with a write-ahead log cannot be read
from a read-only folder. If another tool has switched it, the log is emptied after each change.
"""

import os
import sqlite3
import stat
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakSet, finalize

from polarface.errors import GalleryError
from polarface.forks import in_each_child, no_fork
from polarface.gallery import files, schema
from polarface.gallery.failures import code_of, explained, foreign_file
from polarface.gallery.migration import FORMAT_1_STATEMENTS, migrate
from polarface.gallery.transactions import empty_log, patiently, pragma, transaction
from polarface.sources import guard

GALLERY = schema.FileKind(
    "gallery",
    schema.APPLICATION_ID,
    {1: FORMAT_1_STATEMENTS, schema.FORMAT: schema.STATEMENTS},
    schema.lay_out,
    migrate,
    if_missing="Check the path, or make it with `enroll`.",
    if_foreign="Name the gallery first and the photos after it.",
    if_damaged="Restore it from a backup, or delete it and enrol the photos again.",
)


class Database:
    """Connects on first use. Without a path, the gallery is in memory and lasts until `close`."""

    def __init__(
        self, path: str | os.PathLike[str] | None, kind: schema.FileKind = GALLERY
    ) -> None:
        self._kind = kind
        self.path = None if path is None else Path(os.path.realpath(Path(path).expanduser()))
        self.label = f"<temporary {kind.noun}>" if path is None else os.fspath(path)
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._stamp: tuple[int, ...] = ()
        self._converted: tuple[sqlite3.Connection, int] | None = None  # and the file's data_version
        self._active: sqlite3.Connection | None = None  # the one in a transaction
        self._release_guard: finalize[Any, Any] | None = None
        self._guard()
        _databases.add(self)

    def exists(self) -> bool:
        return self._connection is not None if self.path is None else os.path.lexists(self.path)

    def create(self) -> None:
        """Make the gallery if it is not there."""
        with no_fork(), self._lock, explained(self.label, self._kind):
            if self.path is not None:
                try:
                    files.create(self.path, self._kind)
                except OSError as error:
                    raise GalleryError(
                        f"{self.label}: cannot make a {self._kind.noun} here: {error.strerror}. "
                        "Choose a folder that exists, is writable and has room."
                    ) from error
            elif self._connection is None:
                self._connection = files.connect(files.MEMORY)
                files.configure(self._connection)
                self._kind.lay_out(self._connection)

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Hold the gallery still. A read inside another transaction joins that one."""
        with no_fork(), self._lock, explained(self.label, self._kind):
            if self._active is not None:
                yield self._active
                return
            try:
                self._active = self._in_todays_format(write=write)
                if write:  # a coarse file clock can hide a change from `_connected`
                    self._active.execute("PRAGMA shrink_memory")  # drops the cached pages
                with transaction(self._active, write=write):
                    yield self._active
                if write:
                    empty_log(self._active, self.label)
            finally:
                self._active = None

    def copy(self) -> Database:
        """Return a temporary copy. The original is not changed, nor even migrated."""
        copy = Database(None, self._kind)
        with no_fork(), self._lock, explained(self.label, self._kind):
            copy.label, copy._connection = self.label, self._converted_copy(self._connected())
        return copy

    def close(self) -> None:
        with no_fork(), self._lock:
            self._disconnect()
            if self._release_guard is not None:
                self._release_guard()
            self._release_guard = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the path, or all of a gallery in memory."""
        if self.path is not None:
            return Database, (self.path, self._kind), {"label": self.label}
        with self.transaction() as connection:
            return _restored, ("\n".join(connection.iterdump()), self._kind)

    def _in_todays_format(self, *, write: bool) -> sqlite3.Connection:
        """Migrate a gallery of format 1. If it cannot be written, read a converted copy."""
        connection = self._connected()
        if self.path is None or pragma(connection, "user_version") == self._kind.format:
            self._drop_converted()
            return connection
        version = pragma(connection, "data_version")
        if self._converted is None or self._converted[1] != version or write:
            files.check_format(connection, self.path, self.label, self._kind)
            try:
                if self._kind.migrate(connection):
                    empty_log(connection, self.label)
                    warnings.warn(
                        f"{self.label}: converted to format {self._kind.format}, which older "
                        "versions of polarface cannot read.",
                        stacklevel=1,
                    )
                return connection
            except sqlite3.OperationalError as error:
                if write or code_of(error) == sqlite3.SQLITE_BUSY:
                    raise
            self._drop_converted()
            self._converted = self._converted_copy(connection), version
        return self._converted[0]

    def _connected(self) -> sqlite3.Connection:
        """Return the connection: a new one if the file has changed.

        SQLite keeps its cached pages while the file's count of changes is the same, as it can be
        in another gallery that was copied over this one.
        """
        if self.path is not None:
            status = self.path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise foreign_file(self.label, self._kind)
            stamp = files.stamp_of(status)
            if self._connection is None or stamp != self._stamp:
                self._disconnect()
                self._guard()
                self._connection, self._stamp = self._open(self.path), stamp
        if self._connection is None:
            raise GalleryError(f"{self.label}: it has been closed. Make a new one.")
        return self._connection

    def _open(self, path: Path) -> sqlite3.Connection:
        connection = files.connect(files.address_of(path))
        try:
            patiently(lambda: files.configure(connection))
            files.check_format(connection, path, self.label, self._kind)
        except BaseException:
            connection.close()
            raise
        return connection

    def _guard(self) -> None:
        """Keep this process's photo readers from opening the file, until `close`."""
        if self.path is not None and self._release_guard is None:
            guard.protect(self.path)
            self._release_guard = finalize(self, guard.release, self.path)

    def _disconnect(self) -> None:
        self._drop_converted()
        if self._connection is not None:
            self._connection.close()
        self._connection = None

    def _drop_converted(self) -> None:
        if self._converted is not None:
            self._converted[0].close()
        self._converted = None

    def _converted_copy(self, original: sqlite3.Connection) -> sqlite3.Connection:
        copy = files.connect(files.TEMPORARY_FILE)
        with transaction(original):
            original.backup(copy)
        files.configure(copy)
        self._kind.migrate(copy)
        return copy


def _restored(dump: str, kind: schema.FileKind) -> Database:
    database = Database(None, kind)
    database._connection = files.connect(files.MEMORY)
    database._connection.executescript(dump)
    files.configure(database._connection)
    return database


def _disconnect_in_child() -> None:
    """A child inherits SQLite's record of the file locks but not the locks, so it connects anew.

    A fork waits for `no_fork`, so no transaction is open here.
    """
    for database in list(_databases):
        if database.path is not None:
            database._disconnect()


_databases: WeakSet[Database] = WeakSet()
in_each_child(_disconnect_in_child)
