"""The faces in boxes that another detector or a person drew."""

from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from polarface.detection.confidence import DOUBTFUL, Detection, Proposal, judge
from polarface.detection.face import Face
from polarface.detection.finder import DetectionSettings, face_at, numbered
from polarface.detection.pyramid import FULL_DETAIL, Pyramid
from polarface.errors import UsageError
from polarface.imaging.pose import Pose
from polarface.sources.reading import Photo

_SPANS = 2.4, 3.3, 1.8
"""How many eye distances a box may span: detectors differ in their margins."""
_SMALLEST_SIDE = 8


def faces_in_boxes(photo: Photo, boxes: ArrayLike, settings: DetectionSettings) -> list[Face]:
    """Return a face for each box, in order. Where a box shows none, it is not `sure`."""
    rows = _checked(boxes, photo)
    smallest = min((sqrt(width * height) for *_, width, height in rows), default=0)
    pyramid = Pyramid(photo, smallest / max(_SPANS) / FULL_DETAIL)
    found = (_best_in(box, pyramid, settings.model) for box in rows)
    return numbered([face_at(each, pyramid) for each in found], photo)


def _best_in(box: list[float], pyramid: Pyramid, model: bytes | None) -> Detection:
    left, top, width, height = box
    x, y, side = left + width / 2, top + height / 2, sqrt(width * height)
    best = Detection(Pose(x, y, side / _SPANS[0]), DOUBTFUL, aligned=False)
    for span in _SPANS:
        found = judge(pyramid, Proposal(Pose(x, y, side / span)), model)
        is_inside = abs(found.pose.x - x) < width / 2 and abs(found.pose.y - y) < height / 2
        if is_inside and found.confidence > best.confidence:
            best = found
            if best.sure:
                break
    return best


def _checked(boxes: ArrayLike, photo: Photo) -> list[list[float]]:
    form = "`boxes` is a list of (x, y, width, height), in pixels of the upright photo."
    try:
        rows = np.array(boxes, float).reshape(np.shape(boxes)[0], 4)
    except (TypeError, ValueError, IndexError) as error:
        raise UsageError(f"{photo.label}: {form}") from error
    for row in rows:
        corner, size = row[:2], row[2:]
        centre, whole = corner + size / 2, np.array(photo.size)
        if not all((size >= _SMALLEST_SIDE) & (size < 4 * whole) & (centre > 0) & (centre < whole)):
            raise UsageError(
                f"{photo.label}: the box {row.tolist()} is tiny, or lies outside the photo's "
                f"{whole[0]} × {whole[1]} pixels. {form}"
            )
    return rows.tolist()
