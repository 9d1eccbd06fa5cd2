"""The second half of a sync: once a folder's photos are enrolled, take out what has left it.

Removing last, and in one transaction, means that a killed sync has lost nobody.
"""

import os
from pathlib import Path

from polarface.errors import UsageError
from polarface.gallery.editor import Editor
from polarface.gallery.records import Origin
from polarface.gallery.store import Store
from polarface.recognizer.enrolling import Outcome, note_origin
from polarface.recognizer.results import Enrolment
from polarface.sources.folders import is_folder, is_passed_over
from polarface.sources.reading import Source, label_of


def folders_to_sync(sources: list[Source]) -> list[str]:
    for source in sources:
        if not is_folder(source):
            raise UsageError(
                f"{label_of(source)}: there is no such folder, and only a folder can be synced. "
                "Check the path, and that its disk is mounted."
            )
    return [os.path.realpath(label_of(source)) for source in sources]


class Sync:
    """Make it before listing the folders, or a photo enrolled in between would seem deleted."""

    def __init__(self, store: Store, folders: list[str]) -> None:
        self._store = store
        self._before: dict[str, list[Origin]] = {}
        if store.exists():
            with store.reading() as catalogue:
                origins = [origin for face in catalogue.faces() for origin in face.origins]
            for folder in folders:
                self._before[folder] = [o for o in origins if Path(o.path).is_relative_to(folder)]

    def finish(self, outcomes: list[Outcome]) -> list[Enrolment]:
        """Return the outcomes' enrolments, with moves settled, and then the removals."""
        read = [each for each in outcomes if each.enrolment.status != "unreadable"]
        wanted = {each.origin.key: each.enrolment.name for each in read}
        unreadable = {each.origin.path for each in outcomes if each.origin.key not in wanted}
        gone = {
            origin.key: origin
            for folder, origins in self._before.items()
            # With no readable photo at all, it is more likely broken than meant to be empty.
            if any(Path(path).is_relative_to(folder) for path, _ in wanted)
            for origin in origins
            if origin.key not in wanted and _was_looked_for(Path(origin.path), folder, unreadable)
        }
        names: dict[tuple[str, bytes], str | None] = {**wanted, **dict.fromkeys(gone)}
        with self._store.editing() as editor:
            settled = [_settle(outcome, names, editor) for outcome in outcomes]
            removed = [row for origin in gone.values() if (row := _remove(origin, editor))]
        return settled + removed


def _was_looked_for(path: Path, folder: str, unreadable: set[str]) -> bool:
    hidden = any(map(is_passed_over, path.relative_to(folder).parts))
    return not hidden and unreadable.isdisjoint(map(str, (path, *path.parents)))


def _settle(
    outcome: Outcome, names: dict[tuple[str, bytes], str | None], editor: Editor
) -> Enrolment:
    """Turn a conflict into a move, if no file gives the face its present name any more."""
    enrolment = outcome.enrolment
    if enrolment.status != "conflict" or (face := editor.face_with(outcome.face)) is None:
        return enrolment
    if face.name != enrolment.name:
        claims = {names.get(origin.key, face.name) for origin in face.origins}
        if not claims or face.name in claims:
            return enrolment
        editor.move(face, enrolment.name)
    note_origin(editor, face, outcome.origin)
    return Enrolment(enrolment.path, enrolment.name, "moved")


def _remove(origin: Origin, editor: Editor) -> Enrolment | None:
    """Forget an origin, and its face too unless that also came from somewhere else."""
    face = next(iter(editor.faces_from(origin.digest)), None)
    if (
        face is None
        or editor.set_origins(face, (o for o in face.origins if o.key != origin.key)).origins
    ):
        return None
    editor.drop(face)
    return Enrolment(origin.path, face.name, "removed")
