"""One answer from the searches for several faces of one person."""

from collections.abc import Sequence
from statistics import median_low, mode
from typing import NamedTuple, Self

from polarface.search.results import Candidate, Verdict

POOLED = 5
"""How many of a person's faces are searched for. They are chosen by quality, never by score."""


class Vote(NamedTuple):
    """What one search concluded, without its evidence."""

    name: str | None
    candidates: list[Candidate]
    threshold: float | None
    certain: bool = False

    @classmethod
    def of(cls, verdict: Verdict) -> Self:
        return cls(verdict.name, verdict.candidates, verdict.threshold, verdict.certain)


class Decision(NamedTuple):
    name: str | None = None
    score: float | None = None
    """The median score of the person who led most often."""
    threshold: float | None = None
    certain: bool = False


def pool(votes: Sequence[Vote]) -> Decision:
    """Name the person whom most of the faces match.

    The best of many scores would sooner or later name any stranger. Their median does not drift.
    """
    votes = [vote for vote in votes if vote.candidates]
    if not votes:
        return Decision()
    leader = mode(vote.name or vote.candidates[0].name for vote in votes)
    # Where the leader is not listed, the last score bounds theirs.
    scores = (dict(vote.candidates).get(leader, vote.candidates[-1].score) for vote in votes)
    is_named = 2 * sum(vote.name == leader for vote in votes) > len(votes)
    threshold = median_low(vote.threshold for vote in votes if vote.threshold is not None)
    certain = 2 * sum(vote.name == leader and vote.certain for vote in votes) > len(votes)
    return Decision(leader if is_named else None, median_low(scores), threshold, certain)
