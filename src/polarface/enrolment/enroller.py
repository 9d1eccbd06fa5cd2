"""Photos into a gallery, in batches that are each committed whole."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from math import dist
from typing import NamedTuple

from polarface.detection.finder import DetectionSettings
from polarface.detection.photos import Refusal
from polarface.enrolment.preparation import Prepared, prepare_photo
from polarface.enrolment.results import Change, Enrolment
from polarface.enrolment.screening import Newcomer, Screener
from polarface.enrolment.submissions import Submission, choice_of, held_faces, is_gone
from polarface.gallery.editor import Editor
from polarface.gallery.records import Origin, StoredFace
from polarface.methods.matcher import StagedMatcher
from polarface.search.searcher import Searcher
from polarface.sources.folders import PhotoSource
from polarface.workers.base import Workers
from polarface.workers.threads import run_job

BATCH_SECONDS = 0.5  # the work that a kill may lose, against the cost of a commit
_BATCH_LIMIT = 250  # photos; bounds memory when one person has very many


class Outcome(NamedTuple):
    enrolment: Enrolment
    submission: Submission


class Arrival(NamedTuple):
    """A submission, once the workers have done with it."""

    position: int
    submission: Submission
    prepared: Prepared | Refusal | None  # None if the gallery needs nothing of its pixels


class Enroller:
    """Decodes only the photos that the gallery lacks, and runs no network under the write lock.

    `leaving` holds the ids of the faces that a sync is about to remove.
    """

    def __init__(self, searcher: Searcher, *, force: bool, leaving: Collection[str] = ()) -> None:
        assert isinstance(searcher.matcher, StagedMatcher)
        self._store, self._matcher, self._leaving = searcher.store, searcher.matcher, leaving
        self._screener = None if force else Screener(searcher, searcher.matcher, leaving)

    def prepare(
        self,
        submissions: Iterable[Submission],
        settings: DetectionSettings,
        workers: Workers[PhotoSource],
    ) -> Iterator[Arrival]:
        def start(position: int, submission: Submission) -> Callable[[], Arrival]:
            photo, name, origin, held, refusal = submission
            grey = [face for face in held if face.migrated and not choice_of(face, origin)]
            if refusal or (held and not grey):
                return lambda: Arrival(position, submission, refusal)
            # A face of format 1 is found again as it was found then.
            how = replace(settings, cropped=grey[0].framing is not None) if grey else settings
            work = partial(
                prepare_photo, name=name, number=origin.number, settings=how, matcher=self._matcher
            )
            wait = workers.start(work, photo)
            return lambda: Arrival(position, submission, wait())

        return workers.in_order(start(*each) for each in enumerate(submissions))

    def enroll(self, arrivals: Iterable[Arrival]) -> list[Outcome]:
        """Return what became of the photos, in their order."""
        outcomes: dict[int, list[Outcome]] = {}
        deferred: list[Arrival] = []
        screener = self._screener
        for batch in _batches(arrivals):
            names = run_job(screener.names_to_defer, _newcomers(batch)) if screener else set()
            deferred += [each for each in batch if each.submission.name in names]
            outcomes |= self._commit([each for each in batch if each.submission.name not in names])
            if len(deferred) >= _BATCH_LIMIT:
                outcomes |= self._commit(deferred)
                deferred = []
        outcomes |= self._commit(deferred)
        return [outcome for position in sorted(outcomes) for outcome in outcomes[position]]

    def _commit(self, batch: list[Arrival]) -> dict[int, list[Outcome]]:
        if not batch:
            return {}
        refusals = run_job(self._screener.refusals, _newcomers(batch)) if self._screener else {}
        with self._store.editing() as editor:
            return {
                each.position: [
                    Outcome(enrolment, each.submission)
                    for enrolment in self._write(each, refusals.get(each.position), editor)
                ]
                for each in batch
            }

    def _write(self, arrival: Arrival, doubt: Refusal | None, editor: Editor) -> list[Enrolment]:
        """Decide under the write lock: another process may have acted since the look-up."""
        _, submission, prepared = arrival
        photo, name, origin, earlier, refusal = submission
        held = [face for each in earlier if (face := editor.face_by_id(each.id))]
        if refusal is None and (faces := held or held_faces(origin, editor)):
            return [self._keep(face, arrival, editor) for face in faces]
        if prepared is None:
            cause = f"{photo.label}: another program removed it meanwhile."
            prepared = Refusal("conflict", cause, "Enrol it again.")
        if isinstance(prepared, Refusal):
            return [Enrolment.of(photo.label, name, prepared)]
        origin = origin._replace(box=prepared.box)
        same_pixels = editor.face_with(prepared.record.digest)
        if face := same_pixels or _same_face(origin.digest, prepared.box, editor):
            return [self._attach(face, submission, origin, editor)]
        if doubt:
            return [Enrolment.of(photo.label, name, doubt)]
        face = editor.add(name, prepared.record, [origin])
        return [Enrolment(photo.label, name, "enrolled", id=face.id)]

    def _keep(self, face: StoredFace, arrival: Arrival, editor: Editor) -> Enrolment:
        """Note that a photo whose face is held was seen again. Upgrade a face of format 1."""
        _, submission, prepared = arrival
        origin = submission.origin
        if chosen := choice_of(face, origin):
            origin = origin._replace(named=True, number=chosen.number, box=chosen.box)
            return self._attach(face, submission._replace(name=face.name), origin, editor)
        if (
            face.migrated
            and isinstance(prepared, Prepared)
            and not editor.face_with(prepared.record.digest)
        ):
            face = editor.replace_picture(face, prepared.record)
            result = self._attach(face, submission, origin._replace(box=prepared.box), editor)
            return replace(result, upgraded=True)
        box = next((other.box for other in face.origins if other.digest == origin.digest), None)
        return self._attach(face, submission, origin._replace(box=box), editor)

    def _attach(
        self, face: StoredFace, submission: Submission, origin: Origin, editor: Editor
    ) -> Enrolment:
        """Record where a held face came from. If its earlier file is gone, it has moved here."""
        label, name = submission.photo.label, submission.name
        status: Change = "unchanged"
        if face.name != name:
            if face.id not in self._leaving or not all(map(is_gone, face.origins)):
                return Enrolment.of(label, name, _same_photo(label, name, face))
            face, status = editor.move(face, name), "moved"  # the same pixels, in a new file
        if origin not in face.origins:
            others = [other for other in face.origins if other.key != origin.key]
            if origin.path and len(others) == len(face.origins):
                others = [other for other in others if not is_gone(other)]
            editor.set_origins(face, [*others, origin])
        return Enrolment(label, name, status, id=face.id)


def _newcomers(batch: list[Arrival]) -> list[Newcomer]:
    return [
        Newcomer(position, submission.photo.label, prepared.probe)
        for position, submission, prepared in batch
        if isinstance(prepared, Prepared) and not submission.held
    ]


def _same_face(digest: bytes, box: tuple[int, ...], editor: Editor) -> StoredFace | None:
    """Return the face that was enrolled from this place in this photo, by any detector."""
    x, y, width, height = box
    for face in editor.faces_from(digest):
        for other in face.origins:
            if other.digest == digest and other.box:
                left, top, across, down = other.box
                apart = dist((x + width / 2, y + height / 2), (left + across / 2, top + down / 2))
                if apart < min(width, across) / 4:
                    return face
    return None


def _same_photo(label: str, name: str, face: StoredFace) -> Refusal:
    paths = [origin.path for origin in face.origins if origin.path]
    source = f" (from {paths[0]})" if paths else ""
    return Refusal(
        "conflict",
        f'{label}: not enrolled as "{name}", because the same photo is enrolled as '
        f'"{face.name}"{source}.',
        "If that is the mistake, `move` it or `rename` that person.",
        face.name,
    )


def _batches(arrivals: Iterable[Arrival]) -> Iterator[list[Arrival]]:
    """Cut between people, so that a reader sees all of a person's new photos or none."""
    batch: list[Arrival] = []
    due = time.monotonic() + BATCH_SECONDS
    for arrival in arrivals:
        between_people = bool(batch) and arrival.submission.name != batch[-1].submission.name
        if len(batch) == _BATCH_LIMIT or (between_people and time.monotonic() >= due):
            yield batch
            batch, due = [], time.monotonic() + BATCH_SECONDS
        batch.append(arrival)
    if batch:
        yield batch
