"""The axes style that all figures share."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..palette import PALETTE


def create_figure(size: tuple[float, float], column_count: int = 1) -> tuple[Figure, np.ndarray]:
    """A figure of `size` inches and its row of axes. It is opaque, so it is legible in a dark theme."""
    figure, grid = plt.subplots(
        1, column_count, figsize=size, layout="constrained", facecolor="white", squeeze=False
    )
    return figure, grid[0]


def style_axes(ax: Axes, x_label: str, y_label: str) -> Axes:
    """Label `ax` and apply the course's style."""
    ax.set(xlabel=x_label, ylabel=y_label)
    ax.set_prop_cycle(color=list(PALETTE.values()))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def axes(x_label: str, y_label: str, size: tuple[float, float] = (5.5, 3)) -> Axes:
    """Empty labelled axes in a new figure of `size` inches."""
    return style_axes(create_figure(size)[1][0], x_label, y_label)
