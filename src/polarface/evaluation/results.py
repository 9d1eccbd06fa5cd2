"""What an evaluation found."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from polarface.drawing.saving import save_privately
from polarface.evaluation.attempts import Attempt
from polarface.evaluation.figures import Figures, sum_up
from polarface.evaluation.labels import Labelled, Place
from polarface.evaluation.metrics import Curve
from polarface.evaluation.samples import Sample
from polarface.recognizer.results import Faceless

_CURVE_RATES = np.append(0, np.logspace(-5, 0, 101))


class Failure(NamedTuple):
    """A photo in which no sure face was found."""

    path: str
    name: str
    status: Faceless
    message: str
    to_enrol: bool
    """Whether the split would have enrolled it."""


@dataclass(frozen=True)
class Evaluation:
    """The figures of each method, and every search behind them."""

    split: str
    false_accept: float
    by: list[str]
    photos: list[Labelled] = field(repr=False)
    copies: list[tuple[str, str]] = field(repr=False)
    """The paths of each photo that was left out as an exact copy, and of its original."""
    samples: list[Sample] = field(repr=False)
    attempts: Mapping[str, Sequence[Attempt]] = field(repr=False)

    @cached_property
    def figures(self) -> dict[str, Figures]:
        """The figures over all probes, by method."""
        return {method: sum_up(attempts) for method, attempts in self.attempts.items()}

    @property
    def people(self) -> int:
        return len({photo.name for photo in self.photos})

    @cached_property
    def failures(self) -> list[Failure]:
        """The photos that could not be enrolled, or in which no search found a face."""
        compared = {each.photo for some in self.attempts.values() for each in some if each.leader}
        failures = []
        for row, (photo, sample) in enumerate(zip(self.photos, self.samples, strict=True)):
            if not (sample.face and sample.face.sure) and (sample.to_enrol or row not in compared):
                path, _, status, message = sample.examined
                failures.append(Failure(path, photo.name, status, message, sample.to_enrol))
        return failures

    def breakdown(self, column: str) -> dict[str, dict[str, Figures]]:
        """Return the figures of the probes with each value in a column, by value and method."""
        groups: dict[str, dict[str, list[Attempt]]] = defaultdict(lambda: defaultdict(list))
        for method, attempts in self.attempts.items():
            for attempt in attempts:
                groups[self.photos[attempt.photo].columns[column]][method].append(attempt)
        return {
            value: {method: sum_up(attempts) for method, attempts in groups[value].items()}
            for value in sorted(groups)
        }

    def as_dict(self) -> dict[str, Any]:
        """Return what `save_json` writes."""
        return {
            "split": self.split,
            "false_accept": self.false_accept,
            "photos": len(self.photos),
            "people": self.people,
            "methods": _plain(self.figures),
            "by": {
                column: {value: _plain(each) for value, each in self.breakdown(column).items()}
                for column in self.by
            },
            "failures": [failure._asdict() for failure in self.failures],
            "copies": [{"path": path, "of": original} for path, original in self.copies],
            "searches": [
                self._search(method, attempt)
                for method, attempts in self.attempts.items()
                for attempt in attempts
            ],
        }

    def save_json(self, path: Place) -> None:
        save_privately(path, json.dumps(self.as_dict(), allow_nan=False).encode())

    def save_html(self, path: Place) -> None:
        """Write the report: one file, with the curves and the worst mistakes as pictures."""
        from polarface.evaluation.report import report  # Matplotlib is slow to import

        save_privately(path, report(self).encode(errors="backslashreplace"))

    def _search(self, method: str, attempt: Attempt) -> dict[str, Any]:
        return {
            "method": method,
            "path": self.photos[attempt.photo].photo.label,
            "name": attempt.name,
            "known": attempt.known,
            "status": attempt.status,
            "leader": attempt.leader,
            "score": attempt.top_score if attempt.leader else None,
            "rank": attempt.rank if np.isfinite(attempt.rank) else None,
        }


def _plain(by_method: Mapping[str, Figures]) -> dict[str, Any]:
    return {
        method: {
            key: _points(value) if isinstance(value, Curve) else value
            for key, value in vars(figures).items()
        }
        for method, figures in by_method.items()
    }


def _points(curve: Curve) -> list[tuple[float, float]]:
    """Thin a curve, which has a point for each comparison, to 20 points a decade."""
    rows = np.unique(np.searchsorted(curve.false, _CURVE_RATES, side="right") - 1)
    return list(zip(curve.false[rows].tolist(), curve.true[rows].tolist(), strict=True))
