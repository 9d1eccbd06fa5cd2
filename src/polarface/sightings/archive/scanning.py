"""The steps of one `scan`.

Photos that have moved are found first, by their content. Then the new ones are read. Those that
are gone go last, so a scan that is killed has forgotten nothing.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from polarface.enrolment.roots import is_within
from polarface.errors import Message, PhotoError, UsageError
from polarface.search.describer import Described, Describer, Machines
from polarface.sightings.archive import succession
from polarface.sightings.archive.metadata import check_unchanged, read_metadata
from polarface.sightings.archive.recording import Reading, Recorder
from polarface.sightings.archive.sidecars import stem_of
from polarface.sightings.archive.survey import File, Survey
from polarface.sightings.guesses.guesser import Guesser
from polarface.sightings.store.crops import Crop
from polarface.sightings.store.schema import Kind, Source
from polarface.sources.areas import Area, turned
from polarface.sources.folders import PhotoSource
from polarface.sources.origins import digest_of, stamp_of
from polarface.workers.base import Progress
from polarface.workers.threads import run_job


@dataclass(slots=True)
class Scan:
    """What a scan did. All but `faces` and `names` count photos."""

    read: int = 0
    """New, or edited."""
    faces: int = 0
    names: int = 0
    """Taken from XMP regions."""
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    problems: list[str] = field(default_factory=list)
    """A line for each photo or sidecar that could not be read. The next scan tries it again."""


class Scanner:
    """For one scan. `sources` are the store's photos as they were before `survey` was made."""

    def __init__(
        self, guesser: Guesser, describer: Describer, survey: Survey, sources: dict[int, Source]
    ) -> None:
        self._guesser, self._describer = guesser, describer
        self._survey, self._sources = survey, sources
        self._recorder = Recorder(guesser, max(sources, default=0) + 1)
        self._seen, self._unread = set(survey.unchanged), set(survey.unreadable)
        self._folders = set(survey.folders)
        self._with_digest: defaultdict[str, list[int]] = defaultdict(list)
        self._result = Scan(unchanged=len(survey.unchanged), problems=[*survey.unreadable.values()])
        self._new: list[File] = []
        self._stems: set[str] = set()  # a new photo may share a sidecar with one of these

    def run(self, machines: Machines, force: bool, progress: Progress) -> Scan:
        result, recorder = self._result, self._recorder
        if self._survey.changed:
            for number, source in self._sources.items():
                self._with_digest[source.digest].append(number)
            try:
                self._follow_known(progress)
                self._read_new(machines, progress)
            finally:  # after Ctrl-C too
                recorder.commit()
        result.read, result.faces, result.names = (
            len(recorder.added),
            recorder.faces,
            recorder.names,
        )
        if len(self._seen) < len(self._sources) or recorder.added:
            self._retire(force)
        return result

    def _follow_known(self, progress: Progress) -> None:
        """Find the photos whose content the store has. Only a file of a known size can be one."""
        sizes = {source.stamp.partition(" ")[0] for source in self._sources.values()}
        suspects = [file for file in self._survey.changed if file.stamp.partition(" ")[0] in sizes]
        handled = set()
        for file in progress(suspects, len(suspects)):
            with suppress(PhotoError):  # it is reported when it is read as a new one
                if number := self._source_of(file):
                    metadata, source = (
                        read_metadata(file.path, file.sidecars),
                        self._sources[number],
                    )
                    self._record(Reading(file, source.digest, metadata, number))
                    self._seen.add(number)
                    handled.add(file.path)
                    self._note_move(source.place, file.path)
        self._new = [file for file in self._survey.changed if file.path not in handled]

    def _source_of(self, file: File) -> int:
        """Return the source that has this content, and that is here or has left its place."""
        here = self._survey.at_path.get(file.path, 0)
        if here and self._sources[here].stamp.partition("\n")[0] == file.own_stamp:
            return here
        alike = self._with_digest.get(digest_of(file.path).hex(), [])
        free = [n for n in alike if n not in self._seen and self._sources[n].kind == Kind.PHOTO]
        return here if here in free else next((n for n in free if _has_left(self._sources[n])), 0)

    def _note_move(self, old: str, new: str) -> None:
        """What was deleted from a renamed folder is missed too."""
        self._result.unchanged += old == new
        self._result.moved += old != new
        for folder in self._survey.folders:
            if is_within(new, folder) and old.endswith(place := new.removeprefix(folder)):
                former = old.removesuffix(place)
                if former and former not in self._folders and not os.path.lexists(former):
                    self._folders.add(former)

    def _read_new(self, machines: Machines, progress: Progress) -> None:
        if not self._new:
            return
        self._guesser.matcher.preload()
        self._stems = set(map(stem_of, self._survey.at_path))
        photos = (PhotoSource(file.path, file.path, path=file.path) for file in self._new)
        readings = machines.map_described(self._read, self._describer, photos, len(self._new))
        for reading, file in zip(progress(readings, len(self._new)), self._new, strict=True):
            if isinstance(reading, str):
                self._unread.add(file.path)
                self._result.problems.append(reading)
            else:
                self._record(reading)

    def _read(self, numbered: tuple[int, Described]) -> Reading | str:
        """Return a photo's reading, or why there is none."""
        place, (detections, descriptions) = numbered
        file = self._new[place]
        try:
            detections.checked()
            metadata, digest = read_metadata(file.path, file.sidecars), digest_of(file.path).hex()
            if stamp_of(file.path) != file.own_stamp:
                return f"{file.path}: it changed during the scan. Scan it again."
        except PhotoError as error:
            return str(error)
        faces = []
        for face, description in zip(detections.faces, descriptions, strict=True):
            area = Area.of_box(face.box, turned(metadata.size, metadata.as_read))
            area = area.stored(metadata.as_read).upright(metadata.orientation)
            crop = Crop.of(face)._replace(box=area.box(metadata.upright_size))
            faces.append((crop, self._guesser.guess(face, description)))
        is_first = digest not in self._with_digest and stem_of(file.path) not in self._stems
        return Reading(file, digest, metadata, 0, tuple(faces), is_first)

    def _record(self, reading: Reading) -> None:
        self._result.problems += reading.metadata.problems
        self._recorder.add(reading)

    def _retire(self, force: bool) -> None:
        """Pass tags on to edited photos and to copies, and forget the photos that are gone."""
        store, added = self._guesser.store, self._recorder.added
        with store.reading() as contents:
            seen = {n: x for n in (*self._seen, *added.values()) if (x := contents.sources.get(n))}
        by_digest = {source.digest: number for number, source in seen.items()}
        by_path = {source.place: number for number, source in seen.items()}
        leaving, deleted = {}, []
        for number, source in self._sources.items():
            if number in seen:
                continue
            heir = by_digest.get(source.digest) or by_path.get(source.place)
            if source.kind == Kind.MISSING:
                if heir and (source.digest in by_digest or source.place in added):
                    leaving[number] = heir
            elif source.place in by_path or self._is_gone(source.place):
                if heir:
                    leaving[number] = heir
                else:
                    deleted.append(number)
        copies = [
            (original, number)
            for number in added.values()
            for original in self._with_digest.get(seen[number].digest if number in seen else "", [])
            if original not in leaving
        ]
        refusal = None if force else self._refusal(deleted, by_path)
        gone = [*leaving, *([] if refusal else deleted)]
        if gone or copies:
            successors = [*leaving.items(), *copies]
            pairs = run_job(succession.same_faces, store, self._guesser.matcher, successors)
            with store.editing() as changes:
                succession.hand_over(changes, pairs, gone)
        if refusal:
            raise refusal
        self._result.removed = len(deleted)

    def _is_gone(self, path: str) -> bool:
        return (
            any(is_within(path, folder) for folder in self._folders)
            and self._unread.isdisjoint([path, *map(str, Path(path).parents)])
            and not os.path.lexists(path)
        )

    def _refusal(self, deleted: Sequence[int], present: Iterable[str]) -> UsageError | None:
        """Most of a folder is seldom deleted. More often it is half copied, or not mounted."""
        for folder in self._survey.folders if deleted else []:
            lost = sum(is_within(self._sources[number].place, folder) for number in deleted)
            if lost > (left := sum(is_within(path, folder) for path in present)):
                text = (
                    "{0}: {1:,} of its {2:,} photos are gone, so none was forgotten. Check that "
                    "the folder is complete. If they were deleted, pass {force}."
                )
                return UsageError(Message(text, folder, lost, lost + left))
        return None


def _has_left(source: Source) -> bool:
    try:
        check_unchanged(source)
    except PhotoError:
        return True
    return False
