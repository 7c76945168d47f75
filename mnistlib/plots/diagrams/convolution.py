"""Diagrams of convolution, im2col, max pooling and receptive fields."""

import numpy as np
from numpy.typing import ArrayLike

from .scene import CAPTION_SIZE, TIMES, Grid, Scene, validate_range
from .window import SlidingWindow

WINDOW_COLOURS = ["blue", "orange", "green", "purple"]


def draw_sliding_window(size: int = 5, kernel_size: int = 3, stride: int = 1, padding: int = 0) -> None:
    """A convolution of a `size` by `size` image. The first window is solid, and the second is dashed."""
    SlidingWindow(size, kernel_size, stride, padding).draw_scene()


def draw_im2col(size: int = 4, kernel_size: int = 2) -> None:
    """Convolution as a matrix product: each window becomes one row, and the kernel one column."""
    validate_range(1, 6, size=size)
    validate_range(1, min(size, 4), kernel_size=kernel_size)
    convolution = SlidingWindow(size, kernel_size)
    rows = convolution.windows.reshape(-1, kernel_size**2)
    kernel_column = convolution.kernel.reshape(-1, 1)
    products = rows @ kernel_column
    output_size = len(convolution.feature_map)

    column_count = size + kernel_size**2 + 2 + output_size
    cell_size = min(30, 530 / column_count, 560 / len(rows))
    height = cell_size * max(*rows.shape, size)
    scene, y = Scene(cell_size * column_count + 360, height + 56), 28 + height / 2
    left, grids = 25.0, []
    for title, values, operator, gap in [
        ("input", convolution.padded_image, "im2col", 85),
        ("windows", rows, "@", 60),
        ("kernel", kernel_column, "=", 60),
        ("result", products, "reshape", 90),
        ("feature map", products.reshape(output_size, output_size), "", 0),
    ]:
        grid = Grid(scene, values, left, y, cell_size, title, str(values.shape))
        if operator.isalnum():
            scene.add_arrow((grid.right + 12, y), (grid.right + gap - 12, y))
            scene.add_label(grid.right + gap / 2, y - 14, operator, size=13)
        else:
            scene.add_label(grid.right + gap / 2, y, operator, size=20)
        grids.append(grid)
        left = grid.right + gap
    for index, colour in zip(sorted({0, output_size - 1, len(rows) - 1}), WINDOW_COLOURS, strict=False):
        row, column = divmod(index, output_size)
        grids[0].highlight_cells(row, column, (kernel_size, kernel_size), colour)
        grids[1].highlight_cells(index, 0, (1, kernel_size**2), colour)
        grids[3].highlight_cells(index, 0, colour=colour)
        grids[4].highlight_cells(row, column, colour=colour)


def draw_pooling(image: ArrayLike | None = None, kernel_size: int = 2) -> None:
    """Max pooling of `image`, and an example gradient routed back to each window's maximum."""
    x = np.asarray([[1, 3, 2, 0], [4, 2, 1, 7], [0, 6, 5, 1], [2, 1, 3, 2]] if image is None else image)
    validate_range(1, 8, kernel_size=kernel_size)
    if x.ndim != 2 or any(side % kernel_size or not 0 < side <= 8 for side in x.shape):
        raise ValueError(
            f"image must be 2-D, with sides of at most 8 that are multiples of kernel_size={kernel_size}, "
            f"got shape {x.shape}"
        )
    output = np.zeros((x.shape[0] // kernel_size, x.shape[1] // kernel_size))
    d_output = np.arange(1, output.size + 1).reshape(output.shape) / 10
    d_input = np.zeros(x.shape)
    argmax_indices = {}
    for row, column in np.ndindex(output.shape):
        top, left = row * kernel_size, column * kernel_size
        window = x[top : top + kernel_size, left : left + kernel_size]
        i, j = divmod(int(window.argmax()), kernel_size)
        argmax_indices[row, column] = top + i, left + j
        output[row, column] = window[i, j]
        d_input[top + i, left + j] = d_output[row, column]

    cell_size = min(36, 310 / (x.shape[1] + output.shape[1]))
    height, panel_width = cell_size * len(x), cell_size * (x.shape[1] + output.shape[1]) + 135
    scene, y = Scene(2 * panel_width, height + 72), 62 + height / 2
    for panel_index, (heading, prefix, large, small) in enumerate(
        [
            ("forward: keep each window's maximum", "", x, output),
            ("backward: only the maximum gets a gradient", "d_", d_input, d_output),
        ]
    ):
        input_grid = Grid(scene, large, panel_index * panel_width + 32, y, cell_size, f"{prefix}input")
        output_grid = Grid(scene, small, input_grid.right + 70, y, cell_size, f"{prefix}output")
        start, end = (input_grid.right + 12, y), (output_grid.left - 12, y)
        scene.add_arrow(*((end, start) if prefix else (start, end)))
        scene.add_label((panel_index + 0.5) * panel_width, 14, heading, size=min(14, panel_width / 25))
        for (row, column), argmax_index in argmax_indices.items():
            colour = WINDOW_COLOURS[2 * (row % 2) + column % 2]
            shape = kernel_size, kernel_size
            input_grid.highlight_cells(row * kernel_size, column * kernel_size, shape, colour, 0, 0.12)
            input_grid.highlight_cells(*argmax_index, colour=colour, fill_opacity=0.25)
            output_grid.highlight_cells(row, column, (1, 1), colour, 0, 0.34)


def draw_receptive_fields(layer_count: int = 3, kernel_size: int = 3) -> None:
    """The inputs that one neuron depends on after `layer_count` convolutions of stride 1, in side view."""
    validate_range(1, 6, layer_count=layer_count)
    validate_range(1, 7, kernel_size=kernel_size)
    input_size = layer_count * (kernel_size - 1) + 5
    cell_size, row_pitch = min(34, 560 / input_size), 70
    scene = Scene(max(input_size * cell_size + 340, 600), layer_count * row_pitch + 76)
    for layer_index in range(layer_count + 1):
        size = input_size - layer_index * (kernel_size - 1)
        left = 90 + (input_size - size) * cell_size / 2
        y = 24 + (layer_count - layer_index) * row_pitch
        grid = Grid(scene, np.full((1, size), np.nan), left, y, cell_size)
        # Two neurons at each end of every row lie outside the top neuron's receptive field.
        grid.highlight_cells(0, 2, (1, size - 4), "orange" if layer_index == layer_count else "blue")
        field_size = layer_index * (kernel_size - 1) + 1
        name = f"layer {layer_index}" if layer_index else "input"
        caption = f"each neuron: {field_size} {TIMES} {field_size} input pixels" if layer_index else ""
        scene.add_label(10, y, name, align="left", is_bold=True)
        scene.add_label(110 + input_size * cell_size, y, caption, size=13, align="left")
        if layer_index:
            for column, offset in np.ndindex(size - 4, kernel_size):
                x = left + (column + 2.5) * cell_size
                source_x = x + (offset - (kernel_size - 1) / 2) * cell_size
                scene.add_line([(x, grid.bottom), (source_x, grid.top + row_pitch)], "blue")
    caption = (
        f"One row of each layer, with {kernel_size} {TIMES} {kernel_size} kernels. "
        "The orange neuron depends on the blue cells."
    )
    scene.add_label(scene.width / 2, scene.height - 14, caption, "grey", CAPTION_SIZE)
