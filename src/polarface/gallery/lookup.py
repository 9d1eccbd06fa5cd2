"""Finds people and faces by name, id, digest or path, in constant time.

An SQL index would leave stale copies of removed keys in the file. This is a hash table whose
buckets are rows, and it grows by one bucket at a time (linear hashing).
"""

import hashlib
import sqlite3

import numpy as np
from numpy.typing import NDArray

from polarface.gallery.schema import pack, unpack, value_of

_ITEM = np.dtype([("hash", "<u8"), ("serial", "<u8")])
_SPLIT_ABOVE = 500  # items in a bucket


class Lookup:
    """Maps text keys to serial numbers, inside a transaction."""

    def __init__(self, connection: sqlite3.Connection, buckets: int) -> None:
        self._execute = connection.execute
        self.buckets = buckets

    def find(self, key: str) -> list[int]:
        """Return the serials under the key's hash, which another key may share."""
        hashed = _hash(key)
        items = self._read(self._bucket(hashed))
        return items["serial"][items["hash"] == hashed].tolist()

    def add(self, key: str, serial: int) -> None:
        hashed = _hash(key)
        bucket = self._bucket(hashed)
        items = np.concatenate([self._read(bucket), np.array([(hashed, serial)], _ITEM)])
        self._write(bucket, items)
        if len(items) > _SPLIT_ABOVE:
            self._split_next()

    def remove(self, key: str, serial: int) -> None:
        hashed = _hash(key)
        bucket = self._bucket(hashed)
        items = self._read(bucket)
        self._write(bucket, items[(items["hash"] != hashed) | (items["serial"] != serial)])

    def _bucket(self, hashed: int) -> int:
        span = 1 << self.buckets.bit_length()
        return hashed % span if hashed % span < self.buckets else hashed % (span // 2)

    def _split_next(self) -> None:
        span = 1 << self.buckets.bit_length()
        old, new = self.buckets - span // 2, self.buckets
        items = self._read(old)
        moves = items["hash"] % span == new
        self._write(old, items[~moves])
        self._write(new, items[moves])
        self.buckets += 1

    def _read(self, bucket: int) -> NDArray[np.void]:
        rows = self._execute("SELECT content FROM lookup WHERE bucket = ?", (bucket,))
        return np.frombuffer(unpack(value_of(rows), bucket), _ITEM)

    def _write(self, bucket: int, items: NDArray[np.void]) -> None:
        self._execute("REPLACE INTO lookup VALUES (?, ?)", (bucket, pack(items.tobytes(), bucket)))


def _hash(key: str) -> int:
    return int.from_bytes(hashlib.sha256(key.encode(errors="surrogatepass")).digest()[:8])
