"""Ablation: set hidden neurons to zero, and measure the accuracy that is lost."""

import numpy as np

from ..data.dataset import Dataset
from ..model.network import Network
from ..nn.layers import Dense
from ..runtime.parallel import limit_blas_threads
from . import markup
from .base import Explorer, create_dropdown, create_row
from .clickable import ClickableHTML
from .explorers import get_output_names, validate_image_dataset

GROUP_SIZE = 8  # neurons switched off by one button press
TOP_IMAGE_COUNT = 20


class AblationExplorer(Explorer):
    """Switch the neurons of hidden Dense layers off, and see the accuracy change. `net` is not modified."""

    def __init__(self, net: Network, data: Dataset) -> None:
        self.labels = validate_image_dataset(net, data)
        # A hidden layer's activations are the input of the next Dense layer, if that is one row per image.
        depths = [depth for depth, layer in enumerate(net.layers) if isinstance(layer, Dense)][1:]
        depths = [depth for depth in depths if net.activations(data[:1], depth).ndim == 2]
        if not depths:
            raise ValueError("net has no hidden Dense layer, so it has no neurons to switch off")
        super().__init__()
        self.net, self.images = net.copy(), data.images
        self.class_names = get_output_names(net, data)
        self.activations = {depth: self.net.activations(data, depth) for depth in depths}
        self.keep_masks = {depth: np.ones(self.activations[depth].shape[1], bool) for depth in depths}
        self.baseline_predictions = self.predict()
        self._rng = np.random.default_rng(0)

        self.layer = create_dropdown(
            "Hidden layer", list(zip(range(1, len(depths) + 1), depths, strict=True))
        )
        class_options = [(self.class_names[label], int(label)) for label in np.unique(self.labels)]
        self.label = create_dropdown("Class", class_options)
        self.neurons = ClickableHTML(self.catch_errors(self.toggle_neuron))
        for control in (self.layer, self.label):
            self.observe_value(control, lambda _: self.update_neurons())
        buttons = [
            self.create_button(f"{GROUP_SIZE} most selective off", self.ablate_most_selective),
            self.create_button(f"{GROUP_SIZE} random off", self.ablate_random),
            self.create_button("All on", self.restore_neurons),
        ]
        self.update_neurons()
        self.set_children(
            create_row(self.layer, self.label, *buttons, gap=8),
            create_row(self.neurons, self.view, gap=20, align="flex-start"),
            self.status,
        )

    @limit_blas_threads()
    def predict(self) -> np.ndarray:
        """The predicted labels, with the output of every switched-off neuron set to zero."""
        first_depth = min(self.keep_masks)
        x = self.activations[first_depth]
        for depth, layer in enumerate(self.net.layers[first_depth:], first_depth):
            x = layer.forward(x * self.keep_masks[depth] if depth in self.keep_masks else x)
        return x.argmax(axis=1)

    def rank_neurons(self) -> np.ndarray:
        """The chosen layer's neurons by selectivity: mean activation on the class, minus that overall."""
        activations = self.activations[self.layer.value]
        selectivity = activations[self.labels == self.label.value].mean(axis=0) - activations.mean(axis=0)
        return np.argsort(-selectivity, kind="stable")

    def toggle_neuron(self, index: int) -> None:
        """Switch neuron `index` of the chosen layer off, or on again."""
        self.keep_masks[self.layer.value][index] ^= True
        self.update()

    def ablate_most_selective(self) -> None:
        """Switch off the GROUP_SIZE remaining neurons that are most selective for the chosen class."""
        self._ablate_first(self.rank_neurons())

    def ablate_random(self) -> None:
        """Switch off GROUP_SIZE of the remaining neurons at random."""
        self._ablate_first(self._rng.permutation(len(self.keep_masks[self.layer.value])))

    def restore_neurons(self) -> None:
        """Switch every neuron of every layer on."""
        for keep_mask in self.keep_masks.values():
            keep_mask[:] = True
        self.update()

    def update_neurons(self) -> None:
        """Draw a button for each neuron of the chosen layer."""
        buttons = []
        for index in self.rank_neurons():
            activations = self.activations[self.layer.value][:, index]
            top_indices = np.argsort(-activations, kind="stable")[:TOP_IMAGE_COUNT]
            pixels = (self.images[top_indices].mean(axis=0) * activations.any()).astype(np.uint8)
            image = markup.render_image(pixels, f"neuron {index}", 30 / max(pixels.shape), show_caption=False)
            buttons.append(f'<button data-index="{index}" title="neuron {index}">{image}</button>')
        note = markup.render_note(
            f"Click a neuron to switch it off or on. Each shows the mean of the {TOP_IMAGE_COUNT} images "
            "that activate it most, or black if none does. The most selective for class "
            f"{self.class_names[self.label.value]} come first."
        )
        grid = f'<div class="ml-neurons">{"".join(buttons)}</div>'
        self.neurons.value = f'<div style="max-width:516px">{grid}{note}</div>'
        self.update()

    def update(self) -> None:
        self.neurons.selected = np.flatnonzero(~self.keep_masks[self.layer.value]).tolist()
        super().update()

    def render(self) -> str:
        is_correct, was_correct = self.predict() == self.labels, self.baseline_predictions == self.labels
        groups = [("all", np.ones(len(self.labels), bool))]
        groups += [(self.class_names[label], self.labels == label) for label in np.unique(self.labels)]
        rows = []
        for index, (name, mask) in enumerate(groups):
            accuracy, baseline = is_correct[mask].mean(), was_correct[mask].mean()
            change = f"{100 * (accuracy - baseline):+.1f}" if accuracy != baseline else ""
            rows.append(markup.render_bar(name, accuracy, [f"{accuracy:.1%}", change], index == 0, baseline))
        counts = [
            markup.render_note(f"Hidden layer {number}: {np.sum(~mask)} of {len(mask)} neurons off")
            for number, mask in enumerate(self.keep_masks.values(), 1)
        ]
        table = f'<div class="ml-accuracies">{"".join(rows + counts)}</div>'
        return f"<b>Accuracy by class</b>, and its change in points{table}"

    def _ablate_first(self, indices: np.ndarray) -> None:
        keep_mask = self.keep_masks[self.layer.value]
        keep_mask[indices[keep_mask[indices]][:GROUP_SIZE]] = False
        self.update()
