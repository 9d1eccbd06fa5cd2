"""Making a gallery follow its folders.

A sync is planned and checked before anything changes. Then it moves photos, lets the new ones be
enrolled, and removes last, in one transaction, so a killed sync has lost nobody.
"""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace

from polarface.enrolment.enroller import Outcome
from polarface.enrolment.names import quoted
from polarface.enrolment.results import Enrolment
from polarface.enrolment.roots import relocate_all, relocated, renamed_roots
from polarface.enrolment.submissions import Submission
from polarface.enrolment.sync_plan import SyncPlan
from polarface.errors import Message, UsageError
from polarface.gallery.editor import Editor
from polarface.gallery.records import StoredFace
from polarface.gallery.store import Store
from polarface.sources.folders import is_folder
from polarface.sources.reading import Source, label_of


class Sync:
    """Make it before listing the folders, or a photo enrolled in between would seem deleted."""

    def __init__(self, store: Store, sources: list[Source]) -> None:
        self._store, self._folders = store, list(map(_folder, sources))
        self._enrolled: list[StoredFace] = []
        if store.exists():
            with store.reading() as catalogue:
                self._enrolled = list(catalogue.faces())
        self._plan = SyncPlan(self._folders, [], [])

    def start(
        self, offered: Iterable[Submission], force: bool
    ) -> tuple[Iterable[Submission], Collection[str]]:
        """Plan, check and move. Return the photos to enrol, and the ids that are leaving."""
        if not self._enrolled:  # nothing to plan, so no photo waits for the others to be read
            return offered, ()
        submissions = list(offered)
        roots = renamed_roots(submissions, self._store)
        enrolled = [relocated(face, roots) for face in self._enrolled]
        self._plan = SyncPlan(self._folders, submissions, enrolled)
        if not force:
            self._plan.check()
        with self._store.editing() as editor:
            relocate_all(editor, roots)
            for face_id, name in self._plan.moves.items():
                if face := editor.face_by_id(face_id):
                    editor.move(face, name)
        return submissions, self._plan.leaving

    def finish(self, outcomes: list[Outcome]) -> list[Enrolment]:
        """Remove what has left the folders, and return a result for each photo and removal."""
        refused = [each for each in outcomes if each.enrolment.refused]
        broken = {
            each.submission.origin.path for each in refused if each.enrolment.status == "unreadable"
        }
        deleted = {(path, digest) for path, digest in self._plan.deleted if path not in broken}
        with self._store.editing() as editor:
            orphans = self._forget_files(deleted, editor)
            spared = _spared(orphans, refused, editor)
            removed = [face for face in orphans if face.name not in spared]
            editor.drop(*removed)
            results = [self._result(each, spared, editor) for each in outcomes]
        return results + [
            Enrolment(face.origins[0].path, face.name, "removed", id=face.id) for face in removed
        ]

    def _forget_files(self, deleted: set[tuple[str, bytes]], editor: Editor) -> list[StoredFace]:
        """Forget the files of faces that have others, and return the faces that have none."""
        orphans = []
        for planned in self._plan.faces:
            if any(origin.key in deleted for origin in planned.origins) and (
                face := editor.face_by_id(planned.id)
            ):
                if others := [each for each in face.origins if each.key not in deleted]:
                    editor.set_origins(face, others)
                else:
                    orphans.append(face)
        return orphans

    def _result(self, outcome: Outcome, spared: Collection[str], editor: Editor) -> Enrolment:
        result = outcome.enrolment
        if result.status == "unchanged" and result.id in self._plan.moves:
            return replace(result, status="moved")
        if result.refused:
            names = [face.name for face in editor.faces_at(outcome.submission.origin.path)]
            if kept := names or [result.name] * (result.name in spared):
                note = f"The photo of {quoted(kept)} that was enrolled earlier stays."
                return replace(result, message=Message("{0} {1}", result.message, note))
        return result


def _folder(source: Source) -> str:
    if not is_folder(source):
        raise UsageError(
            f"{label_of(source)}: there is no such folder, and only a folder can be synced. "
            "Check the path, and that its disk is mounted."
        )
    return os.path.realpath(label_of(source))


def _spared(orphans: list[StoredFace], refused: list[Outcome], editor: Editor) -> set[str]:
    """Return the people who would lose their last face only because a new photo was refused."""
    names = {each.enrolment.name for each in refused}
    paths = {each.submission.origin.path for each in refused}
    ids = {face.id for face in orphans}
    replaced = {
        face.name
        for face in orphans
        if face.name in names or any(origin.path in paths for origin in face.origins)
    }
    return {name for name in replaced if all(face.id in ids for face in editor.faces_of(name))}
