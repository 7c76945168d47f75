"""Diagrams of backpropagation and gradient descent."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ...palette import PALETTE, get_colour
from ..style import axes
from .graph import ComputationalGraph

SURFACE_RESOLUTION = 80
ASPECT_RATIO = 1.7  # width / height of the loss surface


def draw_computational_graph(x: float = 2.0, w: float = 3.0, b: float = 1.0, target: float = 10.0) -> None:
    """The graph of loss = (x * w + b - target) ** 2, with its values and gradients."""
    ComputationalGraph(x, w, b, target).draw_scene()


def draw_loss_surface(
    loss: Callable[[np.ndarray], float],
    paths: Mapping[str, ArrayLike],
    parameter_names: tuple[str, str] = ("w₁", "w₂"),
) -> None:
    """Contours of `loss(point)` for points of two parameters, under named paths of shape (steps, 2).

    A path whose loss ends higher than it started is marked, and drawn only until it leaves the axes.
    """
    arrays = {name: np.asarray(path, float) for name, path in paths.items()}
    if not arrays:
        raise ValueError("paths must hold at least one path")
    for name, path in arrays.items():
        if path.shape[1:] != (2,) or len(path) == 0 or not np.isfinite(path[0]).all():
            raise ValueError(
                f"paths[{name!r}] must have shape (steps, 2) and a finite start, got {path.shape}"
            )
    with np.errstate(all="ignore"):  # the loss of a diverging path overflows
        diverged = {name for name, path in arrays.items() if not loss(path[-1]) <= loss(path[0])}
        lower, upper = _compute_limits(arrays, diverged)
        xs, ys = np.linspace(lower, upper, SURFACE_RESOLUTION).T
        losses = np.array([[loss(np.array([x, y])) for x in xs] for y in ys], float)

    ax = axes(*parameter_names, size=(8, 3.7))
    # Quantiles spread the contours over the axes, however steep the surface is.
    levels = np.unique(np.quantile(losses[np.isfinite(losses)], np.linspace(0, 1, 13) ** 2))
    if len(levels) > 1:
        shades = [str(shade) for shade in np.linspace(1, 0.86, len(levels) - 1)]
        ax.contourf(xs, ys, losses, levels, colors=shades)
        ax.contour(xs, ys, losses, levels[1:], colors=PALETTE["grey"], linewidths=0.4, linestyles="solid")
    for index, (name, path) in enumerate(arrays.items()):
        is_outside = ~((path >= lower) & (path <= upper)).all(axis=1)
        visible = path[: is_outside.argmax() + 1] if is_outside.any() else path
        label = f"{name} (diverges)" if name in diverged else name
        ax.plot(*visible.T, marker=".", markersize=5, linewidth=1.2, color=get_colour(index), label=label)
    starts = np.array([path[0] for path in arrays.values()])
    ax.plot(*starts.T, "o", color="black", markerfacecolor="white", label="start")
    row, column = np.unravel_index(np.nanargmin(losses), losses.shape)
    if 0 < row < len(ys) - 1 and 0 < column < len(xs) - 1:
        from scipy.optimize import minimize  # slow to import, and only this diagram needs it

        # In a narrow valley, the lowest grid point can be far from the minimum.
        minimum = minimize(loss, [xs[column], ys[row]], method="Nelder-Mead").x
        ax.plot(*minimum, "+", color="black", markersize=11, label="minimum")
    ax.set(xlim=(lower[0], upper[0]), ylim=(lower[1], upper[1]), box_aspect=1 / ASPECT_RATIO)
    ax.set_title("contours of the loss: darker is higher", fontsize=9, color=PALETTE["grey"])
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=9, frameon=False)


def _compute_limits(paths: dict[str, np.ndarray], diverged: set[str]) -> tuple[np.ndarray, np.ndarray]:
    """The lower and upper corners of a box around `paths`, with the same scale on both axes.

    With equal scales, a gradient is perpendicular to the contour in the figure too.
    """
    points = np.concatenate([path[:1] if name in diverged else path for name, path in paths.items()])
    points = points[np.isfinite(points).all(axis=1)]
    # Include the first steps of a diverging path, if they are close enough to keep the others legible.
    max_distance = np.ptp(points, axis=0).max() or np.finfo(np.float32).max
    for name in diverged:
        first_points = paths[name][:4]
        is_close = np.abs(first_points - first_points[0]).max(axis=1) <= max_distance
        points = np.concatenate([points, first_points[is_close]])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    proportions = np.array([ASPECT_RATIO, 1])
    half_size = 0.6 * proportions * ((np.ptp(points, axis=0) / proportions).max() or 1)
    return centre - half_size, centre + half_size
