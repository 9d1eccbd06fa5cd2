"""The gallery at one revision, as a search reads it."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from polarface.gallery.catalogue import Catalogue
from polarface.gallery.codes import CodeTable
from polarface.gallery.database import Database
from polarface.gallery.derived import DerivedData
from polarface.gallery.records import Derivation, Derived, StoredFace
from polarface.gallery.schema import State
from polarface.imaging.aligned import AlignedFace, Framing


class Entry(NamedTuple):
    id: str
    name: str
    template: bytes
    framing: Framing | None


class StaleSnapshotError(Exception):
    """The gallery changed under a snapshot. The reader has to start again."""


class Snapshot:
    """Faces are rows 0 to ``len() - 1``. Whatever it returns belongs to its one revision.

    It reads lazily and holds no lock between reads, so it never keeps a writer waiting. `unstored`
    has, by row, the templates and codes that the file lacks. Without a derivation all are empty.
    """

    def __init__(
        self,
        database: Database,
        state: State,
        derivation: Derivation | None,
        unstored: dict[int, Derived],
        earlier: Snapshot | None = None,
    ) -> None:
        self.state = state
        self.people = state.people
        self._database = database
        self._derivation = derivation
        self._codes: NDArray[np.uint8] | None = None
        self._grown_to: State = state
        self._tables: dict[int, CodeTable] = (  # by width
            earlier._tables if earlier and earlier._grown_to == state else {}
        )
        self._unstored = unstored

    def __len__(self) -> int:
        return self.state.faces

    @property
    def codes(self) -> NDArray[np.uint8]:
        """Every face's code: read-only, C-contiguous, of shape (faces, code bytes)."""
        if self._codes is None:
            with self._reading() as (_, stored):

                def fill(codes: NDArray[np.uint8], start: int) -> None:
                    if stored:
                        stored.read_codes(codes, start)
                    for row, derived in self._unstored.items():
                        codes[row] = np.frombuffer(derived.code, np.uint8)

                width = self._derivation.code_bytes if self._derivation else 0
                self._codes = self._table(width, fill)
        return self._codes

    def code_prefixes(self, width: int) -> NDArray[np.uint8]:
        """Return the first `width` bytes of every code, read-only and C-contiguous."""
        codes = self.codes
        with self._reading():
            return self._table(
                width, lambda prefixes, start: np.copyto(prefixes[start:], codes[start:, :width])
            )

    def note_growth(self, before: State, after: State) -> None:
        """Note a change that left every code in its row, so that they need not be read again."""
        if self._grown_to == before:
            self._grown_to = after

    def entries(self, rows: Iterable[SupportsIndex]) -> list[Entry]:
        with self._reading() as (catalogue, stored):

            def template(face: StoredFace) -> bytes:
                if face.row in self._unstored:
                    return self._unstored[face.row].template
                return stored.template(face) if stored else b""

            faces = self._faces(catalogue, rows)
            return [Entry(face.id, face.name, template(face), face.framing) for face in faces]

    def faces(self, rows: Iterable[SupportsIndex]) -> list[AlignedFace]:
        with self._reading() as (catalogue, _):
            return list(map(catalogue.picture, self._faces(catalogue, rows)))

    def rows_of(self, name: str, without: Collection[str] = ()) -> list[int]:
        """Return the rows of a person's faces, but for those with these ids."""
        with self._reading() as (catalogue, _):
            return [face.row for face in catalogue.faces_of(name) if face.id not in without]

    def _table(
        self, width: int, fill: Callable[[NDArray[np.uint8], int], None]
    ) -> NDArray[np.uint8]:
        """Call it while reading, which keeps other threads out."""
        return self._tables.setdefault(width, CodeTable(width)).first(len(self), fill)

    def _faces(self, catalogue: Catalogue, rows: Iterable[SupportsIndex]) -> Iterator[StoredFace]:
        valid = range(len(self))  # so that a wrong row is an IndexError, and not damage
        return (catalogue.face_in_row(valid[row]) for row in rows)

    @contextmanager
    def _reading(self) -> Iterator[tuple[Catalogue, DerivedData | None]]:
        with self._database.transaction() as connection:
            catalogue = Catalogue(connection)
            if catalogue.state != self.state:
                raise StaleSnapshotError
            matcher = self._derivation.id if self._derivation else ""
            yield catalogue, DerivedData.by_matcher(connection).get(matcher)
