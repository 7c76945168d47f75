"""The colours and axes style that all figures share."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

COLOURS = [
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"),  # Okabe-Ito: colour-blind safe
    *("#333333", "#7a4fd6", "#93b524", "#9c6b4a"),
]
DIVERGING_COLORMAP = LinearSegmentedColormap.from_list("diverging", ["#d97b00", "#f0f0f0", "#0072b2"])


def get_colour(index: int) -> str:
    """The colour of series `index`. The palette repeats."""
    return COLOURS[index % len(COLOURS)]


def create_figure(size: tuple[float, float], column_count: int = 1) -> tuple[Figure, np.ndarray]:
    """A figure of `size` inches and its row of axes. It is opaque, so it is legible in a dark theme."""
    figure, grid = plt.subplots(
        1, column_count, figsize=size, layout="constrained", facecolor="white", squeeze=False
    )
    return figure, grid[0]


def style_axes(ax: Axes, x_label: str, y_label: str) -> Axes:
    """Label `ax` and apply the course's style."""
    ax.set(xlabel=x_label, ylabel=y_label)
    ax.set_prop_cycle(color=COLOURS)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def axes(x_label: str, y_label: str, size: tuple[float, float] = (5.5, 3)) -> Axes:
    """Empty labelled axes in a new figure of `size` inches."""
    return style_axes(create_figure(size)[1][0], x_label, y_label)
