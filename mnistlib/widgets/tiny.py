"""Widgets for digits of 3 by 5 pixels."""

import ipywidgets as widgets
import numpy as np

from ..data.class_names import get_class_names
from ..data.dataset import Dataset
from ..model.network import Network
from . import markup
from .base import Explorer, create_row, create_slider


class NeuronSliders(Explorer):
    """Set one neuron's 15 weights and its bias manually, and see which glyphs activate it (z > 0)."""

    def __init__(self, glyphs: Dataset, weights: np.ndarray | None = None, bias: float = 0) -> None:
        if glyphs.images.shape[1:] != (5, 3):
            raise ValueError(
                f"glyphs must be greyscale images of shape (5, 3), got {glyphs.images.shape[1:]}"
            )
        super().__init__()
        self.glyphs = glyphs
        initial_weights = np.zeros(15) if weights is None else np.ravel(weights)
        self.weights = [create_slider("", weight, -1, 1, step=0.1, width=170) for weight in initial_weights]
        self.bias = create_slider("Bias", bias, -10, 10, step=0.1)
        grid = widgets.GridBox(self.weights, layout={"grid_template_columns": "repeat(3, 180px)"})
        self.bind_controls(*self.weights, self.bias, above=widgets.VBox([grid, self.bias]))

    def render(self) -> str:
        weights = np.reshape([control.value for control in self.weights], (5, 3))
        fragments = [markup.render_image(markup.apply_diverging_colormap(weights, 1), "Weights", 14)]
        for image in self.glyphs.images:
            z = round(float((weights * image / 255).sum() + self.bias.value), 1) + 0.0
            state = "<b>active</b>" if z > 0 else markup.render_note("inactive")
            glyph = markup.render_image(np.pad(image, 1), "A glyph", 10, show_caption=False)
            fragments.append(f'<div style="width:58px">{glyph}z = {z}<br>{state}</div>')
        return markup.render_row(*fragments)


class ClickGrid(Explorer):
    """Toggle the pixels of a 3x5 grid, and see the prediction of `net`."""

    def __init__(self, net: Network, start: np.ndarray | None = None) -> None:
        super().__init__()
        self.net = net
        pixel_mask = net.to_image_batch(np.zeros((5, 3)) if start is None else start).ravel() > 127
        self.cells = [
            widgets.ToggleButton(
                bool(is_on), tooltip=f"Row {index // 3 + 1}, column {index % 3 + 1}"
            ).add_class("ml-cell")
            for index, is_on in enumerate(pixel_mask)
        ]
        for cell in self.cells:
            self.observe_value(cell, lambda _: self.update())
        grid = widgets.GridBox(
            self.cells, layout={"grid_template_columns": "repeat(3, 48px)", "grid_auto_rows": "48px"}
        )
        editor = widgets.VBox([grid.add_class("ml-grid"), self.create_button("Clear", self.clear)])
        self.update()
        self.set_children(create_row(editor, self.view, gap=24, align="flex-start"), self.status)

    def clear(self) -> None:
        """Turn every pixel off."""
        for cell in self.cells:
            cell.value = False

    def render(self) -> str:
        image = np.reshape([cell.value for cell in self.cells], (5, 3))
        if image.any():
            return markup.render_prediction(self.net, image)
        names = get_class_names(self.net.class_names, self.net.classes)
        return markup.render_probabilities(None, names, "Click some pixels")
