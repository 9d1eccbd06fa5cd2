"""An evaluation's curves, as pictures."""

from collections.abc import Mapping
from io import BytesIO
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from polarface.evaluation.figures import Figures
from polarface.evaluation.metrics import Curve

_PER_CENT = FuncFormatter(lambda share, _: f"{100 * share:.4g}%")
_DASHES = ("-", "--", "-.", ":")  # so that colour is not all that tells the methods apart


def charts(by_method: Mapping[str, Figures]) -> dict[str, bytes]:
    """Return each chart that there are figures for as SVG, by its title."""
    cmc = _axes("rank", "probes whose person is within it")
    verification = _axes("false accept rate (FAR)", "true accept rate (TAR)")
    open_set = _axes("strangers named (FPIR)", "probes named right (DIR)")
    for (method, figures), dashes in zip(by_method.items(), cycle(_DASHES)):
        label = method.replace("$", r"\$")  # or a user's name for it could be read as a formula
        cmc.plot(range(1, len(figures.cmc) + 1), figures.cmc, f"o{dashes}", ms=3, label=label)
        _plot(verification, figures.verification, label, dashes)
        _plot(open_set, figures.open_set, label, dashes)
    drawn = {"Cumulative match": cmc, "Verification": verification, "Open set": open_set}
    return {title: _svg(axes) for title, axes in drawn.items() if axes.lines}


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(4.2, 3.8), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.yaxis.set_major_formatter(_PER_CENT)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _plot(axes: Axes, curve: Curve | None, method: str, dashes: str) -> None:
    if curve is not None:
        shown = curve.false > 0  # a logarithmic axis has no 0
        false, true = [*curve.false[shown], 1], [*curve.true[shown], curve.true[-1]]
        axes.semilogx(false, true, dashes, drawstyle="steps-post", label=method)
        axes.xaxis.set_major_formatter(_PER_CENT)
        axes.tick_params("x", which="minor", labelbottom=False)


def _svg(axes: Axes) -> bytes:
    bottom, top = axes.get_ylim()
    axes.set_ylim(max(bottom, -0.01), min(top, 1 + (1 - bottom) / 50))
    figure, picture = axes.figure, BytesIO()
    assert isinstance(figure, Figure)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(picture, format="svg", metadata={"Date": None})
    return picture.getvalue()
