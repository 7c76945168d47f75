"""Shapes, labels and number grids on a figure. Coordinates are pixels, and y increases downwards."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from numpy.typing import ArrayLike

from ...palette import PALETTE

COLOURS = {"foreground": "black", **PALETTE}
PIXELS_PER_INCH = 100
POINTS_PER_PIXEL = 72 / PIXELS_PER_INCH
Point = tuple[float, float]

TIMES = "\N{MULTIPLICATION SIGN}"
MINUS = "\N{MINUS SIGN}"
CAPTION_SIZE = 12


def format_number(value: float) -> str:
    """`value` to four significant digits, with a typographic minus sign."""
    return f"{value + 0.0:.4g}".replace("-", MINUS)  # adding 0.0 converts -0.0 to 0.0


def format_operand(value: float) -> str:
    """As `format_number`, in parentheses if negative."""
    return f"({format_number(value)})" if value < 0 else format_number(value)


def validate_range(minimum: int, maximum: int, /, **arguments: int) -> None:
    """Raise ValueError unless every keyword argument is an integer from `minimum` to `maximum`."""
    for name, value in arguments.items():
        if not isinstance(value, int | np.integer) or not minimum <= value <= maximum:
            raise ValueError(f"{name} must be an integer from {minimum} to {maximum}, got {value!r}")


class Scene:
    """A drawing area that fills `figure`; by default, a new pyplot figure. A colour is a key of COLOURS."""

    def __init__(self, width: float, height: float, figure: Figure | None = None) -> None:
        self.width, self.height = width, height
        self.figure = figure or plt.figure(facecolor="white")
        self.figure.set_size_inches(width / PIXELS_PER_INCH, height / PIXELS_PER_INCH)
        self.ax = self.figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        self.ax.set_axis_off()

    def add_label(
        self,
        x: float,
        y: float,
        text: str,
        colour: str = "foreground",
        size: float = 14,
        align: str = "center",
        is_bold: bool = False,
    ) -> None:
        """Add one line of text, centred vertically on `y`."""
        baseline = y + 0.35 * size  # not the centre of the glyphs, so that adjacent labels align
        font = {"size": size * POINTS_PER_PIXEL, "weight": "bold" if is_bold else "normal"}
        self.ax.text(x, baseline, text, font, color=COLOURS[colour], ha=align, parse_math=False)

    def add_line(
        self,
        points: ArrayLike,
        colour: str = "grey",
        line_width: float = 1,
        fill_opacity: float = 0,
        line_style: str = "-",
    ) -> None:
        """Add a polyline through `points`, filled with its colour at `fill_opacity`."""
        vertices = np.asarray(points, float)
        polygon = Polygon(vertices, closed=np.allclose(vertices[0], vertices[-1]), linestyle=line_style)
        polygon.set_facecolor((COLOURS[colour], fill_opacity))
        polygon.set_edgecolor(COLOURS[colour])
        polygon.set_linewidth(line_width * POINTS_PER_PIXEL)
        self.ax.add_artist(polygon)

    def add_arrow(
        self, start: ArrayLike, end: ArrayLike, colour: str = "grey", line_width: float = 1.5
    ) -> None:
        """Add a line with an arrowhead at `end`."""
        tail, tip = np.asarray(start, float), np.asarray(end, float)
        direction = (tip - tail) / np.linalg.norm(tip - tail)
        base = tip - (7 + line_width) * direction
        normal = (3 + line_width / 2) * direction[::-1] * (1, -1)
        self.add_line([tail, base], colour, line_width)
        self.add_line([tip, base + normal, base - normal], colour, 0, 1)

    def add_circle(self, centre: ArrayLike, radius: float, colour: str) -> None:
        """Add an outlined, lightly filled circle."""
        angles = np.linspace(0, 2 * np.pi, 49)
        offsets = radius * np.column_stack([np.cos(angles), np.sin(angles)])
        self.add_line(np.asarray(centre) + offsets, colour, 1.5, 0.15)

    def add_rectangle(self, corner: Point, size: Point, *style: Any) -> None:
        """Add a rectangle of `size` (width, height) from its top left `corner`, styled as in `add_line`."""
        unit_square = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
        self.add_line(corner + unit_square * size, *style)


class Grid:
    """Adds a 2-D array to `scene` as square cells, centred vertically on `y`. NaN cells are empty."""

    def __init__(
        self,
        scene: Scene,
        values: np.ndarray,
        left: float,
        y: float,
        cell_size: float,
        title: str = "",
        caption: str = "",
    ) -> None:
        self.scene, self.cell_size = scene, cell_size
        height, width = np.multiply(values.shape, cell_size)
        self.left, self.right, self.top, self.bottom = left, left + width, y - height / 2, y + height / 2
        max_length = max(len(format_number(value)) for value in values.flat)
        font_size = min(14, cell_size * (0.46 if max_length < 3 else 0.38))
        for x in np.linspace(left, self.right, values.shape[1] + 1):
            scene.add_line([(x, self.top), (x, self.bottom)])
        for y in np.linspace(self.top, self.bottom, len(values) + 1):
            scene.add_line([(left, y), (self.right, y)])
        for row, column in np.argwhere(~np.isnan(values)):
            x, y = left + (column + 0.5) * cell_size, self.top + (row + 0.5) * cell_size
            scene.add_label(x, y, format_number(values[row, column]), size=font_size)
        scene.add_label(left + width / 2, self.top - 14, title, is_bold=True)
        scene.add_label(left + width / 2, self.bottom + 14, caption, "grey", CAPTION_SIZE)

    def highlight_cells(
        self,
        row: int,
        column: int,
        shape: tuple[int, int] = (1, 1),
        colour: str = "blue",
        line_width: float = 2.5,
        fill_opacity: float = 0.2,
        line_style: str = "-",
    ) -> None:
        """Outline and fill the block of `shape` (rows, columns) that starts at [row, column]."""
        corner = self.left + column * self.cell_size, self.top + row * self.cell_size
        size = shape[1] * self.cell_size, shape[0] * self.cell_size
        self.scene.add_rectangle(corner, size, colour, line_width, fill_opacity, line_style)


def format_dot_product(left: np.ndarray, right: np.ndarray) -> list[str]:
    """The terms of the dot product of two arrays of equal size, one string for each product."""
    pairs = zip(left.flat, right.flat, strict=True)
    return [f"{format_operand(a)}{TIMES}{format_operand(b)}" for a, b in pairs]
