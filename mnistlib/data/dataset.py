"""Images with their labels, and the validation of the arrays that they are built from."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .pixels import find_invalid_index, to_pixels
from .splitting import sample_held_out_mask

MAX_CLASSES = 10_000
MNIST_ORIGIN = "mnist"
DIGIT_ORIGINS = {MNIST_ORIGIN, "synthetic digits", "drawn digits"}  # their labels mean the same


def is_mnist_origin(origin: str) -> bool:
    """Whether `origin` is MNIST, alone or joined with other digits of a known origin."""
    return {MNIST_ORIGIN} <= set(origin.split("+")) <= DIGIT_ORIGINS


def to_labels(values: ArrayLike, count: int) -> np.ndarray:
    """Convert `values` to one int64 class index for each of `count` images."""
    labels = np.asarray(values)
    if labels.shape not in [(count,), (count, 1)]:
        raise ValueError(f"{count} images need {count} labels, but the labels have shape {labels.shape}")
    if labels.dtype.kind not in "buif":
        raise ValueError(f"labels must be integers, got dtype {labels.dtype}")
    labels = labels.reshape(count)
    if index := find_invalid_index(labels, MAX_CLASSES - 1, requires_integers=True):
        raise ValueError(f"labels{index} is {labels[index[0]]}, not an integer from 0 to {MAX_CLASSES - 1}")
    return labels.astype(np.int64)


def validate_label_range(labels: np.ndarray, classes: int | None) -> None:
    """Raise on a label >= `classes` or, without `classes`, on a single label far above all others."""
    row, largest = int(labels.argmax()), int(labels.max())
    problem = f"data row {row + 1}: the label {largest} is out of range"
    if classes is not None and largest >= classes:
        raise ValueError(f"{problem} for {classes} classes")
    if classes is None and len(labels) > 1 and largest > 2 * (second := np.partition(labels, -2)[-2]) + 10:
        raise ValueError(
            f"{problem}, as all others are <= {second}; if it is right, set classes={largest + 1}"
        )


def infer_square_shape(pixel_count: int) -> tuple[int, int]:
    """The (height, width) of the square image that a flat row of `pixel_count` pixels encodes."""
    side = math.isqrt(pixel_count)
    if side == 0 or side * side != pixel_count:
        raise ValueError(f"rows of {pixel_count} pixels do not make square images")
    return side, side


class Dataset:
    """`images` (n, height, width) as uint8, light ink on black, and their `labels` (n,).

    Colour images are (n, height, width, 3).
    weights: (n,) sample weights, which scale each example's loss.
    class_names: the names of the labels 0, 1, 2, ..., where they are not digits.
    max_value: the value of a fully inked pixel in `images`, such as 16. See `to_pixels` for the default.
    origin: where the examples came from, such as "mnist". Subsets keep it, a concatenation joins the
        names with "+", and assigning other images or labels resets it.
    """

    def __init__(
        self,
        images: ArrayLike,
        labels: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        class_names: Sequence[str] | None = None,
        *,
        max_value: float | None = None,
        origin: str = "unknown",
    ) -> None:
        pixels = to_pixels(images, max_value)
        if pixels.ndim == 2:
            pixels = pixels.reshape(-1, *infer_square_shape(pixels.shape[1]))
        if pixels.ndim == 4 and 1 in (pixels.shape[1], pixels.shape[3]):  # a single channel
            pixels = pixels.squeeze(3 if pixels.shape[3] == 1 else 1)
        if pixels.ndim < 3 or pixels.shape[3:] not in [(), (3,)] or 0 in pixels.shape[1:]:
            raise ValueError(
                f"images must have shape (n, height, width) or (n, height, width, 3), got {pixels.shape}"
            )
        self.images = pixels
        self.labels = None if labels is None else to_labels(labels, len(pixels))
        self.weights = None if weights is None else np.asarray(weights, np.float32)
        self.class_names = None if class_names is None else [str(name) for name in class_names]
        self.sources: list[str] | None = None  # each image's file, if `load_dataset` read image files
        self.max_value, self.origin = max_value, str(origin)
        self.is_shuffled = False  # True where the order is known to be random
        if self.weights is not None:
            valid_mask = np.isfinite(self.weights) & (self.weights >= 0)
            if self.weights.shape != (len(pixels),) or not valid_mask.all():
                raise ValueError(f"weights must be {len(pixels)} finite numbers >= 0")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("images", "labels"):
            vars(self).update(origin="unknown", is_shuffled=False)
        super().__setattr__(name, value)

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: Any) -> "Dataset":
        """A subset: `data[:100]`, `data[[3, 5]]` or `data[data.labels == 7]`. It is not rescaled."""
        if isinstance(index, int | np.integer):
            index = [index]
        subset = copy.copy(self)
        subset.images, subset.sources = self.images[index], None
        if isinstance(index, tuple) or subset.images.ndim != self.images.ndim:
            raise ValueError("a Dataset takes one index, over its examples; index .images to select pixels")
        subset.labels = None if self.labels is None else self.labels[index]
        subset.weights = None if self.weights is None else self.weights[index]
        keeps_order = isinstance(index, slice) or np.asarray(index).dtype == bool
        subset.origin, subset.is_shuffled = self.origin, self.is_shuffled and keeps_order
        return subset

    def __add__(self, other: "Dataset") -> "Dataset":
        """The concatenation of both data sets."""
        if self.images.shape[1:] != other.images.shape[1:]:
            raise ValueError(f"cannot join images of different sizes: {self} and {other}")
        if self.class_names != other.class_names:
            raise ValueError(f"cannot join the classes {self.class_names} and {other.class_names}")
        parts, result = (self, other), copy.copy(self)
        result.images, result.sources = np.concatenate([part.images for part in parts]), None
        result.labels = np.concatenate([part.require_labels() for part in parts])
        if self.weights is not None or other.weights is not None:
            weights = [np.ones(len(part)) if part.weights is None else part.weights for part in parts]
            result.weights = np.concatenate(weights, dtype=np.float32)
        result.origin = "+".join(sorted({name for part in parts if part for name in part.origin.split("+")}))
        return result

    def __repr__(self) -> str:
        classes = "no labels" if self.labels is None else f"{self.classes} classes"
        return f"Dataset({len(self):,} images of {'x'.join(map(str, self.images.shape[1:]))}, {classes})"

    @property
    def is_mnist(self) -> bool:
        """Whether the examples are MNIST's, perhaps with other digits of a known origin."""
        return is_mnist_origin(self.origin)

    @property
    def classes(self) -> int:
        """The number of outputs that a network needs for these labels."""
        return max(len(self.class_names or []), int(self.require_labels().max(initial=-1)) + 1)

    def require_labels(self) -> np.ndarray:
        """Return the labels, or raise a ValueError if there are none."""
        if self.labels is None:
            raise ValueError(
                "these images have no labels; set labels (--labels), or use them only to predict"
            )
        return self.labels

    def split(self, held_out: float, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """Hold out a random fraction (0.1) or number (5000) of examples: (remaining, held out)."""
        held_out_mask = sample_held_out_mask(len(self), held_out, seed)
        return self[~held_out_mask], self[held_out_mask]
