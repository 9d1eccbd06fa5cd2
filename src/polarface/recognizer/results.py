"""What a Recognizer returns. The fields are those of the commands' JSON."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from polarface.search.results import Candidate

Faceless: TypeAlias = Literal["no_face", "too_dark", "unreadable"]
Status: TypeAlias = Literal["match", "unknown"] | Faceless
Refused: TypeAlias = Literal["several_faces", "several_people", "conflict", "bad_name"] | Faceless
Change: TypeAlias = Literal["enrolled", "unchanged", "moved", "removed"]


@dataclass(frozen=True, slots=True)
class Identification:
    """One face, or one photo without any."""

    path: str
    status: Status
    name: str | None = None
    """Who it is; None unless the status is ``match``."""
    score: float | None = None
    candidates: list[Candidate] = field(default_factory=list)
    """The most alike people, best first, whether or not any of them is accepted."""
    box: tuple[int, int, int, int] | None = None
    """(x, y, width, height) in the upright photo's pixels."""
    rotation: float | None = None
    """Degrees, counter-clockwise."""
    scale: float | None = None
    message: str | None = None
    """Why no face was compared, or why one that matches is not named."""
    photo: int = 0
    """The photo's place in the input, from 0."""
    face: int | None = None
    """The face's number in the photo, from 1."""
    method: str | None = None
    threshold: float | None = None
    """What the score had to exceed."""


@dataclass(frozen=True, slots=True)
class Verification:
    """Whether two photos show one person. It is true only for a match."""

    status: Status
    score: float | None = None
    message: str | None = None
    method: str | None = None
    threshold: float | None = None

    def __bool__(self) -> bool:
        return self.status == "match"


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
