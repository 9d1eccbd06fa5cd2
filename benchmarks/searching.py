"""Many searches over the same photos, each of which is examined only once."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from sets import Shot

from polarface.detection.faces import Face, find_faces
from polarface.gallery.records import Record, make_record
from polarface.gallery.store import Store
from polarface.imaging.aligned import AlignedFace
from polarface.recognizer.preparing import DERIVATION
from polarface.search.search import DEFAULT_FALSE_ACCEPT, Verdict, search
from polarface.sources.reading import Photo
from polarface.workers.threads import Threads


@cache
def main_face(path: Path, cropped: bool) -> Face | None:
    return next(iter(find_faces(Photo(path), cropped=cropped)), None)


@cache
def record_of(path: Path, cropped: bool) -> Record | None:
    face = main_face(path, cropped)
    return (
        make_record(AlignedFace.from_crop(face.crop, face.framing), DERIVATION)
        if face and face.sure
        else None
    )


def records(shots: Iterable[Shot], cropped: bool) -> list[tuple[str, Record]]:
    return [(name, record) for name, path in shots if (record := record_of(path, cropped))]


def gallery_of(shots: Iterable[Shot], cropped: bool) -> Store:
    store = Store(None)
    store.add(records(shots, cropped))
    return store


def verdicts(
    store: Store, probes: list[Shot], cropped: bool, rate: float = DEFAULT_FALSE_ACCEPT
) -> list[Verdict]:
    snapshot = store.snapshot(DERIVATION)

    def judge(shot: Shot) -> Verdict:
        face = main_face(shot.path, cropped)
        return search(snapshot, face, top=1, false_accept=rate) if face else Verdict("no_face", [])

    with Threads(None, len(probes)) as workers:
        return list(workers.map(judge, probes))
