"""A vertical edge detector applied to a small image, one window at a time."""

import numpy as np
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from .scene import TIMES, Grid, Scene, format_dot_product, format_number, validate_range

TERMS_PER_LINE = 9


class SlidingWindow:
    """The image, kernel, windows and feature map of a single-channel convolution."""

    def __init__(self, size: int, kernel_size: int, stride: int = 1, padding: int = 0) -> None:
        validate_range(1, 12, size=size, stride=stride)
        validate_range(0, 4, padding=padding)
        validate_range(1, min(size + 2 * padding, 7), kernel_size=kernel_size)
        self.size, self.kernel_size, self.stride, self.padding = size, kernel_size, stride, padding
        image = np.random.default_rng(1).integers(0, 3, (size, size))
        image[:, size // 2] += 7  # a bright vertical stroke
        self.padded_image = np.pad(image, padding)
        self.kernel = np.tile(np.sign(np.linspace(-1, 1, kernel_size)), (kernel_size, 1))
        # (output_size, output_size, kernel_size, kernel_size)
        self.windows = sliding_window_view(self.padded_image, self.kernel.shape)[::stride, ::stride]
        self.feature_map = (self.windows * self.kernel).sum(axis=(2, 3))

    def draw_scene(self, index: int | None = None, figure: Figure | None = None) -> Figure:
        """The convolution at window `index`, in row-major order, with the later outputs still empty.

        By default: the first window, an outline of the second, and the complete feature map.
        """
        padded_size, output_size = len(self.padded_image), len(self.feature_map)
        cell_size = min(34, 600 / (padded_size + self.kernel_size + output_size))
        row, column = divmod(index or 0, output_size)
        terms = format_dot_product(self.windows[row, column], self.kernel)
        lines = [" + ".join(terms[i : i + TERMS_PER_LINE]) for i in range(0, len(terms), TERMS_PER_LINE)]
        visible_map = self.feature_map.copy()
        if index is not None:
            visible_map.flat[index + 1 :] = np.nan

        grid_height = padded_size * cell_size
        scene = Scene(820, grid_height + 92 + 20 * len(lines), figure)
        y = 28 + grid_height / 2
        left = (scene.width - 180 - (padded_size + self.kernel_size + output_size) * cell_size) / 2
        caption = f"{self.size} {TIMES} {self.size}" + (f", padding {self.padding}" if self.padding else "")
        image = Grid(scene, self.padded_image, left, y, cell_size, "input", caption)
        caption = f"{self.kernel_size} {TIMES} {self.kernel_size}, stride {self.stride}"
        kernel = Grid(scene, self.kernel, image.right + 90, y, cell_size, "kernel", caption)
        caption = f"{output_size} {TIMES} {output_size}"
        output = Grid(scene, visible_map, kernel.right + 90, y, cell_size, "feature map", caption)
        for grid in (image, kernel):
            scene.add_arrow((grid.right + 22, y), (grid.right + 68, y))

        for i, j in np.argwhere(self.padded_image):
            image.highlight_cells(
                i, j, colour="grey", line_width=0, fill_opacity=self.padded_image[i, j] / 30
            )
        image.highlight_cells(self.padding, self.padding, (self.size, self.size), "foreground", 1.5, 0)
        if index is None and output_size > 1:
            image.highlight_cells(0, self.stride, self.kernel.shape, "orange", 2, 0, "--")
            output.highlight_cells(0, 1, (1, 1), "orange", 2, 0, "--")
        image.highlight_cells(row * self.stride, column * self.stride, self.kernel.shape)
        kernel.highlight_cells(0, 0, self.kernel.shape)
        output.highlight_cells(row, column)

        lines[1:] = [f"+ {line}" for line in lines[1:]]
        lines[-1] += f" = {format_number(self.feature_map[row, column])}"
        for line_index, line in enumerate(lines):
            scene.add_label(scene.width / 2, image.bottom + 42 + 20 * line_index, line, "blue", 13)
        caption = f"The window fits at {output_size} positions across, and {output_size} down."
        scene.add_label(scene.width / 2, scene.height - 20, caption, "grey", 12)
        return scene.figure
