"""The part of a Recognizer that remembers where people were seen."""

import os
from collections.abc import Iterable

from polarface.enrolment.names import checked_name
from polarface.errors import Message, UsageError
from polarface.recognizer.manager import GalleryManager
from polarface.search.describer import Describer
from polarface.workers.base import Progress, no_progress
lazy from polarface.sightings import finding, tagging, upkeep
lazy from polarface.sightings.archive.export import Export, export
lazy from polarface.sightings.archive.scanning import Scan, Scanner
lazy from polarface.sightings.archive.survey import Survey
lazy from polarface.sightings.finding import Sighting, When
lazy from polarface.sightings.guesses.groups import groups_of
lazy from polarface.sightings.names import resolve
lazy from polarface.sightings.store.schema import Act, Kind

Path = str | os.PathLike[str]


class Archive(GalleryManager):
    """Scans, finds, tags and exports."""

    def scan(
        self,
        paths: Path | Iterable[Path],
        *,
        min_face: float | None = None,
        force: bool = False,
        progress: Progress = no_progress,
    ) -> Scan:
        """Record every face in these folders, reading only what has changed since the last scan.

        Parameters
        ----------
        min_face : float, optional
            The fewest pixels between the eyes of a face that is sought.
        force : bool
            Forget the photos that are gone, even if they are most of a folder.
        """
        given = [paths] if isinstance(paths, str | bytes | os.PathLike) else list(paths)
        if not all(isinstance(path, str | os.PathLike) for path in given):
            raise UsageError("`scan` takes the paths of folders or files, not photos in memory.")
        guesser, sources = self.guesser(), {}
        describer = Describer.of(guesser.matcher, min_face=min_face)
        if self.sightings.exists():
            with self.sightings.reading() as contents:
                sources = contents.sources.of_kinds(Kind.PHOTO, Kind.MISSING)
        survey = Survey([os.fsdecode(path) for path in given], sources)
        self.create_sightings()
        upkeep.follow_gallery(guesser)
        result = Scanner(guesser, describer, survey, sources).run(self._machines, force, progress)
        upkeep.learn_imported_names(guesser, progress)
        return result

    def find(
        self,
        *names: str,
        unknown: bool = False,
        ignored: bool = False,
        camera: str | None = None,
        since: When = None,
        until: When = None,
        progress: Progress = no_progress,
    ) -> list[Sighting]:
        """Return sightings, oldest first: everyone's, or those in photos that show all the names.

        Parameters
        ----------
        unknown : bool
            Only faces without a name, grouped by person, the largest group first.
        ignored : bool
            Only the faces that were ignored, which are otherwise left out.
        since, until : str, date or datetime, optional
            A year, month, day or moment, as in 2019-07. Both are included.
        """
        query = finding.Query(names, unknown, ignored, camera, since, until)
        return finding.sightings_in(self.listing(query, progress))

    def listing(self, query: finding.Query, progress: Progress) -> finding.Listing:
        """Return what `find` does, by column."""
        if query.names and (query.unknown or query.ignored):
            raise UsageError(Message("Leave out the names, or {unknown} and {ignored}."))
        query = query._replace(names=list(map(self._known, query.names)))
        if not self.sightings.exists():
            self.people()  # raises if the gallery is not there either
            return finding.empty_listing(query)
        guesser = self.guesser()
        upkeep.update_guesses(guesser, progress=progress)
        if query.unknown:
            upkeep.update_groups(guesser, progress)
        with self.sightings.reading() as contents:
            known = resolve(contents)
            ids = finding.select(contents, known, query)
            if not query.unknown:
                return finding.listing(contents, known, ids)
            return finding.listing_of_groups(contents, known, groups_of(contents, ids))

    def tag(
        self,
        ids: int | str | Iterable[int | str],
        name: str | None = None,
        *,
        not_name: str | None = None,
        ignore: bool = False,
        undo: bool = False,
    ) -> list[int]:
        """Say one thing of sightings, and return the ids of those for which it was news.

        Parameters
        ----------
        name : str, optional
            Who they are. Good faces among them teach the gallery.
        not_name : str, optional
            Who they are not.
        ignore : bool
            They are of no interest.
        undo : bool
            Take back the last thing that was said of each.
        """
        if [name is not None, not_name is not None, ignore, undo].count(True) != 1:
            raise UsageError("`tag` takes one of `name`, `not_name`, `ignore` and `undo`.")
        if name is not None:
            act, name = Act.NAME, checked_name(name)
        elif not_name is not None:
            act, name = Act.NOT, self._known(not_name)
        else:
            act = Act.IGNORE
        guesser = self.guesser()
        upkeep.follow_gallery(guesser)
        with self.sightings.editing() as changes:
            given = ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
            faces = tagging.checked_ids(given, changes, self.store.label)
            done = tagging.undo(changes, faces) if undo else tagging.add(changes, faces, act, name)
        upkeep.teach(guesser, faces)
        return done.tolist()

    def export(
        self, *, guesses: bool = False, dry_run: bool = False, progress: Progress = no_progress
    ) -> list[Export]:
        """Write the confirmed names into XMP sidecars, and withdraw ours that no longer hold.

        Parameters
        ----------
        guesses : bool
            Write guesses too. Other programs will take them as facts.
        dry_run : bool
            Say what would happen, and write no sidecar.
        """
        if guesses:
            upkeep.update_guesses(self.guesser(), 0, progress)
        else:
            upkeep.follow_gallery(self.guesser())
        return export(self.sightings, guesses, dry_run, progress)

    def create_sightings(self) -> None:
        """Make the gallery and its store of sightings, if they are not there."""
        self.store.create()
        with self.store.reading():  # a file that is no gallery gets no store beside it
            self.sightings.create()

    def revisions(self) -> tuple[int, int]:
        """Return the gallery's and its sightings', which differ after any change to either."""
        with self.store.reading() as catalogue:
            return catalogue.state.revision, self.sightings.revision()

    def _known(self, name: str) -> str:
        with self.store.reading() as catalogue:
            return self._enrolled(name, catalogue)
