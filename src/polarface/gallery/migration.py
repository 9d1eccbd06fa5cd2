"""Format 1, and its conversion to today's format."""

import json
import os
import sqlite3
import unicodedata
from collections import defaultdict
from contextlib import suppress

from polarface.gallery import pictures
from polarface.gallery.editor import Editor
from polarface.gallery.records import NOT_DERIVED, Origin, Record
from polarface.gallery.schema import expect, lay_out, verify
from polarface.gallery.transactions import pragma, transaction
from polarface.sources.folders import person_in

_BELONGS_TO_A_FACE = "REFERENCES faces ON UPDATE CASCADE ON DELETE CASCADE"
FORMAT_1_STATEMENTS = (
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
_FACES = """
    SELECT faces.id, digest, name, people.checksum, person, framing, faces.checksum
    FROM faces JOIN people ON people.id = person ORDER BY faces.id
"""


def migrate(connection: sqlite3.Connection) -> bool:
    """Convert a gallery in one transaction. Return False if another process has done so."""
    connection.execute("PRAGMA foreign_keys = OFF")  # or dropping the faces would drop the crops
    try:
        with transaction(connection, write=True):
            if is_old := pragma(connection, "user_version") == 1:
                _convert(connection)
            return is_old
    finally:
        connection.execute("PRAGMA foreign_keys = ON")


def _convert(connection: sqlite3.Connection) -> None:
    """Dropping each old table zeroes its pages, and with them the traces of earlier removals."""
    execute = connection.execute
    states = execute("SELECT * FROM state").fetchall()
    expect(len(states) == 1, "its totals are missing")
    verify(*states[0])
    faces, origins = execute(_FACES).fetchall(), _origins(connection)
    for table in ("state", "templates", "codes", "origins", "faces", "people"):
        execute(f"DROP TABLE {table}")
    lay_out(connection)
    editor = Editor(connection)
    for face, digest, name, name_checksum, person, framing, checksum in faces:
        verify(name, name_checksum)
        verify(person, framing, checksum)
        crops = execute("SELECT png, checksum FROM crops WHERE face = ?", (face,)).fetchall()
        expect(len(crops) == 1, "a face is missing")
        verify(*crops[0])
        execute("DELETE FROM crops WHERE face = ?", (face,))  # now, so that its pages are reused
        record = Record(digest, pictures.join(crops[0][0]), None, json.loads(framing), NOT_DERIVED)
        editor.add(name, record, origins[face])
    execute("DROP TABLE crops")
    expect((editor.state.faces, editor.state.people) == states[0][2:4], "faces are missing")
    editor.finish()


def _origins(connection: sqlite3.Connection) -> dict[int, list[Origin]]:
    """Return each face's origins, and infer which folders were enrolled under a given name."""
    rows = [
        (face, name, Origin(os.fsdecode(path), digest, stamp, os.fsdecode(folder)))
        for face, name, path, digest, stamp, folder in connection.execute(
            "SELECT face, name, path, origins.digest, stamp, folder FROM origins"
            " JOIN faces ON faces.id = face JOIN people ON people.id = person"
        )
    ]
    names, unlike_paths = defaultdict(set), set()
    for _, name, origin in rows:
        names[origin.folder].add(name)
        with suppress(ValueError, IndexError):  # no folder, or another system's paths
            if unicodedata.normalize("NFC", person_in(origin.folder, origin.path)) != name:
                unlike_paths.add(origin.folder)
    named = {"", *(folder for folder in unlike_paths if len(names[folder]) == 1)}
    origins = defaultdict(list)
    for face, _, origin in rows:
        origins[face].append(origin._replace(named=origin.folder in named))
    return origins
