"""The gallery's file format. docs/gallery.md describes it; a change here needs a new FORMAT."""

import sqlite3
import zlib
from typing import NamedTuple

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"PolF")

_BELONGS_TO_A_FACE = "REFERENCES faces ON UPDATE CASCADE ON DELETE CASCADE"
STATEMENTS = (
    "CREATE TABLE state (revision INTEGER NOT NULL, method TEXT NOT NULL, faces INTEGER NOT NULL,"
    " people INTEGER NOT NULL, removals INTEGER NOT NULL, checksum INTEGER NOT NULL)",
    "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,"
    " checksum INTEGER NOT NULL)",
    "CREATE TABLE faces (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE,"
    " person INTEGER NOT NULL REFERENCES people, framing TEXT NOT NULL, checksum INTEGER NOT NULL)",
    "CREATE INDEX faces_by_person ON faces (person)",
    f"CREATE TABLE crops (face INTEGER PRIMARY KEY {_BELONGS_TO_A_FACE},"
    " png BLOB NOT NULL, checksum INTEGER NOT NULL)",
    f"CREATE TABLE origins (face INTEGER NOT NULL {_BELONGS_TO_A_FACE}, path BLOB NOT NULL,"
    " digest BLOB NOT NULL, stamp TEXT NOT NULL, folder BLOB NOT NULL, UNIQUE (path, digest))",
    "CREATE INDEX origins_by_face ON origins (face)",
    "CREATE INDEX origins_by_digest ON origins (digest)",
    f"CREATE TABLE templates (face INTEGER PRIMARY KEY {_BELONGS_TO_A_FACE},"
    " template BLOB NOT NULL, checksum INTEGER NOT NULL)",
    "CREATE TABLE codes (chunk INTEGER PRIMARY KEY, codes BLOB NOT NULL,"
    " checksum INTEGER NOT NULL)",
)


class DamageError(Exception):
    """What was read is not what was written. `Database` adds the file's name and the remedy."""


class State(NamedTuple):
    """The one row that describes the whole gallery."""

    revision: int  # random, and new after every change
    method: str  # what derived the templates and codes
    faces: int
    people: int
    removals: int  # since the file was last rewritten


def lay_out(connection: sqlite3.Connection, method: str) -> None:
    """Make an empty database an empty gallery."""
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT}")
    for statement in STATEMENTS:
        connection.execute(statement)
    write_state(connection, State(0, method, 0, 0, 0))


def read_state(connection: sqlite3.Connection) -> State:
    rows = connection.execute("SELECT * FROM state").fetchall()
    expect(len(rows) == 1, "its totals are missing")
    verify(*rows[0])
    return State(*rows[0][:-1])


def write_state(connection: sqlite3.Connection, state: State) -> None:
    connection.execute("DELETE FROM state")
    connection.execute("INSERT INTO state VALUES (?, ?, ?, ?, ?, ?)", sealed(*state))


def sealed(*values: object) -> tuple[object, ...]:
    """Return the values and then their checksum: SQLite checks its own structure, not content."""
    return *values, _checksum(values)


def verify(*row: object) -> None:
    """Check what `sealed` returned."""
    expect(_checksum(row[:-1]) == row[-1], "a checksum does not match")


def expect(condition: bool, otherwise: str) -> None:
    if not condition:
        raise DamageError(otherwise)


def _checksum(values: tuple[object, ...]) -> int:
    checksum = 0
    for value in values:
        checksum = zlib.crc32(value if isinstance(value, bytes) else str(value).encode(), checksum)
    return checksum
