"""Why a face was named, or was not."""

import os
from contextlib import nullcontext
from functools import partial

from polarface.arrays import Floats
from polarface.detection.photos import one_photo
from polarface.drawing.display import overview
from polarface.drawing.evidence import Comparison, Evidence
from polarface.drawing.saving import save_privately
from polarface.errors import UsageError
from polarface.methods.calibration import DEFAULT_FALSE_ACCEPT
from polarface.methods.registry import Method
from polarface.recognizer import Recognizer
from polarface.search.describer import Described, Describer
from polarface.search.identification import check_options, rows_of
from polarface.search.index import Index
from polarface.sources.reading import Photo, Source
from polarface.workers.threads import run_job
lazy from polarface.drawing.sheet import draw_sheet

_OVERVIEW_SIDE = 480


class Explanation(Evidence):
    """What `explain` returns."""

    def png(self) -> bytes:
        """Return the picture as a PNG."""
        return run_job(draw_sheet, self)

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
        searcher.index()  # a wrong gallery is reported before a wrong photo
        source = one_photo(photo)
        described = Describer.of(searcher.matcher, cropped, min_face).describe(source)
        described.detections.checked()
        view = overview(Photo(source.source), _OVERVIEW_SIDE)
        return searcher.read(partial(_explain, described, view, face, false_accept))


def _explain(
    described: Described,
    view: tuple[Floats, int],
    number: int | None,
    false_accept: float,
    index: Index,
) -> Explanation:
    detections, descriptions = described
    verdicts = [
        index.search(face, top=2, false_accept=false_accept, description=description)
        for face, description in zip(detections.faces, descriptions, strict=True)
    ]
    rows = rows_of(detections, verdicts, index.matcher.id)
    faces = sum(row.face is not None for row in rows)
    result = next((row for row in rows if number in (None, row.face or 1)), None)
    if result is None:
        raise UsageError(
            f"{rows[0].path}: there is no face {number!r}, as it has {faces}. "
            "Give the number that identify gives it."
        )
    if result.face is None:
        return Explanation(result, faces, *view)
    face, verdict = detections.faces[result.face - 1], verdicts[result.face - 1]
    enrolled = index.gallery.faces([match.row for match in verdict.matches])
    comparisons = [
        Comparison(match.candidate, theirs, *index.matcher.details(match.probe, match.template))
        for match, theirs in zip(verdict.matches, enrolled, strict=True)
    ]
    return Explanation(result, faces, *view, face, comparisons)
