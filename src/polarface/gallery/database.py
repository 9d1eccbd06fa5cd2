"""Transactions on a gallery, for any number of threads, with every failure as a GalleryError.

The file keeps SQLite's rollback journal. A write-ahead log would hold on to a removed person for
as long as any reader stayed, and could not be read from a read-only folder.
"""

import os
import sqlite3
import stat
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from polarface.errors import DamagedGalleryError, GalleryError
from polarface.gallery import files, schema

PATIENCE_SECONDS = 300
"""How long to wait for another process to finish its transaction."""

_READ_ONLY = "it or its folder is read-only to you. Check their permissions, or work on a copy"
_TROUBLES = {
    sqlite3.SQLITE_BUSY: "another program keeps it locked. Try again when that has finished",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check the permissions of it and its folder",
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and run this again",
    sqlite3.SQLITE_IOERR: "the disk failed or is full. Check it and run this again",
    sqlite3.SQLITE_PERM: _READ_ONLY,
    sqlite3.SQLITE_READONLY: _READ_ONLY,
}


class Database:
    """One connection, opened on first use. Without a path, the gallery is temporary."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.path = None if path is None else Path(os.path.realpath(Path(path).expanduser()))
        self.label = "<temporary gallery>" if path is None else os.fspath(path)
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._opened: tuple[int, ...] = ()

    def create(self, method: str) -> None:
        """Make the gallery if it is not there."""
        if self.path is not None:
            try:
                files.create(self.path, method)
            except OSError as error:
                raise GalleryError(
                    f"{self.label}: cannot make a gallery here: {error.strerror}. "
                    "Choose a folder that exists, is writable and has room."
                ) from error
        with self._lock:
            if self.path is None and self._connection is None:
                self._connection = files.connect(None)
                files.configure(self._connection)
                schema.lay_out(self._connection, method)

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Hold the gallery still. A read inside another transaction joins that one."""
        with self._lock, self._explained():
            if self._connection is not None and self._connection.in_transaction:
                yield self._connection
                return
            connection = self._connected()
            with _transaction(connection, write=write):
                yield connection

    def rewrite(self) -> None:
        """Rebuild the file from its live rows alone."""
        with self._lock, self._explained():
            connection = self._connected()
            _patiently(lambda: connection.execute("VACUUM"))

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
            self._connection = None

    def _connected(self) -> sqlite3.Connection:
        """Return the connection: a new one after a fork, or if the file has been replaced."""
        if self.path is not None:
            status = self.path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise files.not_a_gallery(self.label)
            identity = (os.getpid(), status.st_dev, status.st_ino)
            if self._connection is None or identity != self._opened:
                self.close()
                self._connection, self._opened = self._open(self.path), identity
        if self._connection is None:
            raise GalleryError(f"{self.label}: it has been closed. Make a new one.")
        return self._connection

    def _open(self, path: Path) -> sqlite3.Connection:
        connection = files.connect(path)
        try:
            _patiently(lambda: files.configure(connection))
            with _transaction(connection, write=False):
                files.check_format(connection, path, self.label)
        except BaseException:
            connection.close()
            raise
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise GalleryError(
                f"{self.label}: there is no such gallery. Check the path, or make it with `enroll`."
            ) from error
        except OSError as error:
            raise GalleryError(f"{self.label}: {error.strerror}. Check the path.") from error
        except sqlite3.ProgrammingError:
            raise
        except (sqlite3.DatabaseError, schema.DamageError, UnicodeDecodeError) as error:
            code = _code(error)
            if code == sqlite3.SQLITE_NOTADB:
                raise files.not_a_gallery(self.label) from error
            if code in _TROUBLES:
                raise GalleryError(f"{self.label}: {_TROUBLES[code]}.") from error
            raise DamagedGalleryError(
                f"{self.label}: this gallery is damaged ({str(error)[:60]}). "
                "Restore it from a backup, or delete it and enrol the photos again."
            ) from error


@contextmanager
def _transaction(connection: sqlite3.Connection, *, write: bool) -> Iterator[None]:
    """Take every lock at the start, so that nothing later has to wait or can deadlock."""
    try:
        _patiently(lambda: connection.execute("BEGIN EXCLUSIVE" if write else "BEGIN"))
        _patiently(lambda: connection.execute("PRAGMA schema_version").fetchall())  # locks to read
        yield
        connection.commit()
    finally:
        connection.rollback()


def _patiently(attempt: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            attempt()
            return
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise


def _code(error: Exception) -> int:
    """Return SQLite's primary result code, or 0 for an error that is not its own."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
