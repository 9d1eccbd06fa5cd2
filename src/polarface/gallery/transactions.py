"""Transactions that wait for other processes, and can be interrupted while they wait."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from polarface.errors import GalleryError
from polarface.gallery.failures import code_of

PATIENCE_SECONDS = 300
"""How long to wait for another process to finish its transaction."""


@contextmanager
def transaction(connection: sqlite3.Connection, *, write: bool = False) -> Iterator[None]:
    """Take every lock at the start, so that nothing later has to wait or can deadlock."""
    try:
        patiently(lambda: connection.execute("BEGIN EXCLUSIVE" if write else "BEGIN"))
        pragma(connection, "schema_version")  # takes the lock for reading
        yield
        connection.commit()
    finally:
        connection.rollback()


def empty_log(connection: sqlite3.Connection, label: str) -> None:
    """Move a write-ahead log, if any, into the file. Until then both hold what was removed."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while pragma(connection, "wal_checkpoint(TRUNCATE)"):  # 1 while a reader needs the old pages
        if time.monotonic() > deadline:
            raise GalleryError(
                f"{label}: the change is saved, but what it removed stays in the file while "
                "another program is reading it. Close that program."
            )
        time.sleep(0.05)  # SQLite does not wait for another checkpoint


def pragma(connection: sqlite3.Connection, name: str) -> int:
    return patiently(lambda: connection.execute(f"PRAGMA {name}").fetchall())[0][0]


def patiently[Result](attempt: Callable[[], Result]) -> Result:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return attempt()
        except sqlite3.OperationalError as error:
            if code_of(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
