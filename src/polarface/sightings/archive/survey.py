"""Comparing folders with the store, by the files' names and stamps alone."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from polarface.errors import PhotoError, UsageError
from polarface.sightings.archive.sidecars import sidecars_among, sidecars_of
from polarface.sightings.store.schema import Kind, Source
from polarface.sources.folders import is_folder, walk
from polarface.sources.origins import absolute, stamp_of


class File(NamedTuple):
    """A photo that is new or has changed, or whose sidecars have."""

    path: str
    stamp: str  # as in `Source`
    sidecars: list[str]

    @property
    def own_stamp(self) -> str:
        return self.stamp.partition("\n")[0]


class Survey:
    """Opens no photo that the store knows.

    Attributes
    ----------
    folders : the real paths of the folders that were walked.
    unchanged : the numbers of the sources whose files are as they were.
    changed : every other photo.
    unreadable : why, by path. It may be a subfolder.
    """

    def __init__(self, paths: Sequence[str], sources: Mapping[int, Source]) -> None:
        self.folders = [os.path.realpath(path) for path in paths if is_folder(path)]
        photo = Kind.PHOTO.value
        self.at_path = {x.place: number for number, x in sources.items() if x.kind == photo}
        self.unchanged: set[int] = set()
        self.unreadable: dict[str, str] = {}
        changed = {}
        for path, sidecars in chain.from_iterable(map(self._photos, paths)):
            try:
                stamp = stamp_of(path)
            except PhotoError as error:
                self.unreadable[path] = str(error)
                continue
            for sidecar in sidecars:
                stamp += "\n" + (stamp_of(sidecar) if os.path.exists(sidecar) else "")  # noqa: PTH110
            if (number := self.at_path.get(path)) and sources[number].stamp == stamp:
                self.unchanged.add(number)
            else:
                changed[path] = File(path, stamp, sidecars)
        self.changed = list(changed.values())

    def _photos(self, given: str) -> Iterator[tuple[str, list[str]]]:
        if not is_folder(given):
            if not os.path.isfile(given):  # noqa: PTH113
                raise UsageError(
                    f"{given}: there is no such file or folder. "
                    "Check the path, and that its disk is mounted."
                )
            yield absolute(given), sidecars_of(absolute(given))
            return
        is_empty = True
        for path, parts, beside in walk(os.path.realpath(given), self.at_path):
            is_empty, sidecars = False, sidecars_among(parts[-1], beside) if beside else []
            yield path, sidecars and [path.removesuffix(parts[-1]) + name for name in sidecars]
        if is_empty:
            raise UsageError(
                f"{given}: there are no photos in this folder. "
                "Check the path, and that its disk is mounted."
            )
