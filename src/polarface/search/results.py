"""What a search concludes."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

from polarface.detection.photos import Faceless

type Status = Literal["match", "unknown"] | Faceless


class Candidate(NamedTuple):
    """A person whom a face might be. A higher score is more alike."""

    name: str
    score: float


class Match(NamedTuple):
    """The most alike enrolled face of one person, and what its score rests on."""

    candidate: Candidate
    row: int
    """The face's row in the snapshot."""
    raw: NDArray[Any]
    """The matcher's evidence."""
    probe: Any
    """The description of the probe that gave it."""
    template: NDArray[Any]
    """The enrolled face's, in a stack of one."""


class Verdict(NamedTuple):
    """`matches` has one entry a person, best first."""

    status: Literal["match", "unknown", "no_face"]
    matches: list[Match]
    threshold: float | None = None
    message: str | None = None
    """Why a face that passed the threshold is not named."""
    certain: bool = False
    """Whether it is a match at the rate `CERTAIN` too."""

    @property
    def candidates(self) -> list[Candidate]:
        return [match.candidate for match in self.matches]

    @property
    def name(self) -> str | None:
        return self.matches[0].candidate.name if self.status == "match" else None

    @property
    def score(self) -> float | None:
        return self.matches[0].candidate.score if self.matches else None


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
    embedding: list[float] | None = field(default=None, repr=False)
    """The face's vector, if that was asked for."""
    embedding_version: str | None = field(default=None, repr=False)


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
