"""One matcher's templates and codes.

Codes are packed in chunks, in the order of the faces' rows. So a million load in a few thousand
reads, while a change rewrites only one chunk. A face that was enrolled with another matcher is
pending: it has no template yet, and a code of zeros.
"""

import sqlite3
from typing import Self

import numpy as np
from numpy.typing import NDArray

from polarface.gallery.records import StoredFace
from polarface.gallery.schema import expect, pack, sealed, unpack, value_of, verify

_CHUNK = 256  # codes; part of the format


class DerivedData:
    """Valid until its transaction ends. Call `flush` after changing it."""

    def __init__(
        self, connection: sqlite3.Connection, serial: int, matcher: str, code_bytes: int
    ) -> None:
        self._execute = connection.execute
        self._serial, self.matcher, self.code_bytes = serial, matcher, code_bytes
        self._chunk: int | None = None
        self._codes = bytearray()  # of that chunk
        self.only_appended = True

    @classmethod
    def by_matcher(cls, connection: sqlite3.Connection) -> dict[str, Self]:
        rows = connection.execute("SELECT * FROM matchers").fetchall()
        for row in rows:
            verify(*row)
        return {row[1]: cls(connection, *row[:-1]) for row in rows}

    @classmethod
    def create(
        cls, connection: sqlite3.Connection, matcher: str, code_bytes: int, faces: int
    ) -> Self:
        """Add a matcher, for which every face is pending."""
        (serial,) = connection.execute("SELECT ifnull(max(serial), 0) + 1 FROM matchers").fetchone()
        row = sealed(serial, matcher, code_bytes)
        connection.execute("INSERT INTO matchers VALUES (?, ?, ?, ?)", row)
        connection.execute("INSERT INTO pending SELECT ?, serial FROM faces", (serial,))
        data = cls(connection, serial, matcher, code_bytes)
        data.only_appended = False
        for start in range(0, faces, _CHUNK):
            data._write_chunk(start // _CHUNK, bytes(min(_CHUNK, faces - start) * code_bytes))
        return data

    def delete(self) -> None:
        self._execute("DELETE FROM matchers WHERE serial = ?", (self._serial,))

    def pending_rows(self, limit: int = -1) -> list[int]:
        query = "SELECT row FROM pending JOIN faces ON serial = face WHERE matcher = ? LIMIT ?"
        return [row for (row,) in self._execute(query, (self._serial, limit))]

    def template(self, face: StoredFace) -> bytes:
        keys = (face.serial, self._serial)
        rows = self._execute("SELECT content FROM templates WHERE face = ? AND matcher = ?", keys)
        return unpack(value_of(rows), *keys)

    def read_codes(self, codes: NDArray[np.uint8], first_row: int = 0) -> None:
        """Fill an array of shape (faces, code bytes), from the chunk that holds `first_row` on."""
        for start in range(first_row - first_row % _CHUNK, len(codes), _CHUNK):
            chunk, place = self._read_chunk(start // _CHUNK), codes[start : start + _CHUNK]
            expect(len(chunk) == place.size, "codes are missing")
            place[:] = np.frombuffer(chunk, np.uint8).reshape(place.shape)

    def put(self, face: StoredFace, template: bytes, code: bytes) -> None:
        """Set the data of a face that has a code already, or is in the next new row."""
        if len(code) != self.code_bytes:
            raise ValueError(f"A code has {self.code_bytes} bytes, not {len(code)}.")
        keys = (face.serial, self._serial)
        self._execute("REPLACE INTO templates VALUES (?, ?, ?)", (*keys, pack(template, *keys)))
        self._execute("DELETE FROM pending WHERE face = ? AND matcher = ?", keys)
        self._put_code(face.row, code)

    def put_pending(self, face: StoredFace) -> None:
        keys = (face.serial, self._serial)
        self._execute("DELETE FROM templates WHERE face = ? AND matcher = ?", keys)
        self._execute("REPLACE INTO pending (face, matcher) VALUES (?, ?)", keys)
        self._put_code(face.row, bytes(self.code_bytes))

    def drop_code(self, row: int, last_row: int) -> None:
        """Remove a code. The last one takes its place."""
        start = self._seek(last_row)
        code = bytes(self._codes[start:])
        expect(len(code) == self.code_bytes, "codes are missing")
        del self._codes[start:]
        self.only_appended = False
        if row != last_row:
            self._put_code(row, code)

    def flush(self) -> None:
        if self._chunk is not None:
            self._write_chunk(self._chunk, bytes(self._codes))

    def _put_code(self, row: int, code: bytes) -> None:
        start = self._seek(row)
        self.only_appended &= start == len(self._codes)
        self._codes[start : start + self.code_bytes] = code

    def _seek(self, row: int) -> int:
        chunk, place = divmod(row, _CHUNK)
        if chunk != self._chunk:
            self.flush()
            self._chunk, self._codes = chunk, bytearray(self._read_chunk(chunk))
        expect(place * self.code_bytes <= len(self._codes), "codes are missing")
        return place * self.code_bytes

    def _read_chunk(self, chunk: int) -> bytes:
        keys = (self._serial, chunk)
        rows = self._execute("SELECT content FROM codes WHERE matcher = ? AND chunk = ?", keys)
        return b"" if (content := value_of(rows)) is None else unpack(content, *keys)

    def _write_chunk(self, chunk: int, codes: bytes) -> None:
        keys = (self._serial, chunk)
        self._execute("DELETE FROM codes WHERE matcher = ? AND chunk = ?", keys)
        if codes:
            self._execute("INSERT INTO codes VALUES (?, ?, ?)", (*keys, pack(codes, *keys)))
