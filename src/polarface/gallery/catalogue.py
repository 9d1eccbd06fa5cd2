"""Look-ups inside a transaction: who is enrolled, with which faces, from which files."""

import sqlite3
from collections.abc import Iterator

from polarface.gallery import pictures
from polarface.gallery.lookup import Lookup
from polarface.gallery.records import StoredFace, face_from_json, short_id
from polarface.gallery.schema import DamageError, expect, read_state, unpack, value_of
from polarface.imaging.aligned import AlignedFace

_FACES = """
    SELECT faces.serial, row, person, people.content, faces.content
    FROM faces LEFT JOIN people ON people.serial = person
"""


def name_key(name: str) -> str:
    return f"name {name}"


def face_keys(face: StoredFace) -> set[str]:
    """Return the keys under which the lookup table holds a face."""
    return {
        f"id {short_id(face.id)}",
        f"face {face.digest.hex()}",
        *(f"photo {origin.digest.hex()}" for origin in face.origins if origin.digest),
        *(f"path {origin.path}" for origin in face.origins if origin.path),
    }


class Catalogue:
    """Valid until its transaction ends."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute
        self.state = read_state(connection)
        self._lookup = Lookup(connection, self.state.buckets)

    def people(self) -> dict[str, int]:
        """Return each name, in order, with its number of faces."""
        rows = self._execute(
            "SELECT serial, content, (SELECT count(*) FROM faces WHERE person = people.serial)"
            " FROM people"
        )
        counts = {unpack(name, serial).decode(): count for serial, name, count in rows}
        totals = (len(counts), sum(counts.values()))
        expect(totals == (self.state.names, self.state.faces), "people or faces are missing")
        return dict(sorted(counts.items()))

    def person(self, name: str) -> int | None:
        """Return the serial of the person with this name."""
        for serial in self._lookup.find(name_key(name)):
            content = value_of(self._execute("SELECT content FROM people WHERE serial=?", [serial]))
            if unpack(content, serial).decode() == name:
                return serial
        return None

    def faces(self) -> Iterator[StoredFace]:
        """Yield every face, in the order of enrolment."""
        return self._faces("ORDER BY faces.serial")

    def faces_of(self, name: str) -> list[StoredFace]:
        return list(self._faces("WHERE person = ? ORDER BY faces.serial", self.person(name)))

    def faces_from(self, photo_digest: bytes) -> list[StoredFace]:
        return self._find(f"photo {photo_digest.hex()}")

    def faces_at(self, path: str) -> list[StoredFace]:
        """Return the faces that came from a file, whatever it holds now."""
        return self._find(f"path {path}")

    def face_with(self, face_digest: bytes) -> StoredFace | None:
        return next(iter(self._find(f"face {face_digest.hex()}")), None)

    def face_by_id(self, face_id: str) -> StoredFace | None:
        """Return the face with this UUID, or with this id of format 1."""
        face_id = face_id.lower()
        faces = self._find(f"id {short_id(face_id)}")
        return next((face for face in faces if face_id in (face.id, short_id(face.id))), None)

    def face_in_row(self, row: int) -> StoredFace:
        return self._face("row", row)

    def picture(self, face: StoredFace) -> AlignedFace:
        rows = self._execute("SELECT content FROM pictures WHERE face = ?", (face.serial,))
        return pictures.decode(unpack(value_of(rows), face.serial), face.yaw, face.framing)

    def check_lookup(self) -> None:
        """Raise unless every person and face can be found."""
        found = all(self.person(name) is not None for name in self.people()) and all(
            face.serial in self._lookup.find(key)
            for face in self.faces()
            for key in face_keys(face)
        )
        expect(found, "its lookup table is incomplete")

    def _find(self, key: str) -> list[StoredFace]:
        faces = (self._face("faces.serial", serial) for serial in sorted(self._lookup.find(key)))
        return [face for face in faces if key in face_keys(face)]

    def _face(self, column: str, value: int) -> StoredFace:
        for face in self._faces(f"WHERE {column} = ?", value):
            expect(value == (face.row if column == "row" else face.serial), "a face is misplaced")
            return face
        raise DamageError("a face is missing")

    def _faces(self, clause: str, *values: object) -> Iterator[StoredFace]:
        for serial, row, person, name, content in self._execute(_FACES + clause, values):
            text = unpack(content, serial, row, person)
            yield face_from_json(serial, row, person, unpack(name, person).decode(), text)
