"""The faces of a large gallery that are worth comparing with a probe."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import faiss

from polarface.arrays import Numbers
from polarface.gallery.snapshot import Entry
from polarface.methods.calibration import RIVALS
from polarface.methods.matcher import PREFIX_BYTES, StagedMatcher, VectorMatcher
from polarface.search.memory import Gallery
from polarface.search.ranking import StagedShortlist, templates_of

_FAISS_FROM = 20_000
"""A scan of fewer codes takes less than importing faiss."""


@dataclass(frozen=True)
class SearchSizes:
    """How many faces each stage of a search takes."""

    exhaustive_up_to: int = 256
    """A gallery of no more faces is its own shortlist, and no shortlist is longer."""
    first_shortlist: int = 40
    rerank_share: float = 0.01
    """Without an embedding, reranking screens the templates of this share of the faces."""
    rescored: int = 3000
    """With an embedding, this many faces are scored from their whole codes."""
    first_people: int = RIVALS + 1
    rerank_people: int = 30
    """So many people are shortlisted by their cosine there, and so many by their rough score."""
    finalists: int = 12
    rerank_finalists: int = 40
    rerank_all_up_to: int = 100_000
    """In a larger gallery, the matcher's `chance_lead` and `reach` cut reranking short."""


class Shortlists(ABC):
    """The faces to compare with one probe."""

    @abstractmethod
    def first(self) -> StagedShortlist: ...

    @abstractmethod
    def wide(self) -> StagedShortlist:
        """Return the faces to rerank."""

    @abstractmethod
    def all_rows(self) -> Iterator[int]:
        """Yield every row once, the most promising first."""


def shortlists_for(
    probe: object, gallery: Gallery, matcher: StagedMatcher[Any], sizes: SearchSizes
) -> Shortlists:
    if isinstance(matcher, VectorMatcher):
        return ByEmbedding(gallery, matcher, sizes, probe)
    return ByHammingDistance(gallery, matcher, sizes, probe)


class WholeGallery(Shortlists):
    """The same for every probe."""

    def __init__(self, gallery: Gallery, matcher: StagedMatcher[Any]) -> None:
        rows = range(len(gallery))
        self._everyone = StagedShortlist(matcher, rows, gallery.entries(rows), gallery.people)

    def first(self) -> StagedShortlist:
        return self._everyone

    def wide(self) -> StagedShortlist:
        return self._everyone

    def all_rows(self) -> Iterator[int]:
        return iter(self._everyone.rows)


class ByHammingDistance(Shortlists):
    """A few faces by the prefixes of their codes, or many by their whole codes."""

    def __init__(
        self, gallery: Gallery, matcher: StagedMatcher[Any], sizes: SearchSizes, probe: object
    ) -> None:
        self._gallery, self._matcher, self._sizes, self._probe = gallery, matcher, sizes, probe
        self._code = matcher.code(probe)
        self._entries: dict[int, Entry] = {}

    def first(self) -> StagedShortlist:
        return self._of(sorted(self._by_prefix(self._sizes.first_shortlist).tolist()))

    def wide(self) -> StagedShortlist:
        matcher, gallery, kept = self._matcher, self._gallery, self._sizes.exhaustive_up_to
        count = max(kept, int(len(gallery) * self._sizes.rerank_share))
        rows = np.sort(nearest(gallery.codes, self._code, count))
        if count > kept:
            parts = (gallery.entries(rows[at : at + kept].tolist()) for at in range(0, count, kept))
            quick = [matcher.screen(self._probe, templates_of(matcher, part)) for part in parts]
            rows = rows[np.sort(np.argsort(-np.concatenate(quick))[:kept])]
        return self._of(rows.tolist())

    def all_rows(self) -> Iterator[int]:
        codes, few = self._gallery.codes, self._sizes.rescored
        yield from nearest(codes, self._code, few).tolist()  # mostly enough, and far quicker
        yield from nearest(codes, self._code, len(codes))[few:].tolist()

    def _by_prefix(self, count: int) -> Numbers:
        return nearest(self._gallery.code_prefixes(PREFIX_BYTES), self._code[:PREFIX_BYTES], count)

    def _read(self, rows: list[int]) -> list[Entry]:
        if unread := [row for row in rows if row not in self._entries]:
            self._entries.update(zip(unread, self._gallery.entries(unread), strict=True))
        return [self._entries[row] for row in rows]

    def _of(self, rows: list[int]) -> StagedShortlist:
        return StagedShortlist(self._matcher, rows, self._read(rows), self._gallery.people)


class ByEmbedding(ByHammingDistance):
    """Rescores the faces with the nearest prefixes from their codes, so few templates are read."""

    def __init__(
        self, gallery: Gallery, matcher: VectorMatcher[Any], sizes: SearchSizes, probe: object
    ) -> None:
        super().__init__(gallery, matcher, sizes, probe)
        rows = self._by_prefix(sizes.rescored)
        cosines, quick = matcher.screen_codes(probe, gallery.codes.take(rows, axis=0))
        self._by_screening = rows[np.argsort(-quick)]
        self._by_cosine = rows[np.argsort(-cosines)]

    def first(self) -> StagedShortlist:
        return self._best_people(self._sizes.first_people)

    def wide(self) -> StagedShortlist:
        return self._best_people(self._sizes.rerank_people)

    def all_rows(self) -> Iterator[int]:
        yield from self._by_screening.tolist()
        rows = self._by_prefix(len(self._gallery))
        yield from rows[~np.isin(rows, self._by_screening)].tolist()

    def _best_people(self, people: int) -> StagedShortlist:
        orders = self._by_cosine, self._by_screening
        return self._of(
            sorted({row for rows in orders for row in self._first_people(rows, people)})
        )

    def _first_people(self, rows: Numbers, people: int) -> list[int]:
        """Return the first rows, enough to show that many people however many photos one has."""
        most, count = rows[: self._sizes.exhaustive_up_to].tolist(), people
        while count < len(most) and len({each.name for each in self._read(most[:count])}) < people:
            count += people
        return most[:count]


def nearest(codes: NDArray[np.uint8], code: NDArray[np.uint8], count: int) -> Numbers:
    """Return the rows of the `count` codes nearest to `code`, by distance and then by row."""
    if len(codes) < _FAISS_FROM or 4 * count > len(codes):
        distances = np.zeros(len(codes), np.uint16)
        for words, word in zip(codes.view(np.uint64).T, code.view(np.uint64), strict=True):
            distances += np.bitwise_count(words ^ word)
        return np.argsort(distances, kind="stable")[:count]
    # One query uses one thread. The others would only spin, and slow all that follows sevenfold.
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        return faiss.knn_hamming(code[None], codes, count, variant="mc")[1][0]  # a counting sort
    finally:
        faiss.omp_set_num_threads(threads)
