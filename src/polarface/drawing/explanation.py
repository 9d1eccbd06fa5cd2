"""Why a face was named, or was not."""

import os
from contextlib import nullcontext
from functools import partial

from polarface.arrays import Floats
from polarface.detection.face import Face
from polarface.drawing.display import overview
from polarface.drawing.evidence import Comparison, Evidence
from polarface.drawing.saving import save_privately
from polarface.errors import PhotoError, UsageError
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.registry import Method
from polarface.recognizer import Recognizer
from polarface.recognizer.detection import one_photo, settings_for
from polarface.recognizer.identification import Described, check_options, describe_photo, name_faces
from polarface.search.index import Index
from polarface.search.results import Verdict
from polarface.sources.reading import Photo, Source

_OVERVIEW_SIDE = 480


class Explanation(Evidence):
    """What `explain` returns."""

    def png(self) -> bytes:
        """Return the picture as a PNG."""
        from polarface.drawing.sheet import draw_sheet  # Matplotlib is slow to import

        return draw_sheet(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture as a PNG that only its owner may read."""
        save_privately(path, self.png())


def explain(
    gallery: str | os.PathLike[str] | Recognizer,
    photo: Source,
    *,
    face: int | None = None,
    cropped: bool = False,
    min_face: float | None = None,
    false_accept: float = DEFAULT_FALSE_ACCEPT,
    method: Method = None,
) -> Explanation:
    """Search for one face of a photo as `identify` does, and keep the evidence.

    `face` is the number that `identify` gives it. By default it is the first that it lists.
    """
    check_options(false_accept)
    opened = nullcontext(gallery) if isinstance(gallery, Recognizer) else Recognizer(gallery)
    with opened as recognizer:
        searcher = recognizer.searcher(method)
        searcher.consult(bool)  # a wrong gallery is reported before a wrong photo
        source, matcher = one_photo(photo), searcher.matcher
        described = describe_photo(source, settings_for(matcher, cropped, min_face), matcher)
        if described.detections.failure == "unreadable":
            raise PhotoError(described.detections.message)
        view = overview(Photo(source.source), _OVERVIEW_SIDE)
        return searcher.consult(partial(_explain, described, view, face, false_accept))


def _explain(
    described: Described,
    view: tuple[Floats, int],
    number: int | None,
    false_accept: float,
    index: Index,
) -> Explanation:
    searched: dict[int, tuple[Face, Verdict]] = {}

    def search(face: Face, description: object) -> Verdict:
        verdict = index.search(face, top=2, false_accept=false_accept, description=description)
        searched[face.number] = face, verdict
        return verdict

    rows = name_faces(described, search, index.matcher.id)
    faces = sum(row.face is not None for row in rows)
    result = next((row for row in rows if number in (None, row.face or 1)), None)
    if result is None:
        raise UsageError(
            f"{rows[0].path}: there is no face {number!r}, as it has {faces}. "
            "Give the number that identify gives it."
        )
    if result.face is None:
        return Explanation(result, faces, *view)
    face, verdict = searched[result.face]
    enrolled = index.gallery.faces([match.row for match in verdict.matches])
    comparisons = [
        Comparison.of(match, theirs, index.matcher)
        for match, theirs in zip(verdict.matches, enrolled, strict=True)
    ]
    return Explanation(result, faces, *view, face, comparisons)
