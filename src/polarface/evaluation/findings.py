"""What an evaluation found."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from polarface.detection.photos import Refusal, Refused
from polarface.evaluation.attempts import Attempt
from polarface.evaluation.figures import Figures, summarise
from polarface.evaluation.labels import Labelled, heading
from polarface.evaluation.samples import Sample


class Failure(NamedTuple):
    """A photo that could not be enrolled, or in which no search found a face."""

    path: str
    name: str
    status: Refused
    message: str
    to_enrol: bool
    """Whether the split would have enrolled it."""
    methods: list[str]
    """Those that it failed under. They do not all find faces alike."""


@dataclass(frozen=True)
class Findings:
    """The figures of each method, and every search behind them."""

    split: str
    false_accept: float
    by: list[str]
    photos: list[Labelled] = field(repr=False)
    to_enrol: list[bool] = field(repr=False)
    """Whether the split puts each photo in some gallery."""
    copies: list[tuple[str, str]] = field(repr=False)
    """The paths of each photo that was left out as an exact copy, and of its original."""
    samples: Mapping[str, Sequence[Sample]] = field(repr=False)
    attempts: Mapping[str, Sequence[Attempt]] = field(repr=False)

    @cached_property
    def figures(self) -> dict[str, Figures]:
        """The figures over all probes, by method."""
        return {method: summarise(attempts) for method, attempts in self.attempts.items()}

    @property
    def people(self) -> int:
        return len({photo.name for photo in self.photos})

    @cached_property
    def failures(self) -> list[Failure]:
        failed: dict[tuple[int, Refusal], list[str]] = defaultdict(list)
        for method, attempts in self.attempts.items():
            compared = {each.photo for each in attempts if each.status in ("match", "unknown")}
            for row, sample in enumerate(self.samples[method]):
                if sample.refusal and (self.to_enrol[row] or row not in compared):
                    failed[row, sample.refusal].append(method)
        return [
            Failure(
                self.photos[row].photo.label,
                self.photos[row].name,
                refusal.status,
                refusal.message,
                self.to_enrol[row],
                methods,
            )
            for (row, refusal), methods in sorted(failed.items(), key=lambda each: each[0][0])
        ]

    def breakdown(self, column: str) -> dict[str, dict[str, Figures]]:
        """Return the figures of the probes with each value in a column, by value and method."""
        column = heading(column)
        groups: dict[str, dict[str, list[Attempt]]] = defaultdict(lambda: defaultdict(list))
        for method, attempts in self.attempts.items():
            for attempt in attempts:
                groups[self.photos[attempt.photo].value_in(column)][method].append(attempt)
        return {
            value: {method: summarise(attempts) for method, attempts in groups[value].items()}
            for value in sorted(groups)
        }
