"""Photos to names."""

import os
from collections.abc import Callable, Iterable, Iterator
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias, TypeVar

from polarface.detection.face import Face
from polarface.detection.finder import DetectionSettings
from polarface.errors import UsageError, option
from polarface.gallery.snapshot import Snapshot
from polarface.gallery.store import Store
from polarface.methods.matcher import Matcher
from polarface.recognizer.detection import Detections, detect_photo, photo_workers
from polarface.recognizer.results import Identification, Verification
from polarface.search.index import Index, open_index
from polarface.search.memory import Member, MemoryGallery, derivation_of
from polarface.search.results import Verdict
from polarface.sources.folders import PhotoSource
from polarface.workers.forks import no_fork
from polarface.workers.threads import Threads

Result = TypeVar("Result")
Search: TypeAlias = Callable[..., Verdict]
"""Takes a face, and as `description` the matcher's description of it."""


def check_options(false_accept: float, top: int = 1) -> None:
    if not isinstance(false_accept, Real) or not 0 < float(false_accept) < 1:
        raise UsageError(
            f"{option('false_accept')} must lie between 0 and 1, not at {false_accept!r}. "
            "For 1%, write 0.01."
        )
    if not isinstance(top, Integral) or int(top) < 1:
        raise UsageError(f"{option('top')} must be a whole number of at least 1, not {top!r}.")


class Searcher:
    """Searches a stored gallery with one matcher, and keeps its index until the gallery changes."""

    def __init__(self, store: Store, matcher: Matcher[Any]) -> None:
        self.store, self.matcher = store, matcher
        self.derivation = derivation_of(matcher)
        self._indexes: dict[tuple[Snapshot, int], Index] = {}  # the latest only

    def search(self, face: Face, *, description: object = None, **options: Any) -> Verdict:  # noqa: ANN401
        """Return `Index.search` in the gallery as it is now."""
        described = self.describe(face) if description is None else description
        return self.consult(lambda index: index.search(face, description=described, **options))

    @no_fork()
    def describe(self, face: Face) -> object:
        return self.matcher.describe(face.aligned)

    @no_fork()
    def consult(self, question: Callable[[Index], Result]) -> Result:
        """Answer a question from one revision of the gallery."""
        return self.store.consult(self.derivation, lambda snapshot: question(self._index(snapshot)))

    def _index(self, snapshot: Snapshot) -> Index:
        key = snapshot, os.getpid()  # a child must not inherit an index's lock
        index = self._indexes.get(key)
        if index is None:
            index = self._indexes.setdefault(key, open_index(snapshot, self.matcher))
            self._indexes = {key: index}
        return index


class Described(NamedTuple):
    """A photo's faces, ready to be searched for."""

    detections: Detections
    descriptions: list[object]


@no_fork()
def describe_photo(
    source: PhotoSource, settings: DetectionSettings, matcher: Matcher[Any]
) -> Described:
    detections = detect_photo(source, settings)
    return Described(detections, [matcher.describe(face.aligned) for face in detections.faces])


def identify_photos(
    photos: Iterable[PhotoSource],
    describe: Callable[[PhotoSource], Described],
    search: Search,
    matcher: Matcher[Any],
    *,
    count: int | None,
    live: bool,
    workers: int | None,
    scheduler: str | None,
) -> Iterator[list[Identification]]:
    """Yield each photo's rows, in order; with `live`, before the next photo is drawn."""

    def name(numbered: tuple[int, Any]) -> list[Identification]:
        number, photo = numbered
        described = describe(photo) if scheduler is None else photo
        return name_faces(described, search, matcher.id, number)

    with Threads[Any](workers, count) as threads:
        if scheduler is None:
            yield from threads.map(name, enumerate(photos), live=live)
            return
        # The gallery never leaves this machine, so the faces come back to be searched.
        with photo_workers(count, workers, scheduler, matcher) as cluster:
            yield from threads.map(
                name, enumerate(cluster.map(describe, photos, live=live)), live=live
            )


def name_faces(
    described: Described, search: Search, method: str, photo: int = 0
) -> list[Identification]:
    """Return a row for each face, or one row that says why there is none."""
    detections, descriptions = described
    rows = [
        identification(face, search(face, description=description), method, photo)
        for face, description in zip(detections.faces, descriptions, strict=True)
    ]
    label, _, failure, message = detections
    faceless = Identification(label, failure, message=message, photo=photo, method=method)
    return [row for row in rows if row.status != "no_face"] or [faceless]


def identification(face: Face, verdict: Verdict, method: str, photo: int = 0) -> Identification:
    doubt = f"{face.path}: this may be no face." if verdict.status == "no_face" else None
    return Identification(
        face.path,
        verdict.status,
        verdict.name,
        verdict.score,
        verdict.candidates,
        face.box,
        float(face.pose.rotation),
        float(face.pose.scale),
        verdict.message or doubt,
        photo,
        face.number,
        method,
        verdict.threshold,
    )


@no_fork()
def compare_faces(a: Face, b: Face, matcher: Matcher[Any], false_accept: float) -> Verdict:
    """Return whether two faces are one person's, as a gallery of the surer one would."""
    probe, enrolled = sorted([a, b], key=lambda face: face.confidence)
    if not enrolled.sure:
        return Verdict("no_face", [])
    gallery = MemoryGallery([Member.of("", enrolled.aligned, matcher)])
    return open_index(gallery, matcher).search(probe, top=1, false_accept=false_accept)


def verify_pair(
    first: Detections, second: Detections, matcher: Matcher[Any], false_accept: float
) -> Verification:
    """Compare the largest face of one photo with that of the other."""
    face, other = first.largest, second.largest
    if face and other:
        verdict = compare_faces(face, other, matcher, false_accept)
        if verdict.status != "no_face":
            return Verification(verdict.status, verdict.score, None, matcher.id, verdict.threshold)
    worst = min(
        (first, second),
        key=lambda each: (each.failure != "unreadable", [face.sure for face in each.faces[:1]]),
    )
    return Verification(worst.failure, message=worst.message, method=matcher.id)
