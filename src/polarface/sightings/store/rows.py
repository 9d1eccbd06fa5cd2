"""The store's tables, inside a transaction. Records are packed in chunks, so they load quickly."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polarface.arrays import Numbers
from polarface.gallery.schema import expect, pack, unpack, value_of
from polarface.sightings.store.schema import CHUNK, Header, Kind, Source
from polarface.sightings.store.sketches import SIZE, Sketches

type Records = NDArray[np.void]
type SourceChunks = dict[int, list[Source | None]]


class Table:
    """Bytes by number. A row that would be empty is left out."""

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._execute, self.name = connection.execute, name

    def __getitem__(self, number: int) -> bytes:
        rows = self._execute(f"SELECT content FROM {self.name} WHERE number = ?", (number,))
        return b"" if (content := value_of(rows)) is None else unpack(content, number)

    def __setitem__(self, number: int, payload: bytes) -> None:
        self._execute(f"DELETE FROM {self.name} WHERE number = ?", (number,))
        if payload:
            self._execute(f"INSERT INTO {self.name} VALUES (?, ?)", (number, pack(payload, number)))

    def numbers(self) -> list[int]:
        return [number for (number,) in self._execute(f"SELECT number FROM {self.name}")]

    def sizes(self, numbers: Numbers) -> Numbers:
        """Return the bytes that each of these rows takes, without reading them."""
        rows = self._execute(
            f"SELECT ifnull(length(content), 0) FROM json_each(?) LEFT JOIN {self.name} "
            "ON number = value ORDER BY key",
            (json.dumps(numbers.tolist()),),
        )
        return np.array([size for (size,) in rows], np.intp)

    def clear(self) -> None:
        self._execute(f"DELETE FROM {self.name}")

    def read_records(self, dtype: np.dtype[np.void], count: int) -> Records:
        """Return a read-only array."""
        content = b"".join(self[chunk] for chunk in range(-(-count // CHUNK)))
        expect(len(content) == count * dtype.itemsize, f"some of its {self.name} are missing")
        return np.frombuffer(content, dtype)

    def write_records(self, before: Records, after: Records) -> None:
        """Write the chunks that differ."""
        old, new = _as_bytes(before), _as_bytes(after)
        for start in range(0, max(len(before), len(after)), CHUNK):
            payload = new[start : start + CHUNK].tobytes()
            if payload != old[start : start + CHUNK].tobytes():
                self[start // CHUNK] = payload


def writable(records: Records, more: int = 0) -> Records:
    """Return a copy, with `more` records of zeros after it."""
    copy = np.zeros(len(records) + more, records.dtype)
    _as_bytes(copy)[: len(records)] = _as_bytes(records)  # NumPy would copy field by field
    return copy


def _as_bytes(records: Records) -> NDArray[np.uint8]:
    return records.view(np.uint8).reshape(len(records), records.itemsize)


class Sources:
    """Photos and visits by number. A chunk is parsed when it is first needed."""

    def __init__(self, table: Table, header: Header, chunks: SourceChunks) -> None:
        self._table, self._header, self.chunks = table, header, chunks
        self._changed: set[int] = set()

    def __getitem__(self, number: int) -> Source:
        source = self.get(number)
        expect(source is not None, "a photo is missing")
        assert source is not None
        return source

    def __setitem__(self, number: int, source: Source | None) -> None:
        chunk, place = divmod(number, CHUNK)
        if chunk not in self._changed:
            self.chunks[chunk] = list(self._chunk(chunk))  # readers share the old list
            self._changed.add(chunk)
        self.chunks[chunk][place] = source

    def get(self, number: int) -> Source | None:
        return self._chunk(number // CHUNK)[number % CHUNK]

    def several(self, numbers: Numbers) -> list[Source]:
        """Return the sources with these ascending numbers."""
        found: list[Any] = []
        for chunk, places in _by_chunk(numbers):
            found += map(self._chunk(chunk).__getitem__, (numbers[places] % CHUNK).tolist())
        expect(all(found), "a photo is missing")
        return found

    def add(self, source: Source) -> int:
        number = self._header.sources
        self._header.sources += 1
        self[number] = source
        return number

    def of_kinds(self, *kinds: Kind) -> dict[int, Source]:
        wanted = set(map(int, kinds))
        return {
            number: source
            for chunk in self._table.numbers()
            for number, source in enumerate(self._chunk(chunk), chunk * CHUNK)
            if source and source.kind in wanted
        }

    def flush(self) -> None:
        for chunk in self._changed:
            sources = self.chunks[chunk]
            self._table[chunk] = json.dumps(sources).encode() if any(sources) else b""

    def _chunk(self, chunk: int) -> list[Source | None]:
        if chunk not in self.chunks:
            rows = json.loads(self._table[chunk] or b"[]") or [None] * CHUNK
            self.chunks[chunk] = [Source._make(fields) if fields else None for fields in rows]
        return self.chunks[chunk]


class Vectors:
    """Each face's sketch, by ids in ascending order. They are read a chunk at a time."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def __getitem__(self, ids: Numbers) -> Sketches:
        parts = [vectors for _, vectors in self.in_chunks(ids)]
        return np.concatenate([np.zeros((0, SIZE), np.int8), *parts])

    def __setitem__(self, ids: Numbers, vectors: Sketches) -> None:
        for chunk, places in _by_chunk(ids):
            stored = self._read(chunk).copy()
            stored[ids[places] % CHUNK] = vectors[places]
            self._table[chunk] = stored.tobytes() if stored.any() else b""

    def in_chunks(self, ids: Numbers) -> Iterator[tuple[Numbers, Sketches]]:
        for chunk, places in _by_chunk(ids):
            yield ids[places], self._read(chunk)[ids[places] % CHUNK]

    def clear(self) -> None:
        self._table.clear()

    def _read(self, chunk: int) -> Sketches:
        payload = self._table[chunk] or bytes(CHUNK * SIZE)
        expect(len(payload) == CHUNK * SIZE, "vectors are missing")
        return np.frombuffer(payload, np.int8).reshape(CHUNK, SIZE)


def _by_chunk(ids: Numbers) -> Iterator[tuple[int, slice]]:
    chunks, starts = np.unique(ids // CHUNK, return_index=True)
    bounds = [*starts.tolist(), len(ids)]
    for at, chunk in enumerate(chunks.tolist()):
        yield chunk, slice(bounds[at], bounds[at + 1])
