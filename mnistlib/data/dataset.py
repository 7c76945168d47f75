"""Images with their labels, and the validation of the arrays that they are built from."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .splitting import sample_held_out_mask

MAX_CLASSES = 10_000
TOLERANCE = 1e-6  # relative, for rounding errors in floating-point pixels
CHUNK_PIXELS = 500_000  # converted at a time, to bound the temporary memory


def to_pixels(values: ArrayLike, max_value: float | None = None) -> np.ndarray:
    """Scale `values` from the range 0 to `max_value` to uint8.

    Without `max_value`, they must all lie between 0 and 1, or all be integers from 0 to 255.
    """
    array = np.asarray(values)
    if array.dtype.kind not in "buif" or array.ndim == 0:
        raise ValueError(f"images must be an array of numbers, got {type(values).__name__} of {array.dtype}")
    requires_integers = max_value is None
    max_value = infer_max_value(array) if max_value is None else max_value
    validate_max_value(max_value)
    if array.dtype == np.uint8 and max_value == 255:
        return array

    pixels = np.empty(array.shape, np.uint8)
    row_count = CHUNK_PIXELS // max(array[:1].size, 1) + 1
    for start in range(0, len(array), row_count):
        chunk = array[start : start + row_count].astype(np.float32)
        for row, *position in find_invalid_values(chunk, max_value, requires_integers and max_value == 255):
            index = [start + row, *position]
            raise ValueError(
                f"images{index} is {array[tuple(index)]}, but pixels must be integers from 0 to 255, "
                "all lie between 0 and 1, or lie between 0 and a given max_value"
            )
        pixels[start : start + row_count] = scale_to_bytes(chunk, max_value)
    return pixels


def scale_to_bytes(values: np.ndarray, max_value: float) -> np.ndarray:
    """Scale valid values from the range 0 to `max_value` to uint8."""
    scaled = np.multiply(values, 255 / max_value, dtype=np.float32)
    return np.rint(scaled, out=scaled).astype(np.uint8)


def infer_max_value(array: np.ndarray) -> int:
    """The scale of `array`: 1 if no value is larger, otherwise 255."""
    for values in (array[:1], array):  # the first image usually decides
        peak = np.fmax.reduce(values, axis=None, initial=0)  # fmax ignores NaN
        if peak > 1 + TOLERANCE:
            return 255
    if 0 < peak < 2 / 255:
        raise ValueError(f"the largest pixel is {peak:.3g}: divided by 255 twice? If not, set max_value")
    return 1 if peak else 255


def find_invalid_values(values: np.ndarray, maximum: float, requires_integers: bool) -> list[list[int]]:
    """A list with the index of the first value that is not from 0 to `maximum`; empty if all are."""
    valid_mask = (values >= 0) & (values <= (maximum if requires_integers else maximum * (1 + TOLERANCE)))
    if requires_integers and values.dtype.kind == "f":
        valid_mask &= values == np.rint(values)
    return [] if valid_mask.all() else [list(map(int, np.unravel_index(valid_mask.argmin(), values.shape)))]


def validate_max_value(max_value: float) -> None:
    """Raise unless `max_value` can be the value of a fully inked pixel."""
    if not (isinstance(max_value, int | float | np.number) and 0 < max_value < math.inf):
        raise ValueError(f"max_value must be a finite number > 0, got {max_value!r}")


def to_labels(values: ArrayLike, count: int) -> np.ndarray:
    """Convert `values` to one int64 class index for each of `count` images."""
    labels = np.asarray(values)
    if labels.shape not in [(count,), (count, 1)]:
        raise ValueError(f"{count} images need {count} labels, but the labels have shape {labels.shape}")
    if labels.dtype.kind not in "buif":
        raise ValueError(f"labels must be integers, got dtype {labels.dtype}")
    labels = labels.reshape(count)
    for (index,) in find_invalid_values(labels, MAX_CLASSES - 1, requires_integers=True):
        raise ValueError(f"labels[{index}] is {labels[index]}, not an integer from 0 to {MAX_CLASSES - 1}")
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

    weights: (n,) sample weights, which scale each example's loss.
    class_names: the names of the labels 0, 1, 2, ..., where they are not digits.
    max_value: the value of a fully inked pixel in `images`, such as 16. See `to_pixels` for the default.
    """

    def __init__(
        self,
        images: ArrayLike,
        labels: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        class_names: Sequence[str] | None = None,
        *,
        max_value: float | None = None,
    ) -> None:
        pixels = to_pixels(images, max_value)
        if pixels.ndim == 2:
            pixels = pixels.reshape(-1, *infer_square_shape(pixels.shape[1]))
        if pixels.ndim == 4 and 1 in (pixels.shape[1], pixels.shape[3]):  # a single channel
            pixels = pixels.squeeze(3 if pixels.shape[3] == 1 else 1)
        if pixels.ndim != 3 or 0 in pixels.shape[1:]:
            raise ValueError(f"images must have shape (n, height, width), got {pixels.shape}")
        self.images = pixels
        self.labels = None if labels is None else to_labels(labels, len(pixels))
        self.weights = None if weights is None else np.asarray(weights, np.float32)
        self.class_names = None if class_names is None else [str(name) for name in class_names]
        self.sources: list[str] | None = None  # each image's file, if `load_dataset` read image files
        if self.weights is not None:
            valid_mask = np.isfinite(self.weights) & (self.weights >= 0)
            if self.weights.shape != (len(pixels),) or not valid_mask.all():
                raise ValueError(f"weights must be {len(pixels)} finite numbers >= 0")

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: Any) -> "Dataset":
        """A subset: `data[:100]`, `data[[3, 5]]` or `data[data.labels == 7]`. It is not rescaled."""
        if isinstance(index, int | np.integer):
            index = [index]
        subset = copy.copy(self)
        subset.images, subset.sources = self.images[index], None
        if isinstance(index, tuple) or subset.images.ndim != 3:
            raise ValueError("a Dataset takes one index, over its examples; index .images to select pixels")
        subset.labels = None if self.labels is None else self.labels[index]
        subset.weights = None if self.weights is None else self.weights[index]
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
        return result

    def __repr__(self) -> str:
        count, height, width = self.images.shape
        classes = "no labels" if self.labels is None else f"{self.classes} classes"
        return f"Dataset({count:,} images of {height}x{width}, {classes})"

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
