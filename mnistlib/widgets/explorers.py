"""Widgets that inspect data sets and networks: controls, and a view rendered from their values."""

from html import escape

import ipywidgets as widgets
import numpy as np

from ..data.ascii_art import ascii_art
from ..data.augmentation import Augment
from ..data.class_names import get_class_names
from ..data.dataset import Dataset
from ..data.synthetic.glyphs import build_rotation_matrix, get_form_strokes
from ..model.network import Network
from ..nn.convolution import Conv2D
from ..nn.layers import Dense
from ..nn.losses import cross_entropy, one_hot
from ..palette import PALETTE, get_colour
from ..plots.line_chart import Curve
from ..preprocessing.rasterisation import from_strokes, rasterise_unnormalised
from ..runtime.parallel import limit_blas_threads
from ..training.metrics import confusion_matrix
from . import charts, markup
from .base import Explorer, create_checkbox, create_dropdown, create_row, create_slider
from .clickable import ClickableHTML


def validate_image_dataset(net: Network, data: Dataset) -> np.ndarray:
    """The labels of `data`, after checking that it holds images that `net` can classify."""
    if not isinstance(data, Dataset):
        raise ValueError(f"data must be a Dataset of images and labels, got {type(data).__name__}")
    return net.validate_labels(data)


def get_output_names(net: Network, data: Dataset) -> list[str]:
    """A name for each output of `net`: its own, else that in `data`, else the output's index."""
    return get_class_names(net.class_names or data.class_names, net.classes)[: net.classes]


class ImageBrowser(Explorer):
    """Step through a data set, with each image (or one colour channel) as pixel values and as ASCII art."""

    def __init__(self, data: Dataset) -> None:
        super().__init__()
        self.data = data
        labels = [] if data.labels is None else np.unique(data.labels).tolist()
        self.label = create_dropdown("Label", ["any", *labels])
        self.index = widgets.IntSlider(0, 0, len(data) - 1, description="Image")
        self.channel = create_dropdown("Channel", ["red", "green", "blue"])
        self.bind_controls(self.index, self.label, *([self.channel] if data.images.ndim == 4 else []))

    def render(self) -> str:
        data, label = self.data, self.label.value
        matches = np.arange(len(data)) if label == "any" else np.flatnonzero(data.labels == label)
        index = matches[min(np.searchsorted(matches, self.index.value), len(matches) - 1)]
        rgb = np.broadcast_to(np.atleast_3d(data.images[index]), (*data.images.shape[1:3], 3))
        image, pixels = rgb[:, :, self.channel.index], rgb.reshape(-1, 3)
        text_colours = np.select([pixels.mean(axis=1) > 127, pixels.any(axis=1)], ["#000", "#fff"], "#999")
        cells = "".join(
            f'<span style="background:#{pixel.tobytes().hex()};color:{colour}">{value}</span>'
            for pixel, value, colour in zip(pixels, image.flat, text_colours, strict=True)
        )
        columns = f"grid-template-columns:repeat({image.shape[1]},17px)"
        pixel_grid = f'<div class="ml-pixels" style="{columns}">{cells}</div>'
        title = f"Image {index}" + ("" if data.labels is None else f", label {data.labels[index]}")
        count = f"{len(matches):,} images" + ("" if label == "any" else " have this label")
        return markup.render_row(
            pixel_grid,
            f"<div><b>{title}</b>{markup.render_note(count)}<pre>{escape(ascii_art(image))}</pre></div>",
        )


class LayerFlow(Explorer):
    """One image's activations in each layer, and the kernels of a convolutional first layer."""

    def __init__(self, net: Network, data: Dataset) -> None:
        super().__init__()
        self.net, self.data = net, data
        self.index = widgets.IntSlider(0, 0, min(len(data), 500) - 1, description="Image")
        self.bind_controls(self.index)

    def render(self) -> str:
        image, first_layer = self.data.images[self.index.value], self.net.layers[0]
        inputs = [markup.render_image(image, "Input", 112 / max(image.shape))]
        if isinstance(first_layer, Conv2D):
            weights = first_layer.weights.value  # (height, width, in_channels, out_channels)
            kernels = weights.transpose(3, 2, 0, 1).reshape(-1, *weights.shape[:2])
            column_count = weights.shape[2] * markup.get_column_count(weights.shape[3])
            tiles = markup.tile_images(markup.apply_diverging_colormap(kernels), column_count)
            caption = "The first layer's kernels" + ", each as red, green and blue" * (image.ndim == 3)
            inputs.append(markup.render_image(tiles, caption, 224 / len(tiles[0])))
        legend = markup.render_note("Blue is positive, orange is negative, and black is zero.")
        activations = markup.render_row(*inputs) + markup.render_activations(self.net, image, 186) + legend
        prediction = markup.render_prediction(self.net, image, get_output_names(self.net, self.data))
        return markup.render_row(f'<div style="width:590px">{activations}</div>', prediction)


