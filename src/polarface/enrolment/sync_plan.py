"""What a sync would do, and whether that looks like a slip."""

from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path

from polarface.enrolment.names import canonical, quoted
from polarface.enrolment.roots import is_within
from polarface.enrolment.submissions import Submission, choice_of, is_broken
from polarface.errors import Message, UsageError
from polarface.gallery.records import Origin, StoredFace
from polarface.sources.folders import is_passed_over, person_in


class SyncPlan:
    """Compares every photo in some folders with the faces that were enrolled from them.

    Attributes
    ----------
    faces : the faces that have a file in the folders.
    deleted : the keys of their origins that the folders no longer hold.
    moves : the new name, by id, of each face that the folders file under another.
    leaving : the ids of the faces that no file holds any more.
    """

    def __init__(
        self, folders: list[str], submissions: list[Submission], enrolled: list[StoredFace]
    ) -> None:
        self._folders, self._submissions, self._enrolled = folders, submissions, enrolled
        self.faces = [face for face in enrolled if any(_is_from(face, each) for each in folders)]
        self._names = {each.name for each in submissions}
        self._paths = {each.origin.path for each in submissions}
        self._unread = {each.origin.path for each in submissions if each.refusal}
        self._present = {each.origin.key for each in submissions}
        self._showing: defaultdict[str, list[Submission]] = defaultdict(list)  # by face id
        for submission in submissions:
            for face in submission.held:
                self._showing[face.id].append(submission)
        origins = (origin for face in self.faces for origin in face.origins)
        self.deleted = {origin.key for origin in origins if self._is_deleted(origin)}
        self._old_names = {face.name for face in self.faces}
        self.moves = {face.id: name for face in self.faces if (name := self._new_name(face))}
        self.leaving = {
            face.id
            for face in self.faces
            if face.id not in self._showing and all(o.key in self.deleted for o in face.origins)
        }

    def check(self) -> None:
        """Raise a UsageError if the sync looks like a slip."""
        for folder in self._folders:
            faces = [face for face in self.faces if _is_from(face, folder)]
            if risk := (
                self._renaming_by_another_rule(faces)
                or self._loss_of_people(faces)
                or self._loss_of_photos(faces)
            ):
                raise UsageError(
                    Message(
                        "{0}: nothing was changed, because this sync would {1}. If it is what you "
                        "want, pass {force}; with {dry_run} too, that lists every change first.",
                        folder,
                        risk,
                    )
                )

    def _is_deleted(self, origin: Origin) -> bool:
        path = Path(origin.path)
        if origin.key in self._present or not self._unread.isdisjoint(
            map(str, (path, *path.parents))
        ):
            return False
        # What lies in a hidden folder was not looked for, unless an earlier walk found it there.
        return any(
            origin.folder == folder or not any(map(is_passed_over, path.relative_to(folder).parts))
            for folder in self._folders
            if is_within(origin.path, folder)
        )

    def _new_name(self, face: StoredFace) -> str | None:
        """Return the name that the folders give a face, if no file gives it its present one."""
        showing = self._showing.get(face.id, [])
        names = list(dict.fromkeys(each.name for each in showing))
        seen = {each.origin.key for each in showing}
        elsewhere = any(o.key not in seen and o.key not in self.deleted for o in face.origins)
        if not names or face.name in names or elsewhere:
            return None
        if chosen := choice_of(face, showing[0].origin):
            # A face that was chosen from a group photo follows only its person's renamed subfolder.
            folder = showing[0].origin.folder
            filed_as = is_within(chosen.path, folder) and canonical(person_in(folder, chosen.path))
            renamed = face.name not in self._names and names[0] not in self._old_names
            return names[0] if filed_as == face.name and renamed and len(names) == 1 else None
        return names[0]

    def _renaming_by_another_rule(self, faces: list[StoredFace]) -> str | None:
        renamed = [
            (face.name, self.moves[face.id], old)
            for face in faces
            if face.id in self.moves
            for old in face.origins
            for new in (each.origin for each in self._showing[face.id])
            if old.path == new.path and (old.named or new.named or old.folder != new.folder)
        ]
        if not renamed:
            return None
        before, after, origins = zip(*renamed, strict=True)
        old = origins[0]
        how = "with" if old.named else "without"
        return Message(
            "give photos of {0} to {1}, by another rule than before: they were enrolled from "
            "{2}, {3} {name}",
            quoted(before),
            quoted(after),
            old.folder or old.path,
            how,
        )

    def _loss_of_people(self, faces: list[StoredFace]) -> str | None:
        staying = [
            (face.name, self.moves.get(face.id, face.name))
            for face in faces
            if face.id not in self.leaving
            or face.name in self._names
            or any(origin.path in self._paths for origin in face.origins)
        ]
        people = dict.fromkeys(face.name for face in faces)
        before, after = {old for old, _ in staying}, {new for _, new in staying}
        lost = len(people) - min(len(before), len(after))  # by removal, or by merging
        if 2 * lost <= len(people):
            return None
        names = quoted(name for name in people if name not in after)
        return (
            f"remove or merge {lost} of the {len(people)} people enrolled from it ({names}). "
            "Check that the folder is complete"
        )

    def _loss_of_photos(self, faces: list[StoredFace]) -> str | None:
        """Count the photos that are lost, less the new ones of the same person."""
        if 2 * sum(face.id in self.leaving for face in faces) <= len(faces):
            return None  # whatever the new files hold, so none is decoded
        lost, new = self._lost_and_new
        leaving = Counter(face.name for face in faces if face.id in lost)
        if 2 * (leaving - new).total() <= len(faces):
            return None
        return (
            f"remove {leaving.total()} of the {len(faces)} photos enrolled from it. "
            "Check that the folder is complete"
        )

    @cached_property
    def _lost_and_new(self) -> tuple[set[str], Counter[str]]:
        """The ids of the faces that would be removed, and each person's new photos.

        A broken file is no new photo. It keeps the face at its path, or else a person's last ones.
        """
        unheld = [each for each in self._submissions if not each.held]
        broken = {each.origin.path: each.name for each in unheld if is_broken(each)}
        new = Counter(each.name for each in unheld if each.origin.path not in broken)
        orphans = {
            face.id: face.name
            for face in self.faces
            if face.id in self.leaving and not any(each.path in broken for each in face.origins)
        }
        staying = {self.moves.get(x.id, x.name) for x in self._enrolled if x.id not in orphans}
        spared = set(broken.values()) - staying - new.keys()
        return {id for id, name in orphans.items() if name not in spared}, new


def _is_from(face: StoredFace, folder: str) -> bool:
    return any(is_within(origin.path, folder) for origin in face.origins)
