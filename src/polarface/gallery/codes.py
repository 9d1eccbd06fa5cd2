"""Every face's code, in order of id, packed in chunks.

Chunks let a million codes load in a few thousand reads, while a change rewrites only one chunk.
"""

import sqlite3

import numpy as np
from numpy.typing import NDArray

from polarface.gallery.schema import expect, sealed, verify

_CHUNK = 256  # codes; part of the format


def read_codes(connection: sqlite3.Connection, faces: int, code_bytes: int) -> NDArray[np.uint8]:
    """Return all the codes, of shape (faces, code_bytes)."""
    codes = np.empty(faces * code_bytes, dtype=np.uint8)
    end = 0
    for row in connection.execute("SELECT * FROM codes ORDER BY chunk"):
        verify(*row)
        start, end = end, end + len(row[1])
        expect(start == row[0] * _CHUNK * code_bytes and end <= len(codes), "codes are misplaced")
        codes[start:end] = np.frombuffer(row[1], dtype=np.uint8)
    expect(end == len(codes), "codes are missing")
    return codes.reshape(faces, code_bytes)


class CodeEditor:
    """Changes codes inside a transaction, writing a chunk when it moves on to another."""

    def __init__(self, connection: sqlite3.Connection, code_bytes: int) -> None:
        self._connection = connection
        self._code_bytes = code_bytes
        self._chunk: int | None = None
        self._codes = bytearray()

    def put(self, face: int, code: bytes) -> None:
        """Replace a face's code, or append that of the next new face."""
        if len(code) != self._code_bytes:
            raise ValueError(f"A code has {self._code_bytes} bytes, not {len(code)}.")
        start = self._seek(face)
        self._codes[start : start + self._code_bytes] = code

    def pop(self, last_face: int) -> bytes:
        """Remove the last code and return it."""
        start = self._seek(last_face)
        code = bytes(self._codes[start:])
        expect(len(code) == self._code_bytes, "codes are missing")
        del self._codes[start:]
        return code

    def flush(self) -> None:
        if self._codes:
            row = sealed(self._chunk, bytes(self._codes))
            self._connection.execute("REPLACE INTO codes VALUES (?, ?, ?)", row)
        elif self._chunk is not None:
            self._connection.execute("DELETE FROM codes WHERE chunk = ?", (self._chunk,))

    def _seek(self, face: int) -> int:
        chunk, place = divmod(face, _CHUNK)
        if chunk != self._chunk:
            self.flush()
            self._chunk, self._codes = chunk, bytearray()
            for row in self._connection.execute("SELECT * FROM codes WHERE chunk = ?", (chunk,)):
                verify(*row)
                self._codes += row[1]
        expect(place * self._code_bytes <= len(self._codes), "codes are missing")
        return place * self._code_bytes
