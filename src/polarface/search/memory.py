"""Galleries in memory, and what a search needs of any gallery."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from polarface.gallery.snapshot import Entry
from polarface.imaging.aligned import AlignedFace
from polarface.methods.matcher import Matcher, StagedMatcher


class Gallery(Protocol):
    """Enrolled faces, as rows 0 to ``len() - 1``."""

    people: int

    def __len__(self) -> int: ...
    @property
    def codes(self) -> NDArray[np.uint8]: ...
    def code_prefixes(self, width: int) -> NDArray[np.uint8]: ...
    def entries(self, rows: Iterable[int]) -> list[Entry]: ...
    def faces(self, rows: Iterable[int]) -> list[AlignedFace]: ...


class Member(NamedTuple):
    """A face in a `MemoryGallery`. Make it once to put it in many."""

    name: str
    face: AlignedFace
    template: bytes = b""
    code: bytes = b""

    @classmethod
    def of(
        cls, name: str, face: AlignedFace, matcher: Matcher[Any], description: object = None
    ) -> Member:
        if not isinstance(matcher, StagedMatcher):
            return cls(name, face)
        described = matcher.describe(face) if description is None else description
        return cls(
            name, face, matcher.template(described).tobytes(), matcher.code(described).tobytes()
        )


class MemoryGallery:
    """A `Gallery` of faces that no file holds."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._members = members
        self.people = len({member.name for member in members})

    def __len__(self) -> int:
        return len(self._members)

    @cached_property
    def codes(self) -> NDArray[np.uint8]:
        joined = b"".join(member.code for member in self._members)
        return np.frombuffer(joined, np.uint8).reshape(len(self), -1)

    def code_prefixes(self, width: int) -> NDArray[np.uint8]:
        return np.ascontiguousarray(self.codes[:, :width])

    def entries(self, rows: Iterable[int]) -> list[Entry]:
        chosen = (self._members[row] for row in rows)
        return [Entry("", each.name, each.template, each.face.framing) for each in chosen]

    def faces(self, rows: Iterable[int]) -> list[AlignedFace]:
        return [self._members[row].face for row in rows]
