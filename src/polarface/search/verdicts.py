"""What a search concludes."""

from typing import Literal, NamedTuple


class Candidate(NamedTuple):
    """A person whom a face might be. A higher score is more alike."""

    name: str
    score: float


class Verdict(NamedTuple):
    """`candidates` has one entry a person, best first."""

    status: Literal["match", "unknown", "no_face"]
    candidates: list[Candidate]

    @property
    def name(self) -> str | None:
        return self.candidates[0].name if self.status == "match" else None

    @property
    def score(self) -> float | None:
        return self.candidates[0].score if self.candidates else None
