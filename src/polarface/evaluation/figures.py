"""One method's attempts, summed up, and the columns in which tables show them."""

from collections.abc import Mapping, Sequence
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
    false_accept_for_1_percent: float | None
    """The highest `false_accept` at which no more than 1% of these strangers would be named."""
    eer: float | None
    tar_at_far: dict[float, float | None]
    dir_at_fpir: dict[float, float | None]
    verification: Curve | None
    """TAR against FAR."""
    open_set: Curve | None
    """DIR against FPIR."""


def summarise(attempts: Sequence[Attempt]) -> Figures:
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
        false_accept_for_1_percent=_rate_for_1_percent(strangers),
        eer=verification.equal_error() if verification else None,
        tar_at_far=_read_off(verification, FALSE_ACCEPT_RATES, pairs),
        dir_at_fpir=_read_off(open_set, FALSE_IDENTIFICATION_RATES, len(strangers)),
        verification=verification,
        open_set=open_set,
    )


def _rate_for_1_percent(strangers: Sequence[Attempt]) -> float | None:
    allowed = len(strangers) // 100
    rates = sorted(each.highest_refusing_rate for each in strangers)
    return rates[allowed] if allowed and rates[allowed] else None


def _share(marks: Sequence[bool]) -> float | None:
    return sum(marks) / len(marks) if marks else None


def _read_off(
    curve: Curve | None, rates: Sequence[float], attempts: int
) -> dict[float, float | None]:
    """A rate of 1% cannot be told from 0 with fewer than 100 attempts."""
    return {rate: curve.true_at(rate) if curve and rate * attempts >= 1 else None for rate in rates}


def as_numbers(figures: Figures) -> dict[str, float | None]:
    """Return the figures as one flat row, for JSON Lines and CSV."""
    low, high = figures.rank1_interval or (None, None)
    plain = ("probes", "failed", "named", "misnamed", "strangers", "strangers_named", "eer")
    return {
        "rank1": figures.rank1,
        "rank1_low": low,
        "rank1_high": high,
        "rank5": _rank5(figures),
        **{key: getattr(figures, key) for key in plain},
        **{f"tar_at_far_{rate}": value for rate, value in figures.tar_at_far.items()},
        **{f"dir_at_fpir_{rate}": value for rate, value in figures.dir_at_fpir.items()},
        "false_accept_for_1_percent": figures.false_accept_for_1_percent,
    }


def as_text(figures: Figures) -> dict[str, str]:
    """Return the figures for people to read, with rates in per cent."""
    interval = "-".join(map(_per_cent, figures.rank1_interval or [None]))
    rate = figures.false_accept_for_1_percent
    return {
        "probes": str(figures.probes),
        "no face": str(figures.failed),
        "rank-1": _per_cent(figures.rank1),
        "95% interval": interval,
        "rank-5": _per_cent(_rank5(figures)),
        "EER": _per_cent(figures.eer),
        **_at_rates("TAR", figures.tar_at_far),
        **_at_rates("DIR", figures.dir_at_fpir),
        "named": _per_cent(figures.named),
        "misnamed": _per_cent(figures.misnamed),
        "strangers named": _per_cent(figures.strangers_named),
        "false-accept for 1%": "-" if rate is None else f"{rate:g}",
    }


def _rank5(figures: Figures) -> float | None:
    return figures.cmc[4] if figures.cmc else None


def _at_rates(title: str, shares: Mapping[float, float | None]) -> dict[str, str]:
    return {f"{title}@{100 * rate:g}%": _per_cent(share) for rate, share in shares.items()}


def _per_cent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"
