"""Photos into a gallery, in batches that are each committed whole."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from polarface.errors import PhotoError
from polarface.gallery.catalogue import Catalogue
from polarface.gallery.editor import Editor
from polarface.gallery.records import Origin, Record, StoredFace
from polarface.gallery.store import Store
from polarface.recognizer.detection import Progress, Refusal
from polarface.recognizer.names import canonical, fault_in
from polarface.recognizer.results import Change, Enrolment
from polarface.sources.folders import PhotoSource
from polarface.sources.origins import digest_of, stamp_of
from polarface.workers.base import Workers

BATCH_SECONDS = 0.5  # the work that a kill may lose, against the cost of a commit
_BATCH_LIMIT = 1000  # photos; bounds memory when one person has very many


class Outcome(NamedTuple):
    """What became of a photo, with what a sync needs to know of it."""

    enrolment: Enrolment
    origin: Origin  # its digest is empty if the photo was not read
    face: bytes = b""  # the digest of the stored face that it shows


class _Arrival(NamedTuple):
    photo: PhotoSource
    name: str
    origin: Origin
    prepared: Record | Refusal | None  # None if the gallery already holds this content


class Enroller:
    """Decodes only photos whose content the gallery does not hold, and reads only changed files."""

    def __init__(
        self, store: Store, prepare: Callable[[PhotoSource], Record | Refusal], name: str | None
    ) -> None:
        self._store = store
        self._prepare = prepare
        self._name = name

    def enroll(
        self, photos: list[PhotoSource], workers: Workers[PhotoSource], progress: Progress
    ) -> list[Outcome]:
        arrivals = workers.in_order(self._start(photo, workers) for photo in photos)
        outcomes: list[Outcome] = []
        for batch in _batches(progress(arrivals, len(photos))):
            with self._store.editing() as editor:
                outcomes += [self._store_one(arrival, editor) for arrival in batch]
        return outcomes

    def _start(self, photo: PhotoSource, workers: Workers[PhotoSource]) -> Callable[[], _Arrival]:
        name = canonical(self._name or photo.person)
        unread = _Arrival(photo, name, Origin(photo.path, b"", "", photo.folder), None)
        if fault := fault_in(name):
            message = f"{photo.label}: {fault}. Rename the file or its folder."
            return lambda: unread._replace(prepared=Refusal("bad_name", message))
        try:
            origin = self._origin(photo)
        except PhotoError as error:
            if not photo.path:
                raise
            refusal = Refusal("unreadable", str(error))
            return lambda: unread._replace(prepared=refusal)
        with self._store.reading() as catalogue:
            if catalogue.faces_from(origin.digest):
                return lambda: _Arrival(photo, name, origin, None)
        wait = workers.start(self._prepare, photo)
        return lambda: _Arrival(photo, name, origin, wait())

    def _origin(self, photo: PhotoSource) -> Origin:
        if not photo.path:
            return Origin("", digest_of(photo.source), "", "")
        stamp = stamp_of(photo.label)  # before the content, so that a change meanwhile shows later
        with self._store.reading() as catalogue:
            known = [
                each
                for face in catalogue.faces_at(photo.path)
                for each in face.origins
                if (each.path, each.stamp) == (photo.path, stamp)
            ]
        digest = known[0].digest if known else digest_of(photo.source)
        return Origin(photo.path, digest, stamp, photo.folder, self._name is not None)

    def _store_one(self, arrival: _Arrival, editor: Editor) -> Outcome:
        """Decide under the write lock: another process may have acted since `_start` looked."""
        photo, name, origin, prepared = arrival
        face, is_new = next(iter(editor.faces_from(origin.digest)), None), False
        if face is None:
            prepared = prepared or self._prepare(photo)
            if isinstance(prepared, Refusal):
                return Outcome(Enrolment(photo.label, name, *prepared), origin)
            face = editor.face_with(prepared.digest)  # the same pixels, in another file
            if face is None:
                face, is_new = editor.add(name, prepared), True
        if face.name != name:
            message = _conflict(photo.label, name, face, editor)
            return Outcome(Enrolment(photo.label, name, "conflict", message), origin, face.digest)
        note_origin(editor, face, origin)
        status: Change = "enrolled" if is_new else "unchanged"
        return Outcome(Enrolment(photo.label, name, status), origin, face.digest)


def note_origin(editor: Editor, face: StoredFace, origin: Origin) -> None:
    """Record where a face came from. If its earlier file is gone, the photo has moved here."""
    others = [other for other in face.origins if other.key != origin.key]
    if origin.path and len(others) == len(face.origins):
        others = [other for other in others if not other.path or os.path.lexists(other.path)]
    if origin not in face.origins:
        editor.set_origins(face, [*others, origin])


def _conflict(label: str, name: str, face: StoredFace, catalogue: Catalogue) -> str:
    paths = [origin.path for origin in face.origins if origin.path]
    source = f" (from {paths[0]})" if paths else ""
    return (
        f'{label}: not enrolled as "{name}", because the same photo is enrolled as '
        f'"{face.name}"{source}. If that is the mistake, remove it or rename that person.'
    )


def _batches(arrivals: Iterable[_Arrival]) -> Iterator[list[_Arrival]]:
    """Cut between people, so that a reader sees all of a person's new photos or none."""
    batch: list[_Arrival] = []
    due = time.monotonic() + BATCH_SECONDS
    for arrival in arrivals:
        between_people = bool(batch) and arrival.name != batch[-1].name
        if len(batch) == _BATCH_LIMIT or (between_people and time.monotonic() >= due):
            yield batch
            batch, due = [], time.monotonic() + BATCH_SECONDS
        batch.append(arrival)
    if batch:
        yield batch
