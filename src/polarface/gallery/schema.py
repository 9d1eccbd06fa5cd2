"""The gallery's file format. docs/gallery.md describes it; a change here needs a new FORMAT.

Whatever is personal lies in a `content` column, as `pack` makes it. The other columns hold only
serial numbers, so the stale copies that SQLite leaves when it moves rows reveal nothing.
"""

import sqlite3
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"PolF")
PAGE_BYTES = 4096

_FACE = "INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE"
_MATCHER = "INTEGER NOT NULL REFERENCES matchers ON DELETE CASCADE"
_CONTENT = "content BLOB NOT NULL"
STATEMENTS = (
    "CREATE TABLE state (revision INTEGER NOT NULL, faces INTEGER NOT NULL,"
    " people INTEGER NOT NULL, names INTEGER NOT NULL, buckets INTEGER NOT NULL,"
    " checksum INTEGER NOT NULL)",
    f"CREATE TABLE people (serial INTEGER PRIMARY KEY, {_CONTENT})",
    "CREATE TABLE faces (serial INTEGER PRIMARY KEY, row INTEGER NOT NULL UNIQUE,"
    f" person INTEGER NOT NULL REFERENCES people, {_CONTENT})",
    "CREATE INDEX faces_by_person ON faces (person)",
    f"CREATE TABLE pictures (face {_FACE} PRIMARY KEY, {_CONTENT})",
    f"CREATE TABLE lookup (bucket INTEGER PRIMARY KEY, {_CONTENT})",
    "CREATE TABLE matchers (serial INTEGER PRIMARY KEY, id TEXT NOT NULL,"
    " code_bytes INTEGER NOT NULL, checksum INTEGER NOT NULL)",
    f"CREATE TABLE templates (face {_FACE}, matcher {_MATCHER}, {_CONTENT},"
    " UNIQUE (face, matcher))",
    f"CREATE TABLE pending (matcher {_MATCHER}, face {_FACE}, PRIMARY KEY (matcher, face))"
    " WITHOUT ROWID",
    "CREATE INDEX pending_by_face ON pending (face)",
    f"CREATE TABLE codes (matcher {_MATCHER}, chunk INTEGER NOT NULL, {_CONTENT},"
    " UNIQUE (matcher, chunk))",
    f"CREATE TABLE search_index (matcher {_MATCHER}, part INTEGER NOT NULL, {_CONTENT},"
    " UNIQUE (matcher, part))",
)

_PADDING = bytes(PAGE_BYTES)
_CHECKSUM_BYTES = 4


class DamageError(Exception):
    """What was read is not what was written. `Database` adds the file's name and the remedy."""


class FileKind(NamedTuple):
    """What a `Database` holds: a gallery, or a store that is kept beside one."""

    noun: str
    application_id: int
    statements: Mapping[int, Sequence[str]]  # by format
    lay_out: Callable[[sqlite3.Connection], None]
    migrate: Callable[[sqlite3.Connection], bool]  # False if it has today's format already
    if_missing: str  # these three are remedies
    if_foreign: str
    if_damaged: str

    @property
    def format(self) -> int:
        return max(self.statements)


class State(NamedTuple):
    """The one row that describes the whole gallery."""

    revision: int  # random, and new after every change
    faces: int
    people: int  # who have a face
    names: int  # of people with a face or without
    buckets: int  # in the lookup table


def lay_out(connection: sqlite3.Connection) -> None:
    """Make a database without tables an empty gallery."""
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT}")
    for statement in STATEMENTS:
        connection.execute(statement)
    connection.execute("INSERT INTO lookup VALUES (0, ?)", (pack(b"", 0),))
    write_state(connection, State(0, faces=0, people=0, names=0, buckets=1))


def read_state(connection: sqlite3.Connection) -> State:
    rows = connection.execute("SELECT * FROM state").fetchall()
    expect(len(rows) == 1, "its totals are missing")
    verify(*rows[0])
    return State(*rows[0][:-1])


def write_state(connection: sqlite3.Connection, state: State) -> None:
    connection.execute("DELETE FROM state")
    connection.execute("INSERT INTO state VALUES (?, ?, ?, ?, ?, ?)", sealed(*state))


def pack(payload: bytes, *keys: int) -> bytes:
    """Return the `content` of the row whose other columns are `keys`.

    A page of zeros comes first, which pushes the payload out of the b-tree into overflow pages.
    SQLite never moves those, and `secure_delete` zeroes them when the row is changed or deleted.
    """
    return b"".join([_PADDING, payload, _checksum(*keys, payload).to_bytes(_CHECKSUM_BYTES)])


def unpack(content: object, *keys: int) -> bytes:
    """Return the payload that `pack` was given with the same keys."""
    if not isinstance(content, bytes):
        raise DamageError("a row is missing")
    payload = content[PAGE_BYTES:-_CHECKSUM_BYTES]
    verify(*keys, payload, int.from_bytes(content[-_CHECKSUM_BYTES:]))
    return payload


def value_of(rows: sqlite3.Cursor) -> object:
    """Return the first column of the first row, or None if there is no row."""
    return next(rows, [None])[0]


def sealed(*values: object) -> tuple[object, ...]:
    """Return the values and then their checksum: SQLite checks its own structure, not content."""
    return *values, _checksum(*values)


def verify(*row: object) -> None:
    """Check what `sealed` returned."""
    expect(_checksum(*row[:-1]) == row[-1], "a checksum does not match")


def expect(condition: bool, otherwise: str) -> None:
    if not condition:
        raise DamageError(otherwise)


def _checksum(*values: object) -> int:
    checksum = 0
    for value in values:
        checksum = zlib.crc32(value if isinstance(value, bytes) else str(value).encode(), checksum)
    return checksum
