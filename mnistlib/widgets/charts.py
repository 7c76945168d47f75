"""Line charts as SVG. Unlike matplotlib, this is fast and thread-safe."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .markup import render_row

# Legible in both themes. The first six are safe for colour blindness.
COLOURS = [
    *("#2b8cd6", "#e69f00", "#009e73", "#cc79a7", "#d55e00"),
    *("#8d99a8", "#8a63e8", "#93b524", "#22c3d6", "#9c6b4a"),
]
MAX_CURVE_POINTS = 150


class Curve(NamedTuple):
    """One line of a chart. By default, its index in the chart chooses its colour."""

    name: str
    xs: ArrayLike
    ys: ArrayLike
    colour: str | None = None
    has_diverged: bool = False  # a cross marks the last point


def get_colour(index: int) -> str:
    """The colour of series `index`. The palette repeats."""
    return COLOURS[index % len(COLOURS)]


def render_chart(
    curves: Sequence[Curve],
    x_label: str,
    y_label: str,
    size: tuple[int, int] = (420, 220),
    log_y: bool = False,
    min_extent: Sequence[tuple[float, float]] = (),
) -> str:
    """A line chart of the finite points of `curves`. Those with a name are listed in a legend.

    The axes include the (x, y) points of `min_extent`, so that they are stable while a curve grows.
    """
    width, height = size
    left, right, top, bottom = 56, width - 18, 10, height - 32
    lines = [_to_finite_points(curve, log_y) for curve in curves]
    extent = _to_finite_points(Curve("", *np.reshape(min_extent, (-1, 2)).T), log_y)
    x_range, y_range = map(_compute_range, np.concatenate([extent, *lines]).T)
    elements = [f'<path d="M{left} {top}V{bottom}H{right}" fill="none" stroke="#8d99a8"/>']
    for tick in _compute_ticks(*x_range, (right - left) / 55):
        x = np.interp(tick, x_range, (left, right))
        elements.append(render_text(x, bottom + 13, f"{tick:,g}"))
    for tick in _compute_log_ticks(*y_range) if log_y else _compute_ticks(*y_range, (bottom - top) / 22):
        y = np.interp(tick, y_range, (bottom, top))
        elements.append(f'<path d="M{left} {y:.1f}H{right}" stroke="#8d99a8" stroke-opacity="0.25"/>')
        elements.append(render_text(left - 4, y + 4, f"{10**tick if log_y else tick:.4g}", "end"))
    elements.append(render_text((left + right) / 2, height - 4, x_label))
    elements.append(f'<g transform="rotate(-90)">{render_text(-(top + bottom) / 2, 11, y_label)}</g>')

    legend = []
    for index, (curve, line) in enumerate(zip(curves, lines, strict=True)):
        colour = curve.colour or get_colour(index)
        xs = np.interp(line[:, 0], x_range, (left, right))
        ys = np.interp(line[:, 1], y_range, (bottom, top))
        if points := [f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True)]:
            cross = f"M{points[-1]}m-5 -5l10 10m0 -10l-10 10" if curve.has_diverged else ""
            line_width = 9 if len(points) == 1 and not cross else 2  # a single point is drawn as a dot
            elements.append(
                f'<path d="M{points[0]}L{" ".join(points)}{cross}" fill="none" stroke="{colour}" '
                f'stroke-width="{line_width}" stroke-linecap="round" stroke-linejoin="round"/>'
            )
        if curve.name:
            legend.append(render_legend_entry(curve.name, colour))
    svg = render_svg(elements, size, f"{y_label} against {x_label}")
    return render_row(svg, f"<div>{''.join(legend)}</div>") if legend else svg


def render_svg(elements: Sequence[str], size: tuple[float, float], description: str) -> str:
    """An SVG element of `size` pixels that shrinks to fit. `description` is for screen readers."""
    return (
        f'<svg viewBox="0 0 {size[0]} {size[1]}" style="width:{size[0]}px;max-width:100%" '
        f'role="img" aria-label="{escape(description)}">{"".join(elements)}</svg>'
    )


def render_text(x: float, y: float, text: str, anchor: str = "middle", style: str = "") -> str:
    """An SVG text element with its baseline at `y`."""
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" style="{style}">{escape(text)}</text>'


def render_legend_entry(name: str, colour: str) -> str:
    """A square of `colour`, followed by `name`."""
    return f'<div><span style="color:{colour}">&#9632;</span> {escape(name)}</div>'


def build_loss_curve(name: str, losses: Sequence[float], x_per_step: float = 1) -> Curve:
    """The losses of consecutive steps, averaged into at most MAX_CURVE_POINTS points."""
    group_size = max(-(-len(losses) // MAX_CURVE_POINTS), 1)
    groups = np.arange(len(losses)) // group_size
    counts = np.bincount(groups)
    steps = np.bincount(groups, np.arange(1, len(losses) + 1)) / counts
    return Curve(name, steps * x_per_step, np.bincount(groups, losses) / counts)


def _to_finite_points(curve: Curve, log_y: bool) -> np.ndarray:
    with np.errstate(divide="ignore"):
        points = np.column_stack([curve.xs, np.log10(curve.ys) if log_y else curve.ys])
    return points[np.isfinite(points).all(axis=1)]


def _compute_range(values: np.ndarray) -> tuple[float, float]:
    minimum, maximum = (values.min(), values.max()) if len(values) else (0, 0)
    return minimum, maximum if maximum > minimum else minimum + 1


def _compute_ticks(minimum: float, maximum: float, max_interval_count: float) -> np.ndarray:
    """The multiples in the range of the smallest interval that fits: 1, 2 or 5 times a power of ten."""
    min_interval = (maximum - minimum) / max(max_interval_count, 3)
    intervals = 10 ** np.floor(np.log10(min_interval)) * np.array([1, 2, 5, 10])
    interval = intervals[intervals >= min_interval][0]
    return np.arange(np.ceil(minimum / interval), np.floor(maximum / interval) + 1) * interval + 0.0


def _compute_log_ticks(minimum: float, maximum: float) -> np.ndarray:
    """Ticks for a range of exponents: powers of ten or, in a short range, other round values."""
    if maximum - minimum < 0.7:
        return np.log10(_compute_ticks(10**minimum, 10**maximum, 4))
    if maximum - minimum > 2:
        return _compute_ticks(minimum, maximum, min(maximum - minimum, 6))
    ticks = (np.floor(minimum) + np.arange(3)[:, None] + np.log10([1, 3])).ravel()
    return ticks[(ticks >= minimum) & (ticks <= maximum)]
