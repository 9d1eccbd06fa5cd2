"""The figures that tables show, under their headings."""

from collections.abc import Mapping

from polarface.evaluation.figures import Figures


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
    }


def as_text(figures: Figures) -> dict[str, str]:
    """Return the figures for people to read, with rates in per cent."""
    interval = "-".join(map(_per_cent, figures.rank1_interval or [None]))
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
    }


def _rank5(figures: Figures) -> float | None:
    return figures.cmc[4] if figures.cmc else None


def _at_rates(title: str, shares: Mapping[float, float | None]) -> dict[str, str]:
    return {f"{title}@{100 * rate:g}%": _per_cent(share) for rate, share in shares.items()}


def _per_cent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"
