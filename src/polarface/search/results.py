"""What a search concludes."""

from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray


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

    @property
    def candidates(self) -> list[Candidate]:
        return [match.candidate for match in self.matches]

    @property
    def name(self) -> str | None:
        return self.matches[0].candidate.name if self.status == "match" else None

    @property
    def score(self) -> float | None:
        return self.matches[0].candidate.score if self.matches else None
