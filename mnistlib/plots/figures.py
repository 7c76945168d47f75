"""Figures of data and results: images, learning curves, confusion matrices and decision boundaries."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ..data.dataset import Dataset
from ..palette import PALETTE, get_colour
from ..training.history import History
from .line_chart import Curve, draw_line_chart
from .style import axes, create_figure

MAX_IMAGES = 200
MAX_WIDTH_INCHES = 9
BOUNDARY_RESOLUTION = 200
MARKERS = "os^Dv"
DIVERGING_COLORMAP = LinearSegmentedColormap.from_list("signs", [PALETTE["orange"], "0.94", PALETTE["blue"]])

Predict = Callable[[np.ndarray], ArrayLike]


def images(
    data: Dataset | ArrayLike | Sequence[np.ndarray],
    titles: Sequence[object] | np.ndarray | None = None,
    columns: int = 10,
    size: float = 0.85,
) -> None:
    """A grid of byte or float images, each `size` inches wide and scaled to its own largest magnitude.

    An image with negative values is drawn with positive in blue and negative in orange. A colour image,
    (height, width, 3), keeps its colours if it is uint8; with negative values, its zero is mid-grey.
    """
    if isinstance(data, Dataset):
        if titles is None and data.labels is not None:
            class_names = data.class_names
            titles = [class_names[label] if class_names else label for label in data.labels]
        data = data.images
    image_count = len(data)  # type: ignore[arg-type]
    if not 0 < image_count <= MAX_IMAGES:
        raise ValueError(
            f"a figure shows 1 to {MAX_IMAGES} images, got {image_count:,}; pass a slice, such as data[:20]"
        )
    if titles is not None and len(titles) < image_count:
        raise ValueError(f"got {len(titles)} titles for {image_count} images")
    arrays = [_to_image_array(image) for image in data]  # type: ignore[union-attr]
    columns = min(columns, image_count)
    row_count = math.ceil(image_count / columns)
    title_height = 0 if titles is None else 0.08 + 0.16 * max(str(title).count("\n") + 1 for title in titles)
    height = (size + title_height) * row_count
    figure, grid = plt.subplots(
        row_count, columns, figsize=(size * columns, height), facecolor="white", squeeze=False
    )
    figure.subplots_adjust(0, 0, 1, 1 - title_height / height, wspace=0.08, hspace=0.08 + title_height / size)
    for ax in grid.flat:
        ax.set_axis_off()
    for index, (ax, image) in enumerate(zip(grid.flat, arrays, strict=False)):
        if image.ndim == 2 and max(image.shape) < 10 and image.min() >= 0:
            image = np.pad(image, 1)  # otherwise white edge pixels merge with the background
        limit = np.abs(image).max() or 1
        colormap, minimum = (DIVERGING_COLORMAP, -limit) if image.min() < 0 else ("gray", 0)
        if image.ndim == 3 and image.dtype != np.uint8:  # imshow applies no limits to RGB
            image = (image - minimum) / (limit - minimum)
        ax.imshow(image, cmap=colormap, vmin=minimum, vmax=limit, interpolation="nearest")
        if titles is not None:
            ax.set_title(str(titles[index]), fontsize=9, pad=3, parse_math=False)


def _to_image_array(image: object) -> np.ndarray:
    array = np.asarray(image)
    if array.ndim != 2 and array.shape[2:] not in [(1,), (3,)]:
        raise ValueError(
            f"each image must have shape (height, width), with an optional axis of 1 or 3 channels, got "
            f"{array.shape}; pass a single image as [image], and reshape flat rows"
        )
    array = array if array.dtype == np.uint8 else array.astype(float)
    return array[:, :, 0] if array.shape[2:] == (1,) else array


def curves(history: History | Mapping[str, History]) -> None:
    """Loss and accuracy by epoch, for one run or several. Training is dashed, and validation is solid.

    Regression has no accuracy, so only its loss is drawn.
    """
    histories = {"": history} if isinstance(history, History) else history
    has_accuracy = any(epoch.accuracy is not None for run in histories.values() for epoch in run.epochs)
    metrics = ["loss", "accuracy"] if has_accuracy else ["loss"]
    figure, row = create_figure((MAX_WIDTH_INCHES if has_accuracy else 6, 3.1), len(metrics))
    split_styles: dict[str, Any] = {}
    for ax, metric in zip(row, metrics, strict=True):
        lines = []
        for index, run in enumerate(histories.values()):
            for split, prefix, line_style in [("training", "", "--"), ("validation", "validation_", "-")]:
                # None becomes NaN, which is not drawn: a joined history may be validated only in part.
                values = np.array([getattr(epoch, prefix + metric) for epoch in run.epochs], float)
                if not np.isnan(values).all():
                    lines.append(Curve(range(1, len(values) + 1), values, get_colour(index), line_style))
                    split_styles[split] = line_style
        draw_line_chart(ax, lines, "epoch", metric)
    entries = {
        str(name): Line2D([], [], color=get_colour(i), linewidth=6) for i, name in enumerate(histories)
    }
    colour = PALETTE["blue" if len(histories) == 1 else "grey"]
    legend = [(handle, name) for name, handle in entries.items() if name]
    legend += [(Line2D([], [], linestyle=style, color=colour), name) for name, style in split_styles.items()]
    if legend:
        figure.legend(*zip(*legend, strict=True), loc="outside right upper", fontsize=9, frameon=False)


def confusion(matrix: np.ndarray, class_names: Sequence[str] | None = None) -> None:
    """A confusion matrix. Only the errors are shaded, since the diagonal would dominate the colour scale."""
    class_count = len(matrix)
    side = min(max(5, 0.3 * class_count), MAX_WIDTH_INCHES - 0.8)
    ax = axes("predicted label", "true label", (side + 0.8, side - 0.5))
    errors = matrix - np.diag(matrix.diagonal())
    shading = ax.imshow(errors, cmap="Oranges", vmin=0, vmax=max(errors.max(), 1))
    ax.figure.colorbar(shading, label="errors", ticks=MaxNLocator(integer=True))
    if class_count <= 64:
        names = class_names or [str(label) for label in range(class_count)]
        rotation = 90 if max(map(len, names)) > 2 else 0
        ax.set_xticks(range(class_count), names, rotation=rotation, parse_math=False)
        ax.set_yticks(range(class_count), names, parse_math=False)
    if class_count <= 30:
        for row, column in np.argwhere(matrix):
            colour = "white" if errors[row, column] > 0.6 * errors.max() else "black"
            ax.text(column, row, matrix[row, column], ha="center", va="center", fontsize=8, color=colour)


def decision_boundary(
    predict: Predict | Mapping[str, Predict], features: ArrayLike, labels: ArrayLike
) -> None:
    """Labelled 2-D points over the regions that `predict` assigns to each class.

    predict: maps points (n, 2) to labels (n,). A dict of named functions is drawn side by side.
    """
    points, true_labels = np.asarray(features, float), np.asarray(labels)
    if points.shape[1:] != (2,) or true_labels.shape != points.shape[:1] or len(points) == 0:
        raise ValueError(
            f"features and labels must have shapes (n, 2) and (n,) with n >= 1, "
            f"got {points.shape} and {true_labels.shape}"
        )
    margin = 0.12 * np.ptp(points, axis=0) + (np.ptp(points, axis=0) == 0)
    xs, ys = np.linspace(points.min(axis=0) - margin, points.max(axis=0) + margin, BOUNDARY_RESOLUTION).T
    grid_points = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    functions = predict if isinstance(predict, Mapping) else {"": predict}
    panels = [
        (name, _predict_labels(function, grid_points), _predict_labels(function, points))
        for name, function in functions.items()
    ]
    side = min(3.3, (MAX_WIDTH_INCHES - 0.9) / len(panels))
    figure, row = create_figure((side * len(panels) + 0.9, side + 0.35), len(panels))
    for ax, (name, grid_labels, predictions) in zip(row, panels, strict=True):
        regions = grid_labels.reshape(len(ys), len(xs))
        for label in np.unique(regions):
            tint = tuple(0.78 + 0.22 * np.array(to_rgb(get_colour(label))))
            ax.contourf(xs, ys, regions == label, [0.5, 1.5], colors=[tint])
            if (regions != label).any():
                ax.contour(xs, ys, regions == label, [0.5], colors=PALETTE["grey"], linewidths=0.8)
        for label in np.unique(true_labels).astype(int):
            ax.scatter(
                *points[true_labels == label].T,
                s=80 if len(points) < 20 else 6 * side,
                color=get_colour(label),
                marker=MARKERS[label % len(MARKERS)],
                edgecolors="white",
                linewidths=0.4,
                label=f"class {label}",
                zorder=3,
            )
        title = f"{name}\naccuracy {np.mean(predictions == true_labels):.0%}"
        ax.set_title(title.strip(), fontsize=10, parse_math=False)
        ax.set(xlabel="x₁", box_aspect=1)
        ax.locator_params(nbins=4)
        ax.tick_params(labelsize=8, labelleft=ax is row[0])
    row[0].set_ylabel("x₂")
    handles, names = row[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside right center", fontsize=9, frameon=False, handletextpad=0)


def _predict_labels(predict: Predict, points: np.ndarray) -> np.ndarray:
    labels = np.asarray(predict(points))
    if labels.shape != (len(points),):
        raise ValueError(f"predict must map points of shape (n, 2) to labels (n,), got {labels.shape}")
    if (labels % 1 != 0).any():
        raise ValueError(f"predict must return integer labels, got {labels[labels % 1 != 0][0]:.4g}")
    return labels.astype(int)
