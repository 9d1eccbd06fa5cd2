"""What enrolling and editing return. The fields are those of the commands' JSON."""

from dataclasses import dataclass, field
from typing import Literal, Self

from polarface.detection.photos import Refusal, Refused

type Change = Literal["enrolled", "unchanged", "moved", "removed"]


@dataclass(frozen=True, slots=True)
class Enrolment:
    """What became of one photo."""

    path: str
    name: str
    status: Change | Refused
    message: str | None = None
    """Why the photo was refused, and what to do; None if it was not."""
    id: str | None = None
    """Of the enrolled face; None if the photo was refused."""
    upgraded: bool = False
    """Whether its grey face of gallery format 1 was replaced by today's."""

    cause: str | None = None
    """`message` without its remedy, for a program that words its own."""
    other: str | None = None
    """The person whom a refused photo clearly shows."""
    forcible: bool = False
    """Whether `force` would enrol a refused photo."""

    @classmethod
    def of(cls, path: str, name: str, refusal: Refusal) -> Self:
        status, cause, _, other, forcible = refusal
        return cls(path, name, status, refusal.message, None, False, cause, other, forcible)

    @property
    def refused(self) -> bool:
        return self.message is not None


@dataclass(frozen=True, slots=True)
class EnrolledPhoto:
    """One face in the gallery."""

    name: str
    id: str
    """A UUID that never changes."""
    paths: list[str]
    """The files that it came from; none if it was given in memory."""


@dataclass(frozen=True, slots=True)
class Edit:
    """What a removal, renaming or move did."""

    photos: int
    undone_by_sync: list[str]
    """Folders that still hold these photos: syncing one of them would undo the edit."""
    sightings: int = 0
    """How many were erased with a person."""
    still_named: list[str] = field(default_factory=list)
    """Photos whose XMP, in a sidecar or in the file, still names a person who was erased."""


@dataclass(frozen=True, slots=True)
class Doubt:
    """An enrolled photo that may be under the wrong name."""

    kind: Literal["outlier", "look_alike"]
    """It is unlike its person's other photos, or it clearly matches someone else."""
    name: str
    id: str
    other: str | None
    """Whom it matches."""
    message: str
