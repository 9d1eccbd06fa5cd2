"""The Yale Face Database: 15 people in 11 conditions, as whole photos, and the crops of them."""

import csv
import re
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import cv2

from polarface.arrays import Floats, Grey
from polarface.detection.finder import DetectionSettings, find_faces
from polarface.errors import UsageError
from polarface.reproduction.files import named_like
from polarface.sources.reading import Photo, read_grey

SHAPE = (100, 80)
POLE = (40.0, 65.0)

# The paper's crops are not published. With these eyes the mean nose tip falls on its pole.
_EYES = (22 + 46j, 58 + 46j)
_PEOPLE = range(1, 16)
_CONDITIONS = (
    *("centerlight", "glasses", "happy", "leftlight", "noglasses", "normal"),
    *("rightlight", "sad", "sleepy", "surprised", "wink"),
)
_NAME = re.compile(rf"subject(\d\d)(?:\.({'|'.join(_CONDITIONS)}))?(?:\.gif)?")
_EYE_COLUMNS = ("left_x", "left_y", "right_x", "right_y")


@dataclass(frozen=True)
class Yale:
    """Whole photos with their (n, 2, 2) eye points, person and condition (the fold, 0 to 10)."""

    photos: list[Grey]
    eyes: NDArray[np.float64]
    people: NDArray[np.int_]
    conditions: NDArray[np.int_]

    def crops(self, zoom: ArrayLike = 1.0, margin: int = 0) -> Floats:
        """Return the paper's 80 × 100 crops.

        `zoom` magnifies the face about the pole, by one factor or one for each photo.
        `margin` adds that many pixels on each side, and so moves the pole by as much.
        """
        size = (SHAPE[1] + 2 * margin, SHAPE[0] + 2 * margin)
        pole, zooms = complex(*POLE), np.broadcast_to(np.asarray(zoom), len(self.photos))
        targets = pole + np.outer(zooms, np.subtract(_EYES, pole)) + margin * (1 + 1j)
        faces = zip(self.photos, self.eyes @ (1, 1j), targets, strict=True)
        return np.stack([_crop(*face, size) for face in faces])

    def first_copies(self) -> NDArray[np.bool_]:
        """Mark the photos that are not an exact copy of an earlier one."""
        first = {photo.tobytes(): index for index, photo in reversed(list(enumerate(self.photos)))}
        return np.isin(np.arange(len(self.photos)), list(first.values()))


def read_yale(folder: Path, eyes_csv: Path | None = None) -> Yale:
    """Read the photos from anywhere under `folder`, and locate the eyes unless they are given."""
    found: dict[tuple[int, str], Path] = {}
    for match, path in named_like(folder, _NAME):
        # The archive names one centre-light photo just subject01.gif.
        found.setdefault((int(match[1]), match[2] or "centerlight"), path)
    wanted = list(product(_PEOPLE, _CONDITIONS))
    if missing := [key for key in wanted if key not in found]:
        raise UsageError(
            f"{folder}: {len(missing)} of the {len(wanted)} photos of Yale are missing (such as "
            f"subject{missing[0][0]:02}.{missing[0][1]}). Unpack the Yale Face Database here."
        )
    paths = [found[key] for key in wanted]
    eyes = _read_eyes(eyes_csv, paths) if eyes_csv else [_locate_eyes(path) for path in paths]
    people, conditions = np.divmod(np.arange(len(paths)), len(_CONDITIONS))
    return Yale([read_grey(path) for path in paths], np.array(eyes, float), people + 1, conditions)


def _locate_eyes(path: Path) -> ArrayLike:
    if not (faces := find_faces(Photo(path), DetectionSettings())):
        raise UsageError(f"{path}: no face found. Check the file, or give eye points with --eyes.")
    return faces[0].pose.eyes


def _read_eyes(table: Path, paths: list[Path]) -> list[ArrayLike]:
    remedy = f"Give a CSV with a row for each photo and the columns file,{','.join(_EYE_COLUMNS)}."
    try:
        with table.open(newline="", encoding="utf-8-sig") as file:
            eyes = {
                row["file"]: np.reshape([float(row[column]) for column in _EYE_COLUMNS], (2, 2))
                for row in csv.DictReader(file)
            }
    except OSError as error:
        raise UsageError(f"{table}: {error.strerror}. {remedy}") from error
    except (KeyError, TypeError, ValueError, csv.Error) as error:
        raise UsageError(f"{table}: a column or a number is missing. {remedy}") from error
    for path in paths:
        pair = eyes.get(path.name)
        if pair is None or not np.isfinite(pair).all() or pair[0, 0] >= pair[1, 0]:
            raise UsageError(f"{table}: no left and right eye for {path.name}. {remedy}")
    return [eyes[path.name] for path in paths]


def _crop(
    photo: Grey, eyes: NDArray[np.complex128], target: NDArray[np.complex128], size: tuple[int, int]
) -> Grey:
    """Move the eyes onto `target`. As complex numbers, a similarity is ``a z + b``."""
    a = (target[1] - target[0]) / (eyes[1] - eyes[0])
    b = target[0] - a * eyes[0]
    if abs(a) < 1:  # blur away the detail that the smaller picture would alias
        photo = np.asarray(cv2.GaussianBlur(photo, (0, 0), 0.5 * np.sqrt(abs(a) ** -2 - 1)))
    move = np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])
    crop = cv2.warpAffine(photo, move, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return np.clip(crop, 0, 1, dtype=np.float32)
