"""Galleries in memory, and what a search needs of any gallery."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from polarface.gallery.records import Derivation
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


def derivation_of(matcher: Matcher[Any]) -> Derivation | None:
    """Return how a gallery derives what it stores for a matcher, if it stores anything."""
    if not isinstance(matcher, StagedMatcher):
        return None
    name = f"{matcher.id}-{matcher.version}"
    return Derivation(name, matcher.code_bytes, partial(_derive, matcher))


def encode(matcher: StagedMatcher[Any], description: object) -> tuple[bytes, bytes]:
    """Return the template and the code that a gallery stores of a description."""
    return matcher.template(description).tobytes(), matcher.code(description).tobytes()


def _derive(matcher: StagedMatcher[Any], face: AlignedFace) -> tuple[bytes, bytes]:
    return encode(matcher, matcher.describe(face))


class Member(NamedTuple):
    """A face in a `MemoryGallery`. Make it once to put it in many."""

    name: str
    face: AlignedFace
    template: bytes = b""
    code: bytes = b""

    @classmethod
    def of(
        cls, name: str, face: AlignedFace, matcher: Matcher[Any], description: object = None
    ) -> "Member":
        if not isinstance(matcher, StagedMatcher):
            return cls(name, face)
        described = matcher.describe(face) if description is None else description
        return cls(name, face, *encode(matcher, described))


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