class WeightNudge(Explorer):
    """Perturb one weight, and compare the change in loss that its gradient predicts with the actual one."""

    def __init__(self, net: Network, batch: Dataset) -> None:
        super().__init__()
        self.net = net.copy(np.float64)
        self.x = self.net.to_inputs(batch.images)
        self.targets = one_hot(net.validate_labels(batch), net.classes)
        self.loss, gradient = cross_entropy(self.net.forward(self.x), self.targets)
        self.net.backward(gradient)
        options = []
        for number, layer in enumerate((layer for layer in self.net.layers if isinstance(layer, Dense)), 1):
            gradients = layer.weights.gradient
            for flat_index in (gradients.argmax(), gradients.argmin()):  # the most positive and most negative
                row, column = divmod(int(flat_index), layer.out_features)
                options.append((f"layer {number}, weights[{row}, {column}]", (layer.weights, (row, column))))
        self.weight = create_dropdown("Weight", options)
        self.delta = create_slider("Change", 1, -3, 3, step=0.01)
        self.bind_controls(self.weight, self.delta)

    def compute_loss_change(self, delta: float) -> float:
        """The change in loss when `delta` is added to the chosen weight."""
        weights, index = self.weight.value
        original = weights.value[index]
        weights.value[index] += delta
        loss, _ = cross_entropy(self.net.forward(self.x), self.targets)
        weights.value[index] = original
        return loss - self.loss

    @limit_blas_threads()
    def render(self) -> str:
        weights, index = self.weight.value
        gradient, delta, deltas = weights.gradient[index], self.delta.value, np.linspace(-3, 3, 31)
        actual = self.compute_loss_change(delta)
        curves = {
            f"actual change in loss: {actual:+.5f}": Curve(
                deltas, list(map(self.compute_loss_change, deltas))
            ),
            f"predicted: gradient {gradient:+.4f} times {delta:+.2f} = {gradient * delta:+.5f}": Curve(
                deltas, gradient * deltas
            ),
            "your change to the weight": Curve([delta], [actual]),
        }
        chart = charts.render_chart(list(curves.values()), "change in weight", "change in loss")
        legend = "".join(markup.render_legend_entry(name, get_colour(i)) for i, name in enumerate(curves))
        return markup.render_row(chart, f"<div>{legend}</div>")


