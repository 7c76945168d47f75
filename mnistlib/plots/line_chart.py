"""The line chart of `plots.curves` and of the widgets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from .style import style_axes

MAX_MARKER_COUNT = 19  # more markers would hide a line's dashes
MAX_CURVE_POINTS = 150


class Curve(NamedTuple):
    """One line of a chart. Points that are not finite are not drawn."""

    xs: ArrayLike
    ys: ArrayLike
    colour: str | None = None  # by default, the palette's next
    line_style: str = "-"
    has_diverged: bool = False  # a cross marks the last finite point


def draw_line_chart(ax: Axes, curves: Sequence[Curve], x_label: str, y_label: str) -> None:
    """Draw `curves` on `ax`, with integer ticks on the x axis."""
    style_axes(ax, x_label, y_label).xaxis.set_major_locator(
        MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )
    for curve in curves:
        xs, ys = np.asarray(curve.xs, float), np.asarray(curve.ys, float)
        is_finite = np.isfinite(ys)
        marker = "." if is_finite.sum() <= MAX_MARKER_COUNT else ""
        size = 14 if len(xs) == 1 else 6  # a single point has no line to make it visible
        (line,) = ax.plot(xs, ys, curve.line_style, marker=marker, markersize=size, color=curve.colour)
        if curve.has_diverged:
            ax.plot(xs[is_finite][-1:], ys[is_finite][-1:], "X", color=line.get_color(), markersize=9)


def average_losses(losses: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """The mean step number and mean loss of at most MAX_CURVE_POINTS groups of consecutive steps."""
    group_size = max(-(-len(losses) // MAX_CURVE_POINTS), 1)
    # The remainder joins the last full group, since a smaller group's mean would be noisier.
    groups = np.minimum(np.arange(len(losses)) // group_size, len(losses) // group_size - 1)
    counts = np.bincount(groups)
    return np.bincount(groups, np.arange(1, len(losses) + 1)) / counts, np.bincount(groups, losses) / counts
