"""Changes inside a transaction.

An editor keeps three things true: the faces' rows run from 0 with no gaps, each matcher has a code
in every row, and the lookup table finds every person and face.
"""

import os
import sqlite3
from collections.abc import Iterable

from polarface.gallery.catalogue import Catalogue, face_keys, name_key
from polarface.gallery.derived import DerivedData
from polarface.gallery.records import (
    NOT_DERIVED,
    Derived,
    Origin,
    Record,
    StoredFace,
    face_to_json,
    new_id,
)
from polarface.gallery.schema import pack, write_state


class Editor(Catalogue):
    """Each method reads its face again, so one that was read before other edits will do."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection)
        self._connection = connection
        self._changes_before = connection.total_changes
        self._derived = DerivedData.by_matcher(connection)

    def add_person(self, name: str) -> int:
        """Return the serial of the person with this name, who is added if there is none."""
        if (serial := self.person(name)) is None:
            serial = self._next_serial("people")
            self._execute("INSERT INTO people VALUES (?, ?)", (serial, pack(name.encode(), serial)))
            self._lookup.add(name_key(name), serial)
            self._count(names=1)
        return serial

    def drop_person(self, name: str) -> None:
        """Delete a person, unless they have a face."""
        if (serial := self.person(name)) is not None and not self._has_face(serial):
            self._execute("DELETE FROM people WHERE serial = ?", (serial,))
            self._lookup.remove(name_key(name), serial)
            self._count(names=-1)

    def add(self, name: str, record: Record, origins: Iterable[Origin] = ()) -> StoredFace:
        """Store a face that the gallery does not hold."""
        migrated = record.derived == NOT_DERIVED
        if not migrated:
            self.add_matcher(record.derived.by, len(record.derived.code))
        person = self.add_person(name)
        self._count(people=not self._has_face(person))
        place = (self._next_serial("faces"), self.state.faces, person, name)
        details = (record.digest, record.yaw, record.framing, migrated)
        face = StoredFace(*place, new_id(record.digest), *details, tuple(origins))
        self._write(face, set())
        self._count(faces=1)
        self._put_picture(face, record)
        return face

    def replace_picture(self, face: StoredFace, record: Record) -> StoredFace:
        """Give a face another picture. Its id, name and origins stay."""
        self.add_matcher(record.derived.by, len(record.derived.code))
        face = self._update(
            face, digest=record.digest, yaw=record.yaw, framing=record.framing, migrated=False
        )
        self._put_picture(face, record)
        self._execute("DELETE FROM search_index")
        return face

    def move(self, face: StoredFace, name: str) -> StoredFace:
        """Give a face to another person. One who is left without a face is deleted."""
        before, person = self._reread(face), self.add_person(name)
        if person == before.person:
            return before
        self._count(people=not self._has_face(person))
        face = self._update(face, person=person, name=name)
        self._count(people=-(not self._has_face(before.person)))
        self.drop_person(before.name)
        return face

    def drop(self, *faces: StoredFace, keep_person: bool = False) -> None:
        """Delete faces. The gallery's last face takes each freed row."""
        for face in map(self._reread, faces):
            last = self.face_in_row(self.state.faces - 1)
            self._execute("DELETE FROM faces WHERE serial = ?", (face.serial,))
            self._execute("DELETE FROM search_index")
            for key in face_keys(face):
                self._lookup.remove(key, face.serial)
            for data in self._derived.values():
                data.drop_code(face.row, last.row)
            if face.row != last.row:
                self._update(last, row=face.row)
            self._count(faces=-1, people=-(not self._has_face(face.person)))
            if not keep_person:
                self.drop_person(face.name)

    def set_origins(self, face: StoredFace, origins: Iterable[Origin]) -> StoredFace:
        """Note the photos that a face came from."""
        return self._update(face, origins=tuple(origins))

    def add_matcher(self, matcher: str, code_bytes: int) -> None:
        """Make room for a matcher's data, in place of that of its other versions."""
        if matcher not in self._derived:
            for other in [
                each for each in self._derived if _matcher_in(each) == _matcher_in(matcher)
            ]:
                self._derived.pop(other).delete()
            data = DerivedData.create(self._connection, matcher, code_bytes, self.state.faces)
            self._derived[matcher] = data

    def put_derived(self, face: StoredFace, derived: Derived) -> None:
        self.add_matcher(derived.by, len(derived.code))
        self._derived[derived.by].put(self._reread(face), derived.template, derived.code)

    def finish(self) -> None:
        """Write what is outstanding, with a new revision if anything changed."""
        for data in self._derived.values():
            data.flush()
        if self._connection.total_changes != self._changes_before:
            # Random, not counted: a restored backup must not pass for a state already seen.
            revision, buckets = int.from_bytes(os.urandom(7)), self._lookup.buckets
            self.state = self.state._replace(revision=revision, buckets=buckets)
            write_state(self._connection, self.state)

    def only_appended_to(self) -> list[str]:
        """Return the matchers whose earlier codes are all as they were."""
        return [matcher for matcher, data in self._derived.items() if data.only_appended]

    def _put_picture(self, face: StoredFace, record: Record) -> None:
        row = (face.serial, pack(record.picture, face.serial))
        self._execute("REPLACE INTO pictures VALUES (?, ?)", row)
        for data in self._derived.values():
            if record.derived.by == data.matcher:
                data.put(face, record.derived.template, record.derived.code)
            else:
                data.put_pending(face)

    def _reread(self, face: StoredFace) -> StoredFace:
        return self._face("faces.serial", face.serial)

    def _update(self, face: StoredFace, **changes: object) -> StoredFace:
        before = self._reread(face)
        after = before._replace(**changes)  # type: ignore[arg-type]
        if after != before:
            self._write(after, face_keys(before))
        return after

    def _write(self, face: StoredFace, keys_before: set[str]) -> None:
        numbers = (face.serial, face.row, face.person)
        self._execute(
            "INSERT INTO faces VALUES (?, ?, ?, ?) ON CONFLICT (serial) DO UPDATE"
            " SET (row, person, content) = (excluded.row, excluded.person, excluded.content)",
            (*numbers, pack(face_to_json(face), *numbers)),
        )
        keys = face_keys(face)
        for key in keys_before - keys:
            self._lookup.remove(key, face.serial)
        for key in keys - keys_before:
            self._lookup.add(key, face.serial)

    def _has_face(self, person: int) -> bool:
        return any(self._execute("SELECT 1 FROM faces WHERE person = ? LIMIT 1", (person,)))

    def _next_serial(self, table: str) -> int:
        return self._execute(f"SELECT ifnull(max(serial), 0) + 1 FROM {table}").fetchone()[0]

    def _count(self, *, faces: int = 0, people: int = 0, names: int = 0) -> None:
        now = self.state
        self.state = now._replace(
            faces=now.faces + faces, people=now.people + people, names=now.names + names
        )


def _matcher_in(derivation_id: str) -> str:
    return derivation_id.partition("-")[0]
