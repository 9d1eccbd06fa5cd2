"""One method's attempts, summed up."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from polarface.evaluation.attempts import RANKS, Attempt
from polarface.evaluation.metrics import Curve, confidence_interval, cumulative_match, trade_off

FALSE_ACCEPT_RATES = (0.01, 0.001)
FALSE_IDENTIFICATION_RATES = (0.1, 0.01)


@dataclass(frozen=True)
class Figures:
    """Rates are shares from 0 to 1, or None where there are too few attempts to measure them."""

    probes: int
    """Probes whose person the split enrols. All rates of success are shares of these."""
    failed: int
    """Those of them in which no face was compared. Each counts as a miss."""
    rank1: float | None
    rank1_interval: tuple[float, float] | None
    cmc: list[float]
    """The share within rank 1, 2, and so on."""
    named: float | None
    """The share that `identify` gives the right name."""
    misnamed: float | None
    """The share that it gives a wrong one."""
    strangers: int
    """Faces that were searched for in a gallery without their person."""
    strangers_named: float | None
    eer: float | None
    tar_at_far: dict[float, float | None]
    dir_at_fpir: dict[float, float | None]
    verification: Curve | None
    """TAR against FAR."""
    open_set: Curve | None
    """DIR against FPIR."""


def sum_up(attempts: Sequence[Attempt]) -> Figures:
    known = [each for each in attempts if each.known]
    # A photo without a face is no proof that strangers are kept out.
    strangers = [each for each in attempts if not each.known and each.leader is not None]
    pairs = sum(each.people for each in strangers)
    right = np.array([each.rank == 1 for each in known], bool)
    accepted = np.array([each.status == "match" for each in known], bool)

    verification = open_set = None
    if known and strangers:
        impostors = np.concatenate([each.scores for each in strangers])
        verification = trade_off([each.own_score for each in known], impostors, pairs)
        found = np.where(right, [each.top_score for each in known], -inf)
        open_set = trade_off(found, [each.top_score for each in strangers])
    return Figures(
        probes=len(known),
        failed=sum(each.status not in ("match", "unknown") for each in known),
        rank1=_share(right.tolist()),
        rank1_interval=confidence_interval(right, [each.name for each in known]) if known else None,
        cmc=cumulative_match([each.rank for each in known], RANKS).tolist() if known else [],
        named=_share((accepted & right).tolist()),
        misnamed=_share((accepted & ~right).tolist()),
        strangers=len(strangers),
        strangers_named=_share([each.status == "match" for each in strangers]),
        eer=verification.equal_error() if verification else None,
        tar_at_far=_read_off(verification, FALSE_ACCEPT_RATES, pairs),
        dir_at_fpir=_read_off(open_set, FALSE_IDENTIFICATION_RATES, len(strangers)),
        verification=verification,
        open_set=open_set,
    )


def _share(marks: Sequence[bool]) -> float | None:
    return sum(marks) / len(marks) if marks else None


def _read_off(
    curve: Curve | None, rates: Sequence[float], attempts: int
) -> dict[float, float | None]:
    """A rate of 1% cannot be told from 0 with fewer than 100 attempts."""
    return {rate: curve.true_at(rate) if curve and rate * attempts >= 1 else None for rate in rates}
