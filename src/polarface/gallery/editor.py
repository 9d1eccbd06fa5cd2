"""Changes inside a transaction.

An editor keeps three things true: face ids run from 0 with no gaps, every face has a template and
a code, and every person has a face.
"""

import json
import os
import sqlite3

from polarface.gallery.catalogue import Catalogue, StoredFace
from polarface.gallery.codes import CodeEditor
from polarface.gallery.records import Derivation, Record
from polarface.gallery.schema import State, sealed, verify, write_state
from polarface.sources.origins import Origin


class Editor(Catalogue):
    """Rebuilds templates that another method derived, before anything else is changed."""

    def __init__(self, connection: sqlite3.Connection, derivation: Derivation) -> None:
        super().__init__(connection)
        self._connection = connection
        self._changes_before = connection.total_changes
        self._codes = CodeEditor(connection, derivation.code_bytes)
        _, method, self._face_count, self._people_count, self._removals = self.state
        self._method = derivation.version
        if method != derivation.version:
            self._execute("DELETE FROM templates")
            self._execute("DELETE FROM codes")
            for face in range(self._face_count):
                self._put_derived(face, *derivation.derive(self.crop(face)))

    def add(self, name: str, record: Record) -> StoredFace:
        """Store a face that the gallery does not hold."""
        face = self._face_count
        framing = json.dumps(record.framing, default=float)
        row = (face, record.digest, *sealed(self._person(name), framing))
        self._execute("INSERT INTO faces VALUES (?, ?, ?, ?, ?)", row)
        self._execute("INSERT INTO crops VALUES (?, ?, ?)", (face, *sealed(record.png)))
        self._put_derived(face, record.template, record.code)
        self._face_count += 1
        return StoredFace(face, record.digest, name)

    def move(self, face: StoredFace, name: str) -> None:
        """Give a face to another person."""
        row = self._execute("SELECT person, framing, checksum FROM faces WHERE id = ?", (face.id,))
        person, framing, checksum = row.fetchone()
        verify(person, framing, checksum)
        self._execute(
            "UPDATE faces SET person = ?, framing = ?, checksum = ? WHERE id = ?",
            (*sealed(self._person(name), framing), face.id),
        )
        self._drop_if_faceless(face.name)

    def drop(self, *faces: StoredFace) -> None:
        """Delete faces. The gallery's last face takes each freed id."""
        for face in sorted(faces, reverse=True):  # so that none of them is the one that moves
            last = self._face_count - 1
            last_code = self._codes.pop(last)
            self._execute("DELETE FROM faces WHERE id = ?", (face.id,))
            if face.id != last:
                self._execute("UPDATE faces SET id = ? WHERE id = ?", (face.id, last))
                self._codes.put(face.id, last_code)
            self._drop_if_faceless(face.name)
            self._face_count -= 1
            self._removals += 1

    def attach(self, face: StoredFace, origin: Origin) -> None:
        """Note a photo that a face came from."""
        path, folder = os.fsencode(origin.path), os.fsencode(origin.folder)
        row = (face.id, path, origin.digest, origin.stamp, folder)
        self._execute("REPLACE INTO origins VALUES (?, ?, ?, ?, ?)", row)

    def detach(self, origin: Origin) -> None:
        key = (os.fsencode(origin.path), origin.digest)
        self._execute("DELETE FROM origins WHERE path = ? AND digest = ?", key)

    def forget_removals(self) -> None:
        self._removals = 0

    def finish(self) -> None:
        """Write what is pending, with a new revision if anything changed."""
        self._codes.flush()
        totals = (self._method, self._face_count, self._people_count, self._removals)
        if totals != self.state[1:] or self._connection.total_changes != self._changes_before:
            # Random, not counted: a restored backup must not pass for a state already seen.
            write_state(self._connection, State(int.from_bytes(os.urandom(7)), *totals))

    def _put_derived(self, face: int, template: bytes, code: bytes) -> None:
        self._execute("INSERT INTO templates VALUES (?, ?, ?)", (face, *sealed(template)))
        self._codes.put(face, code)

    def _person(self, name: str) -> int | None:
        if row := self._execute("SELECT id FROM people WHERE name = ?", (name,)).fetchone():
            return row[0]
        self._people_count += 1
        return self._execute("INSERT INTO people VALUES (NULL, ?, ?)", sealed(name)).lastrowid

    def _drop_if_faceless(self, name: str) -> None:
        self._people_count -= self._execute(
            "DELETE FROM people WHERE name = ?"
            " AND NOT EXISTS (SELECT 1 FROM faces WHERE person = people.id)",
            (name,),
        ).rowcount
