"""Matplotlib figures as HTML. They are created without pyplot, whose global state is unsafe in callbacks."""

import io
from collections.abc import Sequence
from html import escape

import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from ..plots.diagrams.scene import PIXELS_PER_INCH
from ..plots.line_chart import Curve, draw_line_chart


def render_figure(figure: Figure, description: str) -> str:
    """`figure` as inline SVG, whose black follows the theme. `description` is for screen readers."""
    figure.set_facecolor("none")
    FigureCanvasSVG(figure).print_svg(file := io.StringIO())
    # The first <defs> holds a style rule, which would apply to the whole page.
    content = file.getvalue().partition("</defs>")[2]
    width, height = figure.get_size_inches()
    return (
        f'<svg viewBox="0 0 {width * 72:g} {height * 72:g}" role="img" '
        f'style="width:{width * PIXELS_PER_INCH:g}px" aria-label="{escape(description)}">'
        + content.replace("#000000", "currentColor")
    )


def render_chart(
    curves: Sequence[Curve],
    x_label: str,
    y_label: str,
    size: tuple[int, int] = (420, 220),
    log_y: bool = False,
    min_extent: Sequence[tuple[float, float]] = (),
) -> str:
    """A line chart of `size` pixels. Its axes include the points `min_extent`, however short the curves."""
    width, height = size
    figure = Figure((width / PIXELS_PER_INCH, height / PIXELS_PER_INCH))
    # Fixed margins, because a layout engine would draw each frame twice.
    ax = figure.add_axes((56 / width, 38 / height, 1 - 70 / width, 1 - 46 / height), facecolor="none")
    draw_line_chart(ax, curves, x_label, y_label)
    ax.update_datalim(min_extent)
    if log_y:
        ax.set_yscale("log")
        ax.minorticks_off()
    if log_y and (decade_count := np.ptp(np.log10(ax.get_ylim()))) > 1:
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 3) if decade_count < 3 else (1,)))
    else:  # on a logarithmic axis too, if it is too short for two ticks of LogLocator
        ax.yaxis.set_major_locator(MaxNLocator(height // 40 + 1, steps=[1, 2, 5, 10]))
    for axis, tick_format in [(ax.xaxis, "{x:,g}"), (ax.yaxis, "{x:.4g}")]:
        axis.set_major_formatter(tick_format)  # the default can use mathtext, which is not thread-safe
        axis.set_tick_params(labelsize=8, length=2, pad=2)
        axis.label.set_fontsize(8)
    ax.yaxis.set_label_coords(12 / width, 0.5 + 15 / height, figure.transFigure)
    ax.grid(axis="y", alpha=0.3)
    return render_figure(figure, f"{y_label} against {x_label}")