class ConfusionExplorer(Explorer):
    """The confusion matrix as buttons: click a cell to see its images."""

    def __init__(self, net: Network, data: Dataset) -> None:
        super().__init__()
        self.labels = validate_image_dataset(net, data)
        self.data, self.predictions = data, net.activations(data).argmax(axis=1)
        self.class_names = get_output_names(net, data)
        matrix = confusion_matrix(self.labels, self.predictions, net.classes)
        errors = matrix - np.diag(matrix.diagonal())
        cells = [
            f'<span style="grid-area:{area}">{escape(name)}</span>'
            for index, name in enumerate(self.class_names)
            for area in (f"1/{index + 2}", f"{index + 2}/1")
        ]
        for row, column in np.argwhere(matrix):
            opacity = 0.35 if row == column else 0.1 + 0.8 * errors[row, column] / errors.max()
            colour = f"{PALETTE['blue' if row == column else 'orange']}{round(255 * opacity):02x}"
            title = escape(f"{self.class_names[row]} classified as {self.class_names[column]}")
            cells.append(
                f'<button data-index="{row * net.classes + column}" title="{title}" '
                f'style="grid-area:{row + 2}/{column + 2};background:{colour}">{matrix[row, column]}</button>'
            )
        self.grid = ClickableHTML(
            self.catch_errors(lambda index: self.select_cell(*divmod(index, net.classes)))
        )
        note = markup.render_note("Rows are true labels, and columns are predicted labels. Click a cell.")
        self.grid.value = f'{note}<div class="ml-matrix">{"".join(cells)}</div>'
        self.select_cell(*divmod(int(errors.argmax()), net.classes))
        self.set_children(create_row(self.grid, self.view, gap=16, align="flex-start"), self.status)

    def select_cell(self, true_label: int, predicted_label: int) -> None:
        """Show the images of class `true_label` that were classified as `predicted_label`."""
        self.grid.selected = [true_label * len(self.class_names) + predicted_label]
        self.update()

    def render(self) -> str:
        true_label, predicted_label = divmod(self.grid.selected[0], len(self.class_names))
        images = self.data.images[(self.labels == true_label) & (self.predictions == predicted_label)]
        true_name, predicted_name = self.class_names[true_label], self.class_names[predicted_label]
        title = f"{true_name} classified as {predicted_name}: {len(images)} image{'s' * (len(images) != 1)}"
        if len(images) == 0:
            return markup.render_note(title)
        tiled_image = markup.tile_images(images[:30], 6)
        return markup.render_image(
            tiled_image, title + (" (the first 30)" if len(images) > 30 else ""), 346 / tiled_image.shape[1]
        )


class AugmentPreview(Explorer):
    """Preview each parameter of data augmentation."""

    def __init__(self, data: Dataset) -> None:
        super().__init__()
        self.images = data.images[:5]
        limits = {"rotation": 90, "scale": 0.5, "shear": 1, "shift": 8, "elastic": 3, "stroke_width": 1}
        self.sliders = {
            name: create_slider(
                name.removeprefix("stroke_"),
                getattr(Augment(), name),
                0,
                limit,
                step=1 if name == "rotation" else 0.05,
            )
            for name, limit in limits.items()
        }
        self.bind_controls(*self.sliders.values())

    def render(self) -> str:
        augment = Augment(**{name: control.value for name, control in self.sliders.items()})
        augmented = augment(self.images.repeat(12, axis=0), np.random.default_rng(0))
        zoom = 50 / max(self.images.shape[1:3])
        return markup.render_row(
            markup.render_image(markup.tile_images(self.images, 1), "Originals", zoom),
            markup.render_image(
                markup.tile_images(augmented, 12), "Twelve random augmentations of each", zoom
            ),
        )


class DistortDigit(Explorer):
    """Shift, scale and rotate a drawn digit, with and without normalisation."""

    def __init__(self, net: Network) -> None:
        super().__init__()
        self.net = net
        forms = [(3, "plain"), (2, "plain"), (4, "open"), (7, "crossed"), (1, "long flag"), (9, "hooked")]
        self.form = create_dropdown("Digit", [(f"{digit}, {name}", (digit, name)) for digit, name in forms])
        self.shift_x = create_slider("Right", 0, -8, 8, step=0.5)
        self.shift_y = create_slider("Down", 0, -8, 8, step=0.5)
        self.scale = create_slider("Size", 1, 0.3, 1.4, step=0.05)
        self.rotation = create_slider("Rotation", 0, -90, 90, step=5)
        self.normalise = create_checkbox("Centre and scale", False)
        self.bind_controls(self.shift_x, self.shift_y, self.scale, self.rotation, self.form, self.normalise)

    def render(self) -> str:
        strokes = get_form_strokes(*self.form.value)
        centroid = np.concatenate(strokes).mean(axis=0)
        rotation = build_rotation_matrix(np.radians(self.rotation.value))
        position = np.array([14.5 + self.shift_x.value, 14.5 + self.shift_y.value])
        strokes = [(stroke - centroid) @ rotation * 0.176 * self.scale.value + position for stroke in strokes]
        raw_image = rasterise_unnormalised(strokes, 28)
        input_image = from_strokes(strokes) if self.normalise.value else raw_image
        figures = (
            markup.render_image(raw_image, "As drawn", 7),
            markup.render_image(input_image, "The network's input", 7),
        )
        return markup.render_row(*figures, markup.render_prediction(self.net, input_image))
