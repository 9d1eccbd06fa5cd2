"""An evaluation, and the files that it can be saved as."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from polarface.drawing.saving import save_privately
from polarface.evaluation.attempts import Attempt
from polarface.evaluation.figures import Figures
from polarface.evaluation.findings import Findings
from polarface.evaluation.labels import Place
from polarface.evaluation.metrics import Curve
lazy from polarface.evaluation.report import report

_CURVE_RATES = np.append(0, np.logspace(-5, 0, 101))


class Evaluation(Findings):
    """What `evaluate` returns."""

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
        """Write every figure, curve and search."""
        save_privately(path, json.dumps(self.as_dict(), allow_nan=False).encode())

    def save_html(self, path: Place) -> None:
        """Write the report: one file, with the curves and the worst mistakes as pictures."""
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
