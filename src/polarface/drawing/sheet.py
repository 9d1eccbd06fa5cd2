"""An explanation as one picture."""

import threading
from io import BytesIO
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Circle, Polygon
from matplotlib.text import Text

from polarface.arrays import Floats
from polarface.detection.face import Face
from polarface.drawing.display import brightened
from polarface.drawing.evidence import Comparison, Evidence
from polarface.drawing.fonts import family_of, runs
from polarface.drawing.saving import PNG_TEXT
from polarface.imaging.aligned import FRAME
from polarface.imaging.polar import from_polar, to_polar
from polarface.imaging.pose import Pose
from polarface.imaging.symmetry import compensate_symmetry

_MARK_COLOUR = "#ffb000"
_POLE = FRAME.pose.pole
_RADIUS = 1.4 * FRAME.unit  # as the polar methods have it
_PLACES = "Best match", "Runner-up"
_drawing = threading.Lock()  # Matplotlib is not thread-safe


def draw_sheet(explanation: Evidence) -> bytes:
    """Return the picture as a PNG. Any thread may call this."""
    png = BytesIO()
    with _drawing:
        _figure(explanation).savefig(png, format="png", dpi=100, metadata=PNG_TEXT)
    return png.getvalue()


def _figure(explanation: Evidence) -> Figure:
    face, comparisons = explanation.face, explanation.comparisons
    rows = 2 if comparisons else 1
    figure = Figure(figsize=(14 if face else 7, 0.4 + 4.2 * rows), layout="constrained")
    _letter(figure.suptitle(_headline(explanation), fontsize="x-large"))
    parts = figure.subfigures(rows, squeeze=False)[:, 0]
    if face is None:
        advice = str(explanation.result.message).removeprefix(f"{explanation.result.path}: ")
        _show(parts[0].add_subplot(), explanation.overview, fill(advice, 70))
    else:
        _draw_steps(parts[0], explanation, face)
    if comparisons:
        _draw_comparisons(parts[1], comparisons, explanation.threshold)
    return figure


def _headline(explanation: Evidence) -> str:
    result = explanation.result
    verdict = f"match: {_short(result.name)}" if result.name else result.status
    if explanation.faces > 1:
        verdict += f" (face {result.face} of {explanation.faces})"
    if result.score is not None:
        verdict += f"   ·   {result.method} score {result.score:.3f}"
        verdict += f", threshold {result.threshold:.3f}"
    if result.status == "unknown" and result.message:
        verdict += "   ·   two people pass it"
    return verdict


def _draw_steps(part: SubFigure, explanation: Evidence, face: Face) -> None:
    pose, grey = face.pose, face.aligned.grey
    axes = part.subplot_mosaic("PUBE;PUAE", width_ratios=[1.3, 0.9, 1.6, 0.9])
    found = f"Face found: rotation {pose.rotation:.0f}°, scale {pose.scale:.2f}"
    _show(axes["P"], explanation.overview, found)
    _mark(axes["P"], pose.resized(1 / explanation.shrink))
    _show(axes["U"], face.picture, "Upright, with pole and axis")
    _mark(axes["U"], FRAME.pose)
    axes["U"].add_patch(Circle(_POLE, _RADIUS, fill=False, color=_MARK_COLOUR, linestyle=":"))

    polar = to_polar(grey, _POLE, _RADIUS)
    even = compensate_symmetry(polar)
    # Brightened together, so that they can be compared.
    for key, picture, title in zip(
        "BA", brightened(np.stack([polar, even])), ("Polar image", "After symmetry"), strict=True
    ):
        axes[key].imshow(picture, cmap="gray", vmin=0, vmax=1, aspect="auto")
        axes[key].set(title=title, yticks=[], ylabel="← radius")
        axes[key].set_xticks([0, 90, 180, 270], ["0°", "90° (up)", "180°", "270° (down)"])
    _show(axes["E"], from_polar(even, _POLE, FRAME.shape), "After symmetry, drawn back")


