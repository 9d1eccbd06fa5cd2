"""The attempts that went worst, each with the enrolled faces that explain it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from polarface.evaluation.attempts import Attempt

if TYPE_CHECKING:
    from polarface.evaluation.results import Evaluation

SHOWN = 6

_KINDS: dict[str, Callable[[Attempt], bool]] = {
    "Someone else came first": lambda each: each.known and each.rank > 1,
    "A stranger was given a name": lambda each: not each.known and each.status == "match",
    "Right, but left unknown": lambda each: each.rank == 1 and each.status == "unknown",
}


def mistakes(attempts: Sequence[Attempt]) -> dict[str, list[Attempt]]:
    """Sort out the kinds of mistake. The worst, which come first, are the most confident."""
    compared = [each for each in attempts if each.leader is not None]
    compared.sort(key=lambda each: each.top_score if each.rank == 1 else -each.top_score)
    found = {kind: list(filter(is_kind, compared)) for kind, is_kind in _KINDS.items()}
    return {kind: some for kind, some in found.items() if some}


def enrolled_photo(evaluation: "Evaluation", attempt: Attempt, name: str | None) -> int | None:
    """Return the first photo of a person that the attempt's gallery held."""
    theirs = (row for row in attempt.enrolled.tolist() if evaluation.photos[row].name == name)
    return next((row for row in theirs if evaluation.samples[row].record), None)
