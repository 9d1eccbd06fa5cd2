"""Following an enrolled folder that has been renamed or moved."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from polarface.enrolment.submissions import Submission
from polarface.gallery.editor import Editor
from polarface.gallery.records import Origin, StoredFace
from polarface.gallery.store import Store


def follow_renamed_roots(submissions: Sequence[Submission], store: Store) -> None:
    """Point all that came from a renamed folder to its new place, so that a sync there sees it."""
    if roots := renamed_roots(submissions, store):
        with store.editing() as editor:
            relocate_all(editor, roots)


def renamed_roots(submissions: Sequence[Submission], store: Store) -> dict[str, str]:
    """Return the new path of each enrolled folder that is gone and that these photos come from.

    A folder that was never enrolled is the old one if they share at least half of the smaller
    one's photos, in the same places.
    """
    sizes: defaultdict[str, int] = defaultdict(int)
    shared: defaultdict[tuple[str, str], set[bytes]] = defaultdict(set)
    for _, _, new, held, _ in submissions:
        sizes[new.folder] += 1
        for old in (origin for face in held for origin in face.origins):
            if old.folder and new.folder and _place(old) == _place(new):
                shared[old.folder, new.folder].add(old.digest)
    pairs = [
        pair for pair in shared if (pair[1],) * 2 not in shared and not os.path.lexists(pair[0])
    ]
    if not pairs:
        return {}
    photos = {old: set(shared[old, new]) for old, new in pairs}
    with store.reading() as catalogue:
        for origin in (origin for face in catalogue.faces() for origin in face.origins):
            photos.get(origin.folder, set()).add(origin.digest)
    return {
        old: new
        for old, new in pairs
        if 2 * len(shared[old, new]) >= min(len(photos[old]), sizes[new])
    }


def relocated(face: StoredFace, roots: dict[str, str]) -> StoredFace:
    """Return a face whose origins say where its files would be now."""
    for old, new in roots.items():
        origins = (_relocated(origin, old, new) for origin in face.origins)
        face = face._replace(origins=tuple({origin.key: origin for origin in origins}.values()))
    return face


def relocate_all(editor: Editor, roots: dict[str, str]) -> None:
    faces: Iterable[StoredFace] = list(editor.faces()) if roots else []
    for face in faces:
        if (origins := relocated(face, roots).origins) != face.origins:
            editor.set_origins(face, origins)


def is_within(path: str, folder: str) -> bool:
    """Say whether one absolute path is another, or lies below it."""
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep) and bool(path)


def _place(origin: Origin) -> str:
    return origin.path.removeprefix(origin.folder)


def _relocated(origin: Origin, old: str, new: str) -> Origin:
    def moved(path: str) -> str:
        return str(Path(new, Path(path).relative_to(old))) if is_within(path, old) else path

    path = moved(origin.path)
    folder = moved(origin.folder)
    return origin._replace(path=path, folder=folder if is_within(path, folder) else "")
