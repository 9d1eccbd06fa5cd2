"""An explanation, drawn on one sheet."""

import warnings
from textwrap import fill
from typing import BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Circle, Polygon

from polarface.arrays import Floats, Grey
from polarface.drawing.evidence import Comparison, Evidence
from polarface.drawing.viewing import brightened
from polarface.imaging.polar import from_polar, inscribed_radius, to_polar
from polarface.imaging.pose import CROP, Pose
from polarface.imaging.symmetry import compensate_symmetry
from polarface.methods.elastic.features import TEXTURE

_INK = "#ffb000"
_RADIUS = inscribed_radius(CROP.shape, CROP.pose.pole)


def draw_sheet(explanation: Evidence, png: BinaryIO) -> None:
    face, comparisons = explanation.face, explanation.comparisons
    rows = 2 if comparisons else 1
    figure = Figure(figsize=(14 if face else 7, 0.4 + 4.2 * rows), layout="constrained")
    figure.suptitle(_headline(explanation), fontsize="x-large", parse_math=False)
    parts = figure.subfigures(rows, squeeze=False)[:, 0]
    if face is None:
        advice = str(explanation.result.message).removeprefix(f"{explanation.result.path}: ")
        _show(parts[0].add_subplot(), explanation.overview, fill(advice, 70))
    else:
        _draw_steps(parts[0], explanation, face.aligned.crop, face.pose)
    if comparisons:
        _draw_comparisons(parts[1], comparisons)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a box is drawn in its place
        figure.savefig(png, format="png", dpi=100)


def _headline(explanation: Evidence) -> str:
    result = explanation.result
    verdict = f"match: {_short(result.name)}" if result.name else result.status
    return verdict + (f" (one of {explanation.faces} faces)" if explanation.faces > 1 else "")


def _draw_steps(part: SubFigure, explanation: Evidence, crop: Grey, pose: Pose) -> None:
    axes = part.subplot_mosaic("PUBE;PUAE", width_ratios=[1.3, 0.9, 1.6, 0.9])
    found = f"Face found: rotation {pose.rotation:.0f}°, scale {pose.scale:.2f}"
    _show(axes["P"], explanation.overview, found)
    _mark(axes["P"], pose.resized(1 / explanation.shrink))
    _show(axes["U"], crop, "Upright, with pole and axis")
    _mark(axes["U"], CROP.pose)
    axes["U"].add_patch(Circle(CROP.pose.pole, _RADIUS, fill=False, color=_INK, linestyle=":"))

    polar = to_polar(crop, CROP.pose.pole, _RADIUS)
    even = compensate_symmetry(polar)
    # Brightened together, so that they can be compared.
    for key, picture, title in zip(
        "BA", brightened(np.stack([polar, even])), ("Polar image", "After symmetry"), strict=True
    ):
        axes[key].imshow(picture, cmap="gray", vmin=0, vmax=1, aspect="auto")
        axes[key].set(title=title, yticks=[], ylabel="← radius")
        axes[key].set_xticks([0, 90, 180, 270], ["0°", "90° (up)", "180°", "270° (down)"])
    _show(axes["E"], from_polar(even, CROP.pose.pole, CROP.shape), "After symmetry, drawn back")


def _mark(axes: Axes, pose: Pose) -> None:
    """Draw the face's frame, its axis and its pole."""
    corners = [pose.point(x, y) for x, y in ((-1, -1.1), (1, -1.1), (1, 1.1), (-1, 1.1))]
    axes.set_autoscale_on(False)
    axes.add_patch(Polygon(corners, fill=False, color=_INK, linewidth=1))
    axes.plot(*zip(pose.point(0, -1.5), pose.point(0, 1.5), strict=True), "--", color=_INK, lw=1)
    axes.plot(*pose.pole, "o", color=_INK, markeredgecolor="black")


def _draw_comparisons(part: SubFigure, comparisons: list[Comparison]) -> None:
    axes = part.subplots(1, 4)
    fits = np.stack([each.blocks for each in comparisons])
    scale = Normalize(fits.min(), fits.max())  # one for both, so that they can be compared
    for index, (comparison, title) in enumerate(
        zip(comparisons, ("Best match", "Runner-up"), strict=False)
    ):
        name, score = comparison.candidate
        _show(
            axes[2 * index], comparison.enrolled.rgb, f"{title}: {_short(name)}\nscore {score:.3f}"
        )
        _draw_blocks(axes[2 * index + 1], comparison, scale)
    for unused in axes[2 * len(comparisons) :]:
        unused.set_axis_off()
    part.colorbar(axes[1].images[-1], ax=axes, shrink=0.8, label="correlation")


def _draw_blocks(axes: Axes, comparison: Comparison, scale: Normalize) -> None:
    blocks, margin = comparison.blocks, TEXTURE.reach
    extent = (-0.5, blocks.shape[1] - 0.5, blocks.shape[0] - 0.5, -0.5)
    title = f"This face's blocks against it\nmean correlation {blocks.mean():.2f}"
    _show(axes, comparison.view[margin:-margin, margin:-margin], title)
    axes.images[0].set_extent(extent)
    axes.imshow(blocks, cmap="viridis", norm=scale, alpha=0.7, extent=extent)
    is_bright = np.asarray(scale(blocks)) > 0.6
    for (row, column), fit in np.ndenumerate(blocks):
        colour = "black" if is_bright[row, column] else "white"
        axes.text(column, row, f"{fit:.2f}", ha="center", va="center", color=colour, size=8)


def _show(axes: Axes, picture: Floats, title: str) -> None:
    axes.imshow(brightened(picture), cmap="gray", vmin=0, vmax=1)
    axes.set_title(title, parse_math=False)  # or a name between dollar signs would be a formula
    axes.set_axis_off()


def _short(name: str) -> str:
    line = " ".join(name.split())
    return line if len(line) <= 24 else f"{line[:23]}…"