def _mark(axes: Axes, pose: Pose) -> None:
    """Draw the face's frame, its axis and its pole."""
    corners = [pose.point(x, y) for x, y in ((-1, -1.1), (1, -1.1), (1, 1.1), (-1, 1.1))]
    axes.set_autoscale_on(False)
    axes.add_patch(Polygon(corners, fill=False, color=_MARK_COLOUR, linewidth=1))
    axes.plot(
        *zip(pose.point(0, -1.5), pose.point(0, 1.5), strict=True), "--", color=_MARK_COLOUR, lw=1
    )
    axes.plot(*pose.pole, "o", color=_MARK_COLOUR, markeredgecolor="black")


def _draw_comparisons(
    part: SubFigure, comparisons: list[Comparison], threshold: float | None
) -> None:
    # The bars, then for each person the enrolled face and the blocks.
    panels = part.subplot_mosaic("SaAbB;CaAbB", width_ratios=[0.8, 1, 1, 1, 1])
    scores = [each.candidate.score for each in comparisons]
    _draw_bars(panels.pop("S"), scores, "Score, and the threshold", threshold)
    if cosines := [each.cosine for each in comparisons if each.cosine is not None]:
        panels["C"].set_xlim(min(0, *cosines), 1.25)
        _draw_bars(panels.pop("C"), cosines, "Embeddings' cosine")
    scale = Normalize()  # one for both grids, so that they can be compared
    if fits := [each.blocks for each in comparisons if each.blocks is not None]:
        scale.autoscale(np.stack(fits))
        part.colorbar(ScalarMappable(scale), ax=panels["B"], shrink=0.8, label="correlation")
    for key, place, comparison in zip("ab", _PLACES, comparisons, strict=False):
        name = _short(comparison.candidate.name)
        _show(panels.pop(key), comparison.enrolled.rgb, f"{place}:\n{name}")
        if comparison.view is not None and comparison.blocks is not None:
            _draw_blocks(panels.pop(key.upper()), comparison.view, comparison.blocks, scale)
    for unused in panels.values():
        unused.set_axis_off()


def _draw_bars(axes: Axes, values: list[float], title: str, threshold: float | None = None) -> None:
    bars = axes.barh(_PLACES[: len(values)], values, height=0.5, color="lightsteelblue")
    for bar, value in zip(bars, values, strict=True):
        end = max(value, 0), bar.get_center()[1]
        label = axes.annotate(f"{value:z.3f}", end, (4, 0), textcoords="offset points", va="center")
        label.set_bbox({"color": "white", "pad": 1})
    if threshold is not None:
        axes.axvline(threshold, color=_MARK_COLOUR, linestyle="--")
    axes.set(title=title, ylim=(1.6, -0.6), xmargin=0.3)
    axes.spines[["top", "right"]].set_visible(False)


def _draw_blocks(axes: Axes, view: Floats, blocks: Floats, scale: Normalize) -> None:
    extent = (-0.5, blocks.shape[1] - 0.5, blocks.shape[0] - 0.5, -0.5)
    title = f"This face's blocks against it\nmean correlation {blocks.mean():.2f}"
    _show(axes, view, title)
    axes.images[0].set_extent(extent)
    axes.imshow(blocks, norm=scale, alpha=0.7, extent=extent)
    is_bright = np.asarray(scale(blocks)) > 0.6
    for (row, column), fit in np.ndenumerate(blocks):
        colour = "black" if is_bright[row, column] else "white"
        axes.text(column, row, f"{fit:.2f}", ha="center", va="center", color=colour, size=8)


def _show(axes: Axes, picture: Floats, title: str) -> None:
    axes.imshow(brightened(picture), cmap="gray", vmin=0, vmax=1)
    _letter(axes.set_title(title))
    axes.set_axis_off()


def _letter(label: Text) -> None:
    """Make a label that may hold a name show it as written, in any script."""
    lines = [runs(line) for line in label.get_text().split("\n")]
    families = dict.fromkeys(family_of(run.font) for line in lines for run in line)
    label.set_text("\n".join("".join(run.text for run in line) for line in lines))
    label.set_fontfamily(list(families))
    label.set_parse_math(False)  # or a name between dollar signs would be a formula


def _short(name: str) -> str:
    line = " ".join(name.split())
    return line if len(line) <= 24 else f"{line[:23]}…"
