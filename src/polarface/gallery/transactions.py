"""Transactions that wait for other processes, and can be interrupted while they wait."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from polarface.gallery.failures import code_of

Result = TypeVar("Result")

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


def pragma(connection: sqlite3.Connection, name: str) -> int:
    return patiently(lambda: connection.execute(f"PRAGMA {name}").fetchall())[0][0]


def patiently(attempt: Callable[[], Result]) -> Result:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return attempt()
        except sqlite3.OperationalError as error:
            if code_of(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
