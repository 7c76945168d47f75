"""`Network`: a Sequential that knows its input shape and classes, and so can take data sets and predict."""

import copy
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..data.array_dataset import ArrayDataset, to_features
from ..data.class_names import match_labels
from ..data.dataset import Dataset, to_labels, to_pixels
from ..nn.base import Layer
from ..nn.losses import softmax
from ..nn.sequential import Sequential
from ..runtime.chunked_forward import run_forward_in_chunks
from ..runtime.files import PathLike
from ..runtime.parallel import limit_blas_threads
from .file_format import count_weights, write_network_file
from .input_profile import Profile, validate_images

MAX_INPUTS = 1_000_000
MAX_WEIGHTS = 100_000_000

Inputs = ArrayLike | Dataset | ArrayDataset


class Network(Sequential):
    """Layers for examples of `input_shape`: (features,) for vectors, or (height, width, 1) for images.

    The layers are copied. New ones are initialised from `seed`, and trained ones keep their weights.
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        input_shape: Sequence[int],
        seed: int = 0,
        dtype: DTypeLike = np.float32,
    ) -> None:
        self.input_shape = tuple(int(size) for size in input_shape)
        if not 0 < math.prod(self.input_shape) <= MAX_INPUTS:
            raise ValueError(
                f"a network takes 1 to {MAX_INPUTS:,} inputs, got input_shape={self.input_shape}"
            )
        for index, layer in enumerate(layers):
            if not isinstance(layer, Layer):
                raise ValueError(f"layers[{index}] must be a Layer instance, such as ReLU(), got {layer!r}")
        if count_weights(layers) > MAX_WEIGHTS:
            raise ValueError(f"a network has at most {MAX_WEIGHTS:,} weights, got {count_weights(layers):,}")
        super().__init__(layers, seed, dtype)
        if self.parameters.size == 0:
            raise ValueError("a network needs at least one layer with a Parameter")
        self.classes = self._count_outputs()

        # Training records these.
        self.class_names: list[str] | None = None
        self.takes_features = False  # trained on an ArrayDataset, so arrays are not pixels
        self.training_fingerprint: list[int] | None = None  # see data/provenance.py
        self.input_profile: Profile | None = None  # see input_profile.py

    def activations(self, images: Inputs, depth: int | None = None) -> np.ndarray:
        """The output of the first `depth` layers; by default, of all of them (for a classifier, logits)."""
        return run_forward_in_chunks(self.layers[:depth], self.to_batch(images), self.to_inputs)

    def predict_proba(self, images: Inputs, *, check_input: bool = True) -> np.ndarray:
        """The softmax of the logits: each example's probability for each class, (n, classes)."""
        return softmax(self._compute_logits(images, check_input))

    def predict(self, images: Inputs, *, check_input: bool = True) -> np.ndarray:
        """Each example's most probable class, (n,). For `check_input`, see `validate_input`."""
        return self._compute_logits(images, check_input).argmax(axis=1)

    def accuracy(self, data: Dataset | ArrayDataset, *, check_input: bool = True) -> float:
        """The fraction of `data` that is classified correctly."""
        labels = self.validate_labels(data)
        return float(np.mean(self.predict(data, check_input=check_input) == labels))

    def save(self, path: PathLike) -> None:
        """Write the layers and weights to one file, which `load_network` reads."""
        write_network_file(self, path)

    def to_inputs(self, batch: np.ndarray) -> np.ndarray:
        """A batch as the first layer takes it. Pixels (uint8) are scaled to [0, 1]; floats are not."""
        x = batch.reshape(-1, *self.input_shape).astype(self.parameters.dtype, copy=False)
        if batch.dtype == np.uint8:
            x *= 1 / 255
        return x

    def to_batch(self, inputs: Inputs) -> np.ndarray:
        """A data set, an array of examples or one example, as a batch of pixels or of features."""
        if isinstance(inputs, ArrayDataset):
            return self._validate_shape(inputs.features)
        if not self.takes_features:
            return self.to_image_batch(inputs)
        if isinstance(inputs, Dataset) or getattr(inputs, "dtype", None) == np.uint8:
            raise ValueError(
                "this network was trained on an ArrayDataset, so it does not scale uint8 pixels; "
                "pass floats in the units of its training features"
            )
        return self._validate_shape(to_features(inputs))

    def to_image_batch(self, images: ArrayLike | Dataset) -> np.ndarray:
        """Images, flat rows or one image, as a uint8 batch that fits `input_shape`."""
        return self._validate_shape(images.images if isinstance(images, Dataset) else to_pixels(images))

    def validate_labels(self, data: Dataset | ArrayDataset) -> np.ndarray:
        """The labels of `data` as indices of this network's outputs. Classes are matched by name."""
        if not isinstance(data, Dataset | ArrayDataset):
            raise ValueError(f"expected a Dataset(images, labels), got {type(data).__name__}")
        if len(data) == 0:
            raise ValueError("the data set holds no examples")
        self.to_batch(data)
        if isinstance(data, ArrayDataset):
            labels = to_labels(data.targets, len(data))
        else:
            labels = data.require_labels()
            if self.class_names or self.input_profile is not None:  # an untrained network takes any classes
                labels = match_labels(labels, data.class_names, self.class_names, self.classes)
        if labels.max() >= self.classes:
            raise ValueError(
                f"labels[{labels.argmax()}] is {labels.max()}, but this network's "
                f"{self.classes} outputs are for labels 0 to {self.classes - 1}"
            )
        return labels

    def validate_input(self, batch: np.ndarray) -> None:
        """Raise if a batch from `to_batch` plainly differs from the training images, as in polarity."""
        if self.input_profile and batch.dtype == np.uint8:
            validate_images(self.input_profile, batch, self.input_shape)

    def _compute_logits(self, images: Inputs, check_input: bool) -> np.ndarray:
        if self.takes_features and self.classes == 1:
            raise ValueError(
                "this network has one output, so it has no classes; use net.activations(features)"
            )
        batch = self.to_batch(images)
        if check_input:
            self.validate_input(batch)
        return run_forward_in_chunks(self.layers, batch, self.to_inputs)

    def _validate_shape(self, array: np.ndarray) -> np.ndarray:
        expected_shape = [size for size in self.input_shape if size != 1]
        for batch in (array, array[None]):
            dimensions = [size for size in batch.shape[1:] if size != 1]
            can_be_flattened = len(dimensions) <= 1 or (len(dimensions) == 2 and len(self.input_shape) == 1)
            if math.prod(dimensions) == math.prod(expected_shape) and (
                can_be_flattened or dimensions == expected_shape
            ):
                return batch
        raise ValueError(
            f"this network takes examples of {'x'.join(map(str, expected_shape or [1]))} "
            f"{'pixels' if array.dtype == np.uint8 else 'features'}, got an array of shape {array.shape}"
        )

    @limit_blas_threads()
    def _count_outputs(self) -> int:
        """Send one example through, which also checks that the layers' shapes fit together."""
        x = np.zeros((1, *self.input_shape), self.parameters.dtype)
        for index, layer in enumerate(self.layers):
            try:
                x = copy.copy(layer).forward(x, False)
            except (ValueError, IndexError) as error:
                raise ValueError(
                    f"layer {index}, {layer}, cannot take inputs of shape {x.shape[1:]}"
                ) from error
        if x.ndim != 2:
            raise ValueError(f"the output must have shape (batch, outputs), got {x.shape}; add Flatten()")
        return x.shape[1]
