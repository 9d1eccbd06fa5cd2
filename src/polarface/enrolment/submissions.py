"""What is known of a photo before any search: its name, its content, its enrolled faces."""

import os
from pathlib import Path
from typing import NamedTuple

from polarface.detection.photos import Refusal
from polarface.enrolment.names import canonical, fault_in
from polarface.errors import PhotoError
from polarface.gallery.catalogue import Catalogue
from polarface.gallery.records import Origin, StoredFace
from polarface.gallery.store import Store
from polarface.sources.folders import PhotoSource
from polarface.sources.origins import digest_of, stamp_of
from polarface.sources.reading import Photo


class Submission(NamedTuple):
    """A photo that is offered for enrolment."""

    photo: PhotoSource
    name: str
    origin: Origin  # its digest is empty if the photo was not read
    held: tuple[StoredFace, ...] = ()  # the faces that the gallery has for it already
    refusal: Refusal | None = None


def submit(photo: PhotoSource, store: Store, name: str | None, number: int | None) -> Submission:
    """Look a photo up. A file is read only if its stamp has changed."""
    origin = Origin(photo.path, b"", "", photo.folder, name is not None, number and int(number))
    name = canonical(name or photo.person)
    if fault := fault_in(name):
        refusal = Refusal("bad_name", f"{photo.label}: {fault}.", "Rename the file or its folder.")
        return Submission(photo, name, origin, refusal=refusal)
    try:
        # The stamp comes before the content, so that a change meanwhile shows next time.
        origin = origin._replace(stamp=stamp_of(photo.label) if photo.path else "")
        origin = origin._replace(digest=_known_digest(origin, store) or digest_of(photo.source))
    except PhotoError as error:
        if not photo.path:
            raise
        return Submission(photo, name, origin, refusal=Refusal("unreadable", str(error)))
    with store.reading() as catalogue:
        return Submission(photo, name, origin, held_faces(origin, catalogue))


def is_broken(submission: Submission) -> bool:
    """Return whether it is refused already, or cannot be decoded, as a half-copied file cannot."""
    if submission.refusal:
        return True
    try:
        Photo(submission.photo.source).pixels(shrink=8)  # the smallest that a JPEG is decoded at
    except PhotoError:
        return True
    return False


def held_faces(origin: Origin, catalogue: Catalogue) -> tuple[StoredFace, ...]:
    """Return the enrolled faces that make it needless to look for a face in a photo.

    That is its main face. For a photo in a folder it is also the faces that were chosen from that
    file by number: then its main face may be a bystander's, and is not enrolled unasked.
    """
    if origin.number is not None:
        return ()
    found = [
        (face, other)
        for face in catalogue.faces_from(origin.digest)
        for other in face.origins
        if other.digest == origin.digest
    ]
    main = [face for face, other in found if other.number is None]
    chosen = [(face, other) for face, other in found if other.number and origin.folder]
    here = [face for face, other in chosen if other.path == origin.path]
    moved = [(face, Path(other.path).parts[-2:]) for face, other in chosen if is_gone(other)]
    with_its_folder = [face for face, place in moved if place == Path(origin.path).parts[-2:]]
    return tuple(dict.fromkeys(main + (here or with_its_folder or [face for face, _ in moved])))


def choice_of(face: StoredFace, origin: Origin) -> Origin | None:
    """Return the origin by which a face was chosen from this photo by number, if it was."""
    of_photo = (other for other in face.origins if other.digest == origin.digest)
    same_file_first = sorted(of_photo, key=lambda other: other.path != origin.path)
    return next((other for other in same_file_first[:1] if other.number), None)


def is_gone(origin: Origin) -> bool:
    return bool(origin.path) and not os.path.lexists(origin.path)


def _known_digest(origin: Origin, store: Store) -> bytes | None:
    with store.reading() as catalogue:
        known = [other for face in catalogue.faces_at(origin.path) for other in face.origins]
    unchanged = (each for each in known if (each.path, each.stamp) == (origin.path, origin.stamp))
    return next((each.digest for each in unchanged), None)
