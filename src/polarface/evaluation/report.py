"""An evaluation as one HTML page that needs no other file."""

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from html import escape
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from polarface.arrays import Floats
from polarface.drawing.display import brightened, overview
from polarface.errors import PhotoError
from polarface.evaluation.attempts import Attempt
from polarface.evaluation.charts import charts
from polarface.evaluation.figures import as_text
from polarface.evaluation.findings import Failure, Findings
from polarface.sources.reading import Photo

_PAGE = Path(__file__).with_name("report.html")
_FAILURES_SHOWN = 12
_MISTAKES_SHOWN = 6
_MISTAKES: dict[str, Callable[[Attempt], bool]] = {
    "Someone else came first": lambda each: each.known and each.rank > 1,
    "A stranger was given a name": lambda each: not each.known and each.status == "match",
    "Right, but left unknown": lambda each: each.rank == 1 and each.status == "unknown",
}


def report(evaluation: Findings) -> str:
    """Return the page. All of the user's text passes through `escape`."""
    head, _, foot = _PAGE.read_text(encoding="utf-8").partition("<!-- findings -->")
    return head + "\n".join(_sections(evaluation)) + foot


def _sections(evaluation: Findings) -> Iterator[str]:
    yield (
        f"<p>{len(evaluation.photos):,} photos of {evaluation.people:,} people, split "
        f"{evaluation.split}, at a false-accept rate of {100 * evaluation.false_accept:g}%. "
        f"Exact copies left out: {len(evaluation.copies):,}. Shares are in per cent.</p>"
    )
    yield _table({"method": method, **as_text(each)} for method, each in evaluation.figures.items())
    yield _row(
        f"<figure><figcaption>{title}</figcaption>{_image(svg, 'svg+xml', title)}</figure>"
        for title, svg in charts(evaluation.figures).items()
    )
    for column in evaluation.by:
        yield f"<h2>By {escape(column)}</h2>"
        yield _table(
            {"group": value, "method": method, **as_text(figures)}
            for value, by_method in evaluation.breakdown(column).items()
            for method, figures in by_method.items()
        )
    for method, attempts in evaluation.attempts.items():
        kinds = _mistakes(attempts)
        yield f"<h2>{'Worst' if kinds else 'No'} mistakes of {escape(method)}</h2>"
        for kind, found in kinds.items():
            yield f"<h3>{kind} {_count(len(found), _MISTAKES_SHOWN)}</h3>"
            yield _row(_mistake(evaluation, method, attempt) for attempt in found[:_MISTAKES_SHOWN])
    if failures := evaluation.failures:
        yield f"<h2>Photos that could not be used {_count(len(failures), _FAILURES_SHOWN)}</h2>"
        yield _row(map(_failure, failures[:_FAILURES_SHOWN]))


def _table(rows: Iterable[Mapping[str, str]]) -> str:
    listed = list(rows)
    lines = [("th", list(listed[0])), *(("td", list(row.values())) for row in listed)]
    body = "".join(
        "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
        for tag, cells in lines
    )
    return f'<div class="scroll"><table>{body}</table></div>'


def _mistakes(attempts: Sequence[Attempt]) -> dict[str, list[Attempt]]:
    """Return the mistakes of each kind. The worst, which come first, are the most confident."""
    compared = [each for each in attempts if each.leader is not None]
    compared.sort(key=lambda each: each.top_score if each.rank == 1 else -each.top_score)
    found = {kind: list(filter(is_kind, compared)) for kind, is_kind in _MISTAKES.items()}
    return {kind: some for kind, some in found.items() if some}


def _mistake(evaluation: Findings, method: str, attempt: Attempt) -> str:
    samples = evaluation.samples[method]
    members = (samples[row].member for row in attempt.enrolled[::-1])
    first_faces = {member.name: member.face for member in members if member}
    probe = samples[attempt.photo].face
    shown = [
        (f"probe: {attempt.name}", probe and probe.aligned),
        (f"first: {attempt.leader}", first_faces.get(attempt.leader or "")),
        (f"own: {attempt.name}", first_faces.get(attempt.name) if attempt.rank > 1 else None),
    ]
    faces = [_picture(face.rgb, caption) for caption, face in shown if face]
    path = evaluation.photos[attempt.photo].photo.label
    return _card(faces, f"{attempt.status}, score {attempt.top_score:.3f}", path)


def _failure(failure: Failure) -> str:
    try:
        pictures = [_picture(overview(Photo(failure.path), 160)[0], failure.name)]
    except PhotoError:
        pictures = []
    status = failure.status + (", so not enrolled" if failure.to_enrol else "")
    status += escape(f" ({', '.join(failure.methods)})")
    return _card(pictures, status, failure.path if pictures else failure.message)


def _card(pictures: list[str], verdict: str, note: str) -> str:
    return f"<article>{_row(pictures)}<b>{verdict}</b><small>{escape(note)}</small></article>"


def _picture(picture: Floats, caption: str) -> str:
    jpeg = BytesIO()
    Image.fromarray(np.rint(255 * brightened(picture)).astype(np.uint8)).save(
        jpeg, "JPEG", quality=85
    )
    image = _image(jpeg.getvalue(), "jpeg", caption)
    return f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"


def _image(content: bytes, kind: str, title: str) -> str:
    return (
        f'<img alt="{escape(title)}" src="data:image/{kind};base64,{b64encode(content).decode()}">'
    )


def _row(parts: Iterable[str]) -> str:
    return f'<div class="row">{"".join(parts)}</div>'


def _count(found: int, shown: int) -> str:
    return f"<small>({found:,}{f'; {shown} shown' if found > shown else ''})</small>"
