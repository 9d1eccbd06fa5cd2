"""Giving each stored face the template and the code that a matcher needs."""

import threading
from contextlib import nullcontext
from typing import Any

from polarface.errors import DamagedGalleryError, GalleryError
from polarface.gallery.records import Derivation, Derived, StoredFace
from polarface.gallery.snapshot import Snapshot
from polarface.gallery.store import Store
from polarface.imaging.aligned import AlignedFace
from polarface.methods.matcher import StagedMatcher
from polarface.search.memory import Member
from polarface.workers.threads import Threads

_BATCH = 64  # faces in a commit


def derivation_of(matcher: StagedMatcher[Any]) -> Derivation:
    return Derivation(matcher.id, matcher.version, matcher.code_bytes)


class Deriver:
    """Derives between short transactions, so that others can use the gallery meanwhile."""

    def __init__(self, store: Store, matcher: StagedMatcher[Any], workers: int | None) -> None:
        self._store, self._matcher, self._workers = store, matcher, workers
        self._derivation = derivation_of(matcher)
        self._unstored: dict[bytes, Derived] = {}  # by digest
        self._lock = threading.Lock()  # one thread derives, while the others wait for it

    def snapshot(self, *, store: bool = True) -> Snapshot:
        """Return the gallery with nothing missing. Inside a transaction, nothing can be stored."""
        while (snapshot := self._store.snapshot(self._derivation, self._unstored)) is None:
            with self._lock if store else nullcontext():
                self._derive_missing(store)
            # Another version of the matcher may undo each commit, so the rest stays in memory.
            store = False
        return snapshot

    def _derive_missing(self, store: bool) -> None:
        with self._store.reading() as catalogue:
            faces = catalogue.state.faces
        with Threads[AlignedFace](self._workers, faces) as threads:
            for _ in range(faces // _BATCH + 1 if store else 0):
                batch = self._derived(self._store.pending(self._derivation, _BATCH), threads)
                if not batch or not self._stored(batch):
                    self._unstored = self._unstored | batch
                    break
            self._unstored = self._derived(self._store.pending(self._derivation, faces), threads)

    def _derived(
        self, faces: list[StoredFace], threads: Threads[AlignedFace]
    ) -> dict[bytes, Derived]:
        known = self._unstored
        derived = {face.digest: known[face.digest] for face in faces if face.digest in known}
        new = [face.digest for face in faces if face.digest not in known]
        for start in range(0, len(new), _BATCH):
            with self._store.reading() as catalogue:
                held = filter(None, map(catalogue.face_with, new[start : start + _BATCH]))
                pictures = {face.digest: catalogue.picture(face) for face in held}
            derived |= zip(pictures, threads.map(self._derive, pictures.values()), strict=True)
        return derived

    def _derive(self, face: AlignedFace) -> Derived:
        member = Member.of("", face, self._matcher)
        return Derived(self._derivation.id, member.template, member.code)

    def _stored(self, batch: dict[bytes, Derived]) -> bool:
        """Return whether the gallery could be written."""
        try:
            with self._store.editing() as editor:
                for digest, derived in batch.items():
                    if face := editor.face_with(digest):
                        editor.put_derived(face, derived)
        except DamagedGalleryError:
            raise
        except GalleryError:
            return False
        return True
