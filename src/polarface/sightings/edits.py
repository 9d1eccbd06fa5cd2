"""The sightings' part in each edit of their gallery."""

from collections.abc import Callable, Sequence

from polarface.gallery.records import StoredFace
from polarface.sightings.guesses.guesser import Guesser
from polarface.sightings.store.file import SightingStore
from polarface.sightings.store.schema import Source
lazy from polarface.sightings import people, upkeep
lazy from polarface.sightings.archive.metadata import may_name


class SightingEdits:
    """An `enrolment.edits.Follower`. Without a store, it does nothing."""

    def __init__(self, store: SightingStore, guesser: Callable[[], Guesser]) -> None:
        self._store, self._guesser = store, guesser

    def knows(self, name: str) -> bool:
        if not self._store.exists():
            return False
        with self._store.reading() as contents:
            return bool(contents.person(name))

    def rename(self, name: str, new_name: str) -> None:
        if self._store.exists():
            with self._store.editing() as changes:
                people.rename(changes, name, new_name)

    def move(self, faces: Sequence[StoredFace], name: str) -> None:
        if self._store.exists():
            with self._store.editing() as changes:
                people.move(changes, faces, name)

    def drop(self, faces: Sequence[StoredFace]) -> None:
        if self._store.exists():
            with self._store.editing() as changes:
                people.retire(changes, faces)

    def prepare_to_erase(self) -> None:
        """Every guess must be current, or some of a person's faces would stay."""
        if self._store.exists():
            upkeep.update_guesses(self._guesser(), slack=0)

    def erase(self, names: Sequence[str]) -> tuple[int, Callable[[], list[str]]]:
        count, photos = 0, list[tuple[Source, str]]()
        if self._store.exists():
            with self._store.editing() as changes:
                for name in names:
                    erased, sources = people.erase(changes, name)
                    count += erased
                    photos += [(source, name) for source in sources]
        return count, lambda: sorted({each.place for each, name in photos if may_name(each, name)})
