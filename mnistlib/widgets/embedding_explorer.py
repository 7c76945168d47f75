"""A scatter plot of how one layer of a network represents a data set."""

import ipywidgets as widgets
import numpy as np

from ..data.dataset import Dataset
from ..model.network import Network
from ..nn.activations import Activation
from ..palette import get_colour
from . import markup
from .base import Explorer, create_dropdown, create_row
from .clickable import ClickableHTML
from .embedding import compute_pca, compute_tsne
from .explorers import get_output_names, validate_image_dataset

MAX_POINT_COUNT = 800
METHODS = {"t-SNE": compute_tsne, "PCA": compute_pca}
PLOT_SIZE = (540, 420)


class EmbeddingExplorer(Explorer):
    """A layer's activations in two dimensions, coloured by label. Click a point to see its image.

    A larger data set is represented by a random sample of MAX_POINT_COUNT images.
    """

    def __init__(self, net: Network, data: Dataset) -> None:
        labels = validate_image_dataset(net, data)
        if len(data) < 3:
            raise ValueError(f"an embedding needs at least 3 images, got {len(data)}")
        super().__init__()
        self.indices = np.sort(np.random.default_rng(0).permutation(len(data))[:MAX_POINT_COUNT])
        self.net, self.data, self.labels = net.copy(), data[self.indices], labels[self.indices]
        self.class_names = get_output_names(net, data)
        self.predictions = self.net.activations(self.data).argmax(axis=1)
        self._embeddings: dict[tuple[int, str], np.ndarray] = {}

        depths = [depth for depth, layer in enumerate(net.layers[:-1], 1) if isinstance(layer, Activation)]
        hidden_options = [(f"hidden layer {number}", depth) for number, depth in enumerate(depths, 1)]
        options = [("input pixels", 0), *hidden_options, ("logits", len(net.layers))]
        self.layer = create_dropdown("Layer", options, value=options[-2][1])
        self.method = create_dropdown("Method", list(METHODS))
        self.point = widgets.IntSlider(0, 0, len(self.data) - 1, description="Point", readout=False)
        self.plot = ClickableHTML(self.catch_errors(lambda index: setattr(self.point, "value", index)))
        for control in (self.layer, self.method):
            self.observe_value(control, lambda _: self.update_plot())
        self.observe_value(self.point, lambda _: self.update())
        self.update_plot()
        self.update()
        self.set_children(
            create_row(self.layer, self.method, self.point, self.status, gap=10),
            create_row(self.plot, self.view, gap=16, align="flex-start"),
        )

    def update_plot(self) -> None:
        """Draw the embedding of the chosen layer, computing it if it is not cached."""
        depth, method = key = self.layer.value, self.method.value
        if key not in self._embeddings:
            self.show_status(f"Computing {method}…")
            activations = self.net.activations(self.data, depth)
            self._embeddings[key] = METHODS[method](activations.reshape(len(activations), -1))
            self.status.value = ""
        self.plot.value = self._render_plot(self._embeddings[key])

    def update(self) -> None:
        self.plot.selected = [self.point.value]
        super().update()

    def render(self) -> str:
        index = self.point.value
        image = self.data.images[index]
        caption = f"Image {self.indices[index]}, label {self.class_names[self.labels[index]]}"
        figure = markup.render_image(image, caption, 140 / max(image.shape))
        return figure + markup.render_prediction(self.net, image, self.class_names)

    def _render_plot(self, embedding: np.ndarray) -> str:
        size, spans = np.array(PLOT_SIZE), np.ptp(embedding, axis=0)
        centres = 16 + (embedding - embedding.min(axis=0)) / np.where(spans, spans, 1) * (size - 32)
        elements = ['<rect width="100%" height="100%" class="ml-frame"/>']
        is_misclassified = self.predictions != self.labels
        for index in np.argsort(is_misclassified, kind="stable"):  # errors are drawn on top
            style = "ml-misclassified" if is_misclassified[index] else ""
            elements.append(
                f'<circle data-index="{index}" cx="{centres[index, 0]:.1f}" cy="{centres[index, 1]:.1f}" '
                f'r="3.5" fill="{get_colour(self.labels[index])}" class="{style}"/>'
            )
        legend = []
        for label in np.unique(self.labels):
            x, y = np.median(centres[self.labels == label], axis=0)
            elements.append(markup.render_text(x, y + 7, self.class_names[label]))
            legend.append(markup.render_legend_entry(self.class_names[label], get_colour(label)))
        note = "Each point is an image, and outlined points are misclassified. Click one."
        svg = markup.render_svg(elements, PLOT_SIZE, "A 2-D embedding of the images")
        footer = markup.render_row(*legend) + markup.render_note(note)
        return f'<div class="ml-embedding" style="max-width:{PLOT_SIZE[0]}px">{svg}{footer}</div>'
