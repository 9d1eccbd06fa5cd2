"""Photos to names."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, cast

from polarface.detection.face import Face
from polarface.detection.photos import Detections, Faceless, one_photo
from polarface.errors import Message, UsageError
from polarface.imaging.aligned import AlignedFace
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.matcher import Matcher
from polarface.search.describer import Described, Describer
from polarface.search.index import open_index
from polarface.search.memory import Member, MemoryGallery
from polarface.search.results import Identification, Verdict, Verification
from polarface.search.searcher import Searcher
from polarface.search.vectors import vector_of, vectors_of
from polarface.sources.reading import Source
from polarface.workers.threads import run_job


def check_options(false_accept: float, top: int = 1) -> None:
    if not isinstance(false_accept, Real) or not 0 < float(false_accept) < 1:
        raise UsageError(
            Message(
                "{false_accept} must lie between 0 and 1, not at {0!r}. For 1%, write 0.01.",
                false_accept,
            )
        )
    if not isinstance(top, Integral) or int(top) < 1:
        raise UsageError(Message("{top} must be a whole number of at least 1, not {0!r}.", top))


def listed_faces(faces: Face | Iterable[Face], instead: str) -> list[Face]:
    listed = list(faces) if isinstance(faces, Iterable) else [faces]
    if not all(isinstance(face, Face) for face in listed):
        raise UsageError(f"`faces` takes what `detect` returns. For photos, call `{instead}`.")
    return listed


@dataclass(frozen=True)
class Identifier:
    """Names faces by one gallery. It checks its options, and that the gallery can be read."""

    searcher: Searcher
    top: int = 3
    false_accept: float = DEFAULT_FALSE_ACCEPT
    embeddings: bool = False

    def __post_init__(self) -> None:
        check_options(self.false_accept, self.top)
        if self.embeddings:
            vectors_of(self.searcher.matcher)
        self.searcher.matcher.preload()
        self.searcher.index()

    def search(self, face: Face, description: object = None) -> Verdict:
        options = {"top": self.top, "false_accept": self.false_accept}
        return self.searcher.search(face, description=description, **options)

    def faces(self, faces: list[Face]) -> list[Identification]:
        verdicts = one_face_a_name(faces, list(map(self.search, faces)))
        method = self.searcher.matcher.id
        return [identification(*each, method) for each in zip(faces, verdicts, strict=True)]

    def photo(self, numbered: tuple[int, Described]) -> list[Identification]:
        photo, (detections, descriptions) = numbered
        verdicts = list(map(self.search, detections.faces, descriptions, strict=True))
        rows = rows_of(detections, verdicts, self.searcher.matcher.id, photo)
        if not self.embeddings:
            return rows
        matcher = self.searcher.matcher
        version = vectors_of(matcher).version
        vectors = {
            face.number: vector_of(matcher, face.aligned, description).tolist()
            for face, description in zip(detections.faces, descriptions, strict=True)
        }
        return [
            replace(row, embedding=vectors[row.face], embedding_version=version)
            if row.face
            else row
            for row in rows
        ]


def rows_of(
    detections: Detections, verdicts: list[Verdict], method: str, photo: int = 0
) -> list[Identification]:
    """Return a row for each face, or one row that says why there is none."""
    label, faces, failure = detections
    verdicts = one_face_a_name(faces, verdicts)
    rows = [identification(*each, method, photo) for each in zip(faces, verdicts, strict=True)]
    faceless = Identification(
        label, cast(Faceless, failure.status), message=failure.message, photo=photo, method=method
    )
    return [row for row in rows if row.status != "no_face"] or [faceless]


def one_face_a_name(faces: list[Face], verdicts: list[Verdict]) -> list[Verdict]:
    """Leave a name on its best face in each photo, and on others only where they are certain."""
    best: dict[tuple[bytes, str], Face] = {}
    decided = list(verdicts)
    for place in sorted(range(len(faces)), key=lambda place: -(verdicts[place].score or 0)):
        face, verdict = faces[place], verdicts[place]
        if verdict.name is not None and face.photo_key:
            other = best.setdefault((face.photo_key, verdict.name), face)
            if other.number != face.number and not verdict.certain:
                message = f'{face.path}: face {other.number} is more like "{verdict.name}".'
                status: Literal["unknown", "no_face"] = "unknown" if face.sure else "no_face"
                decided[place] = verdict._replace(status=status, message=message)
    return decided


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


def compare_with(face: Face, enrolled: AlignedFace, matcher: Matcher[Any], rate: float) -> Verdict:
    """Return whether a face is this person's, as a gallery of one would."""
    gallery = MemoryGallery([Member.of("", enrolled, matcher)])
    return open_index(gallery, matcher).search(face, top=1, false_accept=rate)


def compare_faces(a: Face, b: Face, matcher: Matcher[Any], rate: float) -> Verdict:
    """Return whether two faces are one person's, with the surer one as the gallery."""
    probe, surer = sorted([a, b], key=lambda face: face.confidence)
    return (
        compare_with(probe, surer.aligned, matcher, rate) if surer.sure else Verdict("no_face", [])
    )


def verify_photos(first: Source, second: Source, describer: Describer, rate: float) -> Verification:
    """Compare the largest face of one photo with that of the other."""
    check_options(rate)
    photos, matcher = [one_photo(first), one_photo(second)], describer.matcher
    matcher.preload()
    detections = list(map(describer.detect, photos))
    face, other = (each.largest for each in detections)
    if face and other:
        verdict = run_job(compare_faces, face, other, matcher, rate)
        if verdict.status != "no_face":
            return Verification(verdict.status, verdict.score, None, matcher.id, verdict.threshold)
    failure = min(
        detections,
        key=lambda each: (each.failure.status != "unreadable", [x.sure for x in each.faces[:1]]),
    ).failure
    return Verification(cast(Faceless, failure.status), message=failure.message, method=matcher.id)
