"""The playground's drawing: each neuron's activation over the input plane, and the decision boundary."""

import math
from itertools import pairwise

import numpy as np

from ..data.array_dataset import ArrayDataset
from ..model.network import Network
from ..nn.layers import Dense
from ..palette import PALETTE, get_colour
from . import markup

LIMIT = 1.15  # the plane is drawn from -LIMIT to LIMIT
TOP, PLOT_SIZE, PLOT_LEFT = 22, 288, 536
FIRST_COLUMN_X, LAST_COLUMN_X = 42, 470
NEURON_RESOLUTION, BOUNDARY_RESOLUTION = 24, 144
# Green and purple are for signs, because blue and orange are for the classes.
POSITIVE_COLOUR, NEGATIVE_COLOUR = "green", "purple"


def render_network(net: Network, data: ArrayDataset) -> str:
    """A dense network of two inputs and two logits, next to its decision boundary over `data`."""
    dense_indices = [index for index, layer in enumerate(net.layers) if isinstance(layer, Dense)]
    grid_points = _create_grid_points(NEURON_RESOLUTION)
    # The input of each Dense layer, and then the logits.
    columns = [net.activations(grid_points, depth) for depth in [*dense_indices, len(net.layers)]]
    titles = ["inputs", *(f"hidden {number}" for number in range(1, len(dense_indices))), "logits"]
    pitch = min(44, PLOT_SIZE / max(column.shape[1] for column in columns))
    tile_size = int(pitch - 3)

    elements, positions = [], []
    xs = np.linspace(FIRST_COLUMN_X, LAST_COLUMN_X, len(columns))
    for x, title, activations in zip(xs, titles, columns, strict=True):
        count = activations.shape[1]
        ys = TOP + PLOT_SIZE / 2 + pitch * (np.arange(count) - (count - 1) / 2)
        positions.append((x, ys))
        elements.append(markup.render_text(x, 13, title))
        for y, values in zip(ys, activations.T, strict=True):
            scaled = np.nan_to_num(values / (np.abs(values).max() or 1))
            pixels = markup.blend_colours(scaled, POSITIVE_COLOUR, NEGATIVE_COLOUR, 255)
            elements.append(_render_square(pixels, x - tile_size / 2, y - tile_size / 2, tile_size, title))
    for (x, ys), offset, names in [(positions[0], -1, ["x₁", "x₂"]), (positions[-1], 1, ["0", "1"])]:
        for y, name in zip(ys, names, strict=True):
            elements.append(markup.render_text(x + offset * (tile_size / 2 + 11), y + 4, name))

    all_weights = [layer.weights.value for layer in net.layers if isinstance(layer, Dense)]
    for weights, ((left, source_ys), (right, target_ys)) in zip(
        all_weights, pairwise(positions), strict=True
    ):
        for (source, target), weight in np.ndenumerate(weights):
            colour = PALETTE[POSITIVE_COLOUR if weight > 0 else NEGATIVE_COLOUR]
            elements.append(
                f'<path d="M{left + tile_size / 2:.0f} {source_ys[source]:.0f}L{right - tile_size / 2:.0f} '
                f'{target_ys[target]:.0f}" stroke="{colour}" '
                f'stroke-width="{np.fmin(0.8 * abs(weight), 3):.2f}" opacity="0.6"/>'
            )

    size = PLOT_LEFT + PLOT_SIZE + 2, TOP + PLOT_SIZE + 2
    note = (
        "Each square is one neuron's output over the plane, and each line is a weight. "
        "Green is positive, purple is negative, and white is zero."
    )
    svg = markup.render_svg(
        [*elements, *_render_boundary(net, data)], size, "The network and its predictions"
    )
    return svg + markup.render_note(note)


def _render_boundary(net: Network, data: ArrayDataset) -> list[str]:
    logits = net.activations(_create_grid_points(BOUNDARY_RESOLUTION))
    margin = np.nan_to_num(np.tanh((logits[:, 0] - logits[:, 1]) / 2))  # P(class 0) - P(class 1)
    # The jump at zero keeps the boundary visible while the network is unsure.
    pixels = markup.blend_colours(np.where(margin >= 0, 0.14, -0.14) + 0.26 * margin, "blue", "orange", 255)
    title = "prediction: 0 is blue, 1 is orange"
    elements = [
        markup.render_text(PLOT_LEFT + PLOT_SIZE / 2, 13, title),
        _render_square(pixels, PLOT_LEFT, TOP, PLOT_SIZE, "decision boundary"),
    ]
    centres = (PLOT_LEFT, TOP) + (data.features * (1, -1) + LIMIT) * PLOT_SIZE / (2 * LIMIT)
    for (x, y), label in zip(centres, data.targets, strict=True):
        colour = get_colour(label)
        elements.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3.5" fill="{colour}" stroke="#fff"/>')
    return elements


def _create_grid_points(resolution: int) -> np.ndarray:
    """The centres of an image's pixels in the plane, row by row from the top: (resolution ** 2, 2)."""
    coordinates = ((np.arange(resolution) + 0.5) * 2 / resolution - 1) * LIMIT
    return np.stack(np.meshgrid(coordinates, -coordinates), axis=-1).reshape(-1, 2)


def _render_square(pixels: np.ndarray, left: float, top: float, size: int, description: str) -> str:
    pixels = pixels.reshape(math.isqrt(len(pixels)), -1, 3)
    box = f'x="{left:.0f}" y="{top:.0f}" width="{size}" height="{size}"'
    image = markup.render_image(pixels, description, size / len(pixels), show_caption=False)
    return f'<foreignObject {box} class="ml-smooth">{image}</foreignObject><rect {box} class="ml-frame"/>'
