"""The faces of a large gallery that are worth comparing with a probe."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polarface.methods.matcher import StagedMatcher
from polarface.search.memory import Gallery
from polarface.search.ranking import StagedShortlist, templates_of

_QUICK_CODE_BYTES = 64


@dataclass(frozen=True)
class SearchSizes:
    """How many faces each stage of a search takes."""

    exhaustive_up_to: int = 256
    """A gallery of no more faces is its own shortlist."""
    first_shortlist: int = 40
    rerank_share: float = 0.01
    """Reranking takes this share of the faces by code, and screens `exhaustive_up_to` of those."""
    finalists: int = 12
    rerank_finalists: int = 40


class Shortlister:
    """Chooses faces of one gallery by the Hamming distance of their codes."""

    def __init__(self, gallery: Gallery, matcher: StagedMatcher[Any], sizes: SearchSizes) -> None:
        self._gallery, self._matcher, self._sizes = gallery, matcher, sizes
        self._is_small = len(gallery) <= sizes.exhaustive_up_to
        self._everyone = self.of(list(range(len(gallery)))) if self._is_small else None
        self._quick_codes: NDArray[np.uint8] | None = None

    def first(self, probe: object) -> StagedShortlist:
        """Return a few faces, chosen by the start of their codes."""
        if self._everyone is not None:
            return self._everyone
        if self._quick_codes is None:
            self._quick_codes = np.ascontiguousarray(self._gallery.codes[:, :_QUICK_CODE_BYTES])
        code = self._matcher.code(probe)[:_QUICK_CODE_BYTES]
        return self.of(sorted(nearest(self._quick_codes, code, self._sizes.first_shortlist)))

    def wide(self, probe: object) -> StagedShortlist:
        """Return the faces to rerank."""
        if self._everyone is not None:
            return self._everyone
        kept = self._sizes.exhaustive_up_to
        count = max(kept, int(len(self._gallery) * self._sizes.rerank_share))
        rows = sorted(self.by_code(probe, count))
        if count > kept:
            parts = (self._gallery.entries(rows[at : at + kept]) for at in range(0, count, kept))
            quick = [self._matcher.screen(probe, templates_of(self._matcher, x)) for x in parts]
            rows = [rows[place] for place in sorted(np.argsort(-np.concatenate(quick))[:kept])]
        return self.of(rows)

    def by_code(self, probe: object, count: int) -> list[int]:
        """Return the rows of the `count` faces with the nearest codes, nearest first."""
        return nearest(self._gallery.codes, self._matcher.code(probe), count)

    def of(self, rows: list[int]) -> StagedShortlist:
        return StagedShortlist(
            self._matcher, rows, self._gallery.entries(rows), self._gallery.people
        )


def nearest(codes: NDArray[np.uint8], code: NDArray[np.uint8], count: int) -> list[int]:
    """Return the rows of the `count` codes nearest to `code`, nearest first."""
    count = min(count, len(codes))
    if len(codes) < 20_000:  # a scan this short takes less than importing faiss
        distances = np.bitwise_count(codes.view(np.uint64) ^ code.view(np.uint64)).sum(axis=1)
        return np.argsort(distances, kind="stable")[:count].tolist()
    import faiss

    # One query uses one thread. The others would only spin, and slow all that follows sevenfold.
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        distances, rows = faiss.knn_hamming(code[None], codes, count)
    finally:
        faiss.omp_set_num_threads(threads)
    return rows[0, np.lexsort((rows[0], distances[0]))].tolist()
