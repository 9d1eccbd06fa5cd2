"""Searching a stored gallery, which other threads and processes may change."""

from collections.abc import Callable
from typing import Any

from polarface.detection.face import Face
from polarface.gallery.snapshot import Snapshot, StaleSnapshotError
from polarface.gallery.store import Store
from polarface.methods.matcher import Matcher, StagedMatcher
from polarface.search.derivation import Deriver
from polarface.search.index import Index, open_index
from polarface.search.results import Verdict
from polarface.workers.threads import run_job


class Searcher:
    """Searches with one matcher, and keeps its index until the gallery changes."""

    def __init__(self, store: Store, matcher: Matcher[Any], workers: int | None = None) -> None:
        self.store, self.matcher = store, matcher
        self._deriver = (
            Deriver(store, matcher, workers) if isinstance(matcher, StagedMatcher) else None
        )
        self._indexes: dict[Snapshot, Index] = {}  # the latest only

    def search(self, face: Face, *, description: object = None, **options: Any) -> Verdict:  # noqa: ANN401
        """Return `Index.search` in the gallery as it is now."""
        if description is None:
            description = run_job(self.matcher.describe, face.aligned)
        return self.read(lambda index: index.search(face, description=description, **options))

    def index(self) -> Index:
        """Return the index of the gallery as it is now, or raise if that is missing or damaged."""
        return self.read(lambda index: index)

    def read[Result](self, query: Callable[[Index], Result]) -> Result:
        """Answer from one revision. Threads and writers rarely wait for each other."""
        try:
            return run_job(self._answer, query, True)
        except StaleSnapshotError:
            with self.store.reading():  # this time, keep the writers out
                return self._answer(query, False)

    def _answer[Result](self, query: Callable[[Index], Result], store: bool) -> Result:
        deriver = self._deriver
        snapshot = deriver.snapshot(store=store) if deriver else self.store.snapshot(None)
        assert snapshot is not None
        if (index := self._indexes.get(snapshot)) is None:
            index = self._indexes.setdefault(snapshot, open_index(snapshot, self.matcher))
            self._indexes = {snapshot: index}
        return query(index)
