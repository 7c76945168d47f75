"""Diagrams of a neuron, a dense network and a dense layer's matrix product."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from .scene import (
    CAPTION_SIZE,
    Grid,
    Scene,
    format_dot_product,
    format_number,
    format_operand,
    validate_range,
)

SUBSCRIPTS = "₁₂₃₄₅₆₇₈"
MAX_VISIBLE_NEURONS = 8


def draw_neuron(
    inputs: Sequence[float] = (1.0, 0.0, 0.5),
    weights: Sequence[float] = (2.0, -1.0, -1.0),
    bias: float = -0.5,
) -> None:
    """One neuron: its inputs, weighted sum `z` and activation `a = relu(z)`."""
    if len(inputs) != len(weights) or not 1 <= len(inputs) <= len(SUBSCRIPTS):
        raise ValueError(
            f"inputs and weights must have the same length, from 1 to {len(SUBSCRIPTS)}, "
            f"got {len(inputs)} and {len(weights)}"
        )
    z = float(np.dot(inputs, weights) + bias)
    a = max(z, 0)
    height = 72 * max(len(inputs), 3)
    scene, y = Scene(820, height + 72), 32 + height / 2
    headings = {95: "inputs", 215: "weights", 370: "weighted sum", 570: "activation function", 745: "output"}
    for x, heading in headings.items():
        scene.add_label(x, 14, heading, is_bold=True)

    for index, (value, weight) in enumerate(zip(inputs, weights, strict=True)):
        centre = np.array([95, y + 72 * (index - (len(inputs) - 1) / 2)])
        colour = "orange" if weight < 0 else "blue"
        bend = centre + np.array([165, 0])
        direction = ((370, y) - bend) / np.linalg.norm((370, y) - bend)
        line_width = 1 + 2.5 * abs(weight) / (np.abs(weights).max() or 1)
        scene.add_circle(centre, 24, "grey")
        scene.add_line([centre + np.array([24, 0]), bend], colour, line_width)
        scene.add_arrow(bend, (370, y) - 36 * direction, colour, line_width)
        scene.add_label(55, centre[1], f"x{SUBSCRIPTS[index]}", size=15, align="right")
        scene.add_label(95, centre[1], format_number(value))
        scene.add_label(205, centre[1] - 14, f"w{SUBSCRIPTS[index]} = {format_number(weight)}", colour)

    scene.add_circle((370, y), 34, "grey")
    scene.add_arrow((370, y + 74), (370, y + 36), "green")
    scene.add_arrow((404, y), (518, y), "foreground")
    scene.add_rectangle((520, y - 40), (100, 80), "grey", 1.5, 0.07)
    scene.add_line([(570, y - 30), (570, y + 18), (610, y + 18)], line_width=0.7)
    scene.add_line([(530, y + 18), (570, y + 18), (608, y - 26)], "foreground", 2.5)
    scene.add_arrow((620, y), (716, y), "foreground")
    scene.add_circle((745, y), 27, "grey")
    arithmetic = " + ".join([*format_dot_product(np.array(inputs), np.array(weights)), format_operand(bias)])
    summary = f"z = {arithmetic} = {format_number(z)}"
    scene.add_label(370, y, "Σ", size=26)
    scene.add_label(385, y + 87, f"bias b = {format_number(bias)}", "green")
    scene.add_label(460, y - 14, f"z = {format_number(z)}")
    scene.add_label(570, y + 55, "relu(z) = max(z, 0)", "grey", CAPTION_SIZE)
    scene.add_label(667, y - 14, "a = relu(z)")
    scene.add_label(745, y, format_number(a), is_bold=True)
    scene.add_label(410, scene.height - 16, summary, size=min(14, 1300 / len(summary)))


def draw_network(sizes: Sequence[int] = (4, 5, 3, 2)) -> None:
    """A dense network with `sizes[i]` neurons in layer i. Layers of more than eight are elided."""
    if not 2 <= len(sizes) <= 8 or min(sizes) < 1:
        raise ValueError(f"sizes must hold 2 to 8 layer sizes, each >= 1, got {list(sizes)}")
    column_pitch = min(200, 860 / len(sizes))
    height = 40 * min(max(sizes), MAX_VISIBLE_NEURONS)
    scene, y = Scene(column_pitch * len(sizes), height + 92), 48 + height / 2
    layers = []
    for index, size in enumerate(sizes):
        x = (index + 0.5) * column_pitch
        is_elided = size > MAX_VISIBLE_NEURONS
        rows = np.array([-3.5, -2.5, -1.5, 1.5, 2.5, 3.5]) if is_elided else np.arange(size) - (size - 1) / 2
        layers.append([np.array([x, y + 40 * row]) for row in rows])
        colour = "blue"
        title, unit = f"hidden layer {index}" if len(sizes) < 7 else f"hidden {index}", "neuron"
        if index == 0:
            colour, title, unit = "grey", "input layer", "feature"
        elif index == len(sizes) - 1:
            colour, title, unit = "green", "output layer", "logit"
        for centre in layers[-1]:
            scene.add_circle(centre, 14, colour)
        scene.add_label(x, 14, title, colour, is_bold=True)
        scene.add_label(x, 33, f"{size:,} {unit}{'s' * (size > 1)}", "grey", CAPTION_SIZE)
        scene.add_label(x, y, "⋮" if is_elided else "", colour, 28)
        if index:
            subscript, between = SUBSCRIPTS[index - 1], x - column_pitch / 2
            scene.add_label(between, height + 62, f"W{subscript}: ({sizes[index - 1]}, {size})", size=13)
            scene.add_label(between, height + 80, f"b{subscript}: ({size},)", size=13)
    for sources, targets in pairwise(layers):
        for source, target in product(sources, targets):
            offset = 15 * (target - source) / np.linalg.norm(target - source)
            scene.add_line([source + offset, target - offset], line_width=0.55)


def draw_matrix_product(batch_size: int = 3, in_features: int = 4, out_features: int = 2) -> None:
    """`x @ W + b = z`, with the row, column and bias that give one element of `z` highlighted."""
    validate_range(1, 8, batch_size=batch_size, in_features=in_features, out_features=out_features)
    rng = np.random.default_rng(3)
    x = rng.integers(1, 5, (batch_size, in_features))
    weights = rng.choice([-2, -1, 1, 2, 3], (in_features, out_features))
    bias = rng.integers(1, 4, (1, out_features))
    z = x @ weights + bias
    row, column = min(1, batch_size - 1), 0

    cell_size = min(36, 560 / (in_features + 3 * out_features))
    height = cell_size * max(batch_size, in_features)
    scene, y = Scene(840, height + 112), 28 + height / 2
    left = (scene.width - 3 * 90 - cell_size * (in_features + 3 * out_features)) / 2
    grids = []
    for name, values, axis_names, operator in [
        ("x", x, "batch_size, in_features", "@"),
        ("W", weights, "in_features, out_features", "+"),
        ("b", bias, "out_features,", "="),
        ("z", z, "batch_size, out_features", ""),
    ]:
        shape = (out_features,) if name == "b" else values.shape
        grid = Grid(scene, values, left, y, cell_size, f"{name}  {shape}")
        caption_size = 11 if cell_size * min(in_features, out_features) > 60 else 9
        scene.add_label(grid.right + 45, y, operator, size=22)
        scene.add_label((left + grid.right) / 2, height + 46, f"({axis_names})", "grey", caption_size)
        grids.append(grid)
        left = grid.right + 90
    grids[0].highlight_cells(row, 0, (1, in_features), "blue")
    grids[1].highlight_cells(0, column, (in_features, 1), "orange")
    grids[2].highlight_cells(0, column, colour="green")
    grids[3].highlight_cells(row, column, colour="purple")
    arithmetic = " + ".join([*format_dot_product(x[row], weights[:, column]), str(bias[0, column])])
    formula = f"z[{row}, {column}] = x[{row}, :] @ W[:, {column}] + b[{column}]"
    scene.add_label(420, height + 76, formula)
    scene.add_label(420, height + 98, f"= {arithmetic} = {format_number(z[row, column])}")
