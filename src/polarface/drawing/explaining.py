"""Why a face was named, or was not."""

import os
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from typing import NamedTuple

import numpy as np

from polarface.arrays import Floats, Grey
from polarface.detection.faces import Face
from polarface.drawing.saving import save_privately
from polarface.drawing.viewing import overview
from polarface.errors import PhotoError, UsageError
from polarface.gallery.snapshot import Snapshot, StaleSnapshotError
from polarface.gallery.store import Store
from polarface.imaging.pose import sample_frontal
from polarface.methods.looks import TEXTURE, TEXTURE_WINDOW, look_at
from polarface.methods.templates import LEVELS, TEMPLATE, likeness, shape_likeness
from polarface.recognizer import Recognizer
from polarface.recognizer.examining import Examined, examine
from polarface.recognizer.identifying import check_options, name_faces
from polarface.recognizer.preparing import DERIVATION
from polarface.recognizer.results import Identification
from polarface.search.search import DEFAULT_FALSE_ACCEPT, Candidate, search
from polarface.sources.folders import find_photos, is_folder
from polarface.sources.reading import Photo, Source, label_of

_OVERVIEW_SIDE = 480


class Comparison(NamedTuple):
    """The face against the most alike photo of one person."""

    candidate: Candidate
    crop: Grey
    """The enrolled face."""
    probe: Grey
    """The face as it was cut into blocks, with the margin in which they may shift."""
    blocks: Floats
    """Each block's correlation at its best shift, in the shape of the grid."""


@dataclass(frozen=True)
class Explanation:
    """What `identify` says of one face, and what led to it."""

    result: Identification
    faces: int
    """How many faces the photo has."""
    overview: Grey = field(repr=False)
    shrink: int
    """How many times smaller than the photo `overview` is."""
    face: Face | None = field(default=None, repr=False)
    comparisons: list[Comparison] = field(default_factory=list, repr=False)
    """With the best match, and then the runner-up."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture as a PNG that only its owner may read."""
        from polarface.drawing.sheet import draw_sheet  # Matplotlib is slow to import

        png = BytesIO()
        draw_sheet(self, png)
        save_privately(path, png.getvalue())


def explain(
    gallery: str | os.PathLike[str] | Recognizer,
    photo: Source,
    *,
    face: int = 1,
    cropped: bool = False,
    false_accept: float = DEFAULT_FALSE_ACCEPT,
) -> Explanation:
    """Search for one face of a photo by the default method, and keep the steps on the way.

    `face` counts from 1, in the order that `identify` lists them.
    """
    check_options(false_accept)
    if is_folder(photo):
        raise UsageError(f"{label_of(photo)}: this is a folder. Name one photo.")
    opened = nullcontext(gallery) if isinstance(gallery, Recognizer) else Recognizer(gallery)
    with opened as recognizer:
        store = recognizer.store
        store.snapshot(DERIVATION)  # a wrong gallery is reported before a wrong photo
        examined = examine(*find_photos(photo), cropped=cropped)
        if examined.otherwise == "unreadable":
            raise PhotoError(examined.message)
        view = overview(Photo(photo), _OVERVIEW_SIDE)
        return store.consult(
            DERIVATION, partial(_explain, store, examined, view, face, false_accept)
        )


def _explain(
    store: Store,
    examined: Examined,
    view: tuple[Grey, int],
    number: int,
    false_accept: float,
    snapshot: Snapshot,
) -> Explanation:
    judge = partial(search, snapshot, top=2, false_accept=false_accept)
    named = [
        (row, face)
        for face in examined.faces
        for row in name_faces(examined._replace(faces=[face]), judge)
        if row.box
    ]
    if not 1 <= number <= max(len(named), 1):
        raise UsageError(
            f"{examined.label}: there is no face {number}, as it has {len(named)}. "
            "Count them from 1, as identify lists them."
        )
    if not named:
        return Explanation(name_faces(examined._replace(faces=[]), judge)[0], 0, *view)
    result, face = named[number - 1]
    comparisons = [_compare(store, snapshot, face, each) for each in result.candidates]
    return Explanation(result, len(named), *view, face, comparisons)


def _compare(store: Store, snapshot: Snapshot, face: Face, candidate: Candidate) -> Comparison:
    with store.reading() as catalogue:
        if catalogue.state != snapshot.state:
            raise StaleSnapshotError
        rows = [stored.row for stored in catalogue.faces_of(candidate.name)]
    entries = snapshot.entries(rows)
    templates = np.frombuffer(b"".join(entry.template for entry in entries), TEMPLATE)

    def likenesses(view: Face) -> Floats:
        look = look_at(view.crop, view.pose_in_crop)
        return likeness(look, templates, shape_likeness(look, templates))

    # A search also tries a cropped picture in the frame that the enrolled one was given in.
    framing = entries[likenesses(face).argmax()].framing
    views = [face, face.framed_as(framing)] if framing else [face]
    view = max(views, key=lambda each: likenesses(each).max())
    best = likenesses(view).argmax()
    texture = look_at(view.crop, view.pose_in_crop).texture
    fits = TEXTURE.fits(TEXTURE.cosines(texture, templates["texture"][[best]] / np.float32(LEVELS)))
    probe = sample_frontal(view.crop, view.pose_in_crop, TEXTURE_WINDOW)
    return Comparison(
        candidate, snapshot.faces([rows[best]])[0].crop, probe, fits.reshape(TEXTURE.grid)
    )
