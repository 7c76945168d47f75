"""`Network`: what users hold. It adds prediction and saving to the trainable `BaseNetwork`."""

import math

import numpy as np

from ..data.array_dataset import ArrayDataset
from ..data.dataset import Dataset
from ..nn.losses import softmax
from ..runtime.chunked_forward import run_forward_in_chunks
from ..runtime.files import PathLike
from ..runtime.folding import MIN_FOLDED_COUNT, fold_batch_norm
from .base import BaseNetwork, Inputs
from .file_format import write_network_file
from .input_check import validate_images

ORIENTATION_SAMPLE_SIZE = 200


class Network(BaseNetwork):
    """Layers for examples of `input_shape`: (features,) for vectors, or (height, width, channels).

    The layers are copied. New ones are initialised from `seed`, and trained ones keep their weights.
    """

    def predict_proba(self, images: Inputs, *, check_input: bool = True) -> np.ndarray:
        """The softmax of the logits: each example's probability for each class, (n, classes)."""
        if self.is_classifier is False:
            raise ValueError(
                "this network was trained on values, not classes; use net.activations(features), or set "
                "net.is_classifier = True if its outputs are logits"
            )
        return softmax(self._compute_logits(images, check_input))

    def predict(self, images: Inputs, *, check_input: bool = True) -> np.ndarray:
        """Each example's most probable class, (n,). For `check_input`, see `validate_input`."""
        return self._compute_logits(images, check_input).argmax(axis=1)

    def accuracy(self, data: Dataset | ArrayDataset, *, check_input: bool = True) -> float:
        """The fraction of `data` that is classified correctly."""
        labels = self.validate_labels(data)
        accuracy = float(np.mean(self.predict(data, check_input=check_input) == labels))
        if check_input:
            self.validate_orientation(data, accuracy)
        return accuracy

    def save(self, path: PathLike) -> None:
        """Write the layers and weights to one file, which `load_network` reads."""
        write_network_file(self, path)

    def validate_input(self, batch: np.ndarray) -> None:
        """Raise if a batch from `to_batch` is outside the range of the training images, as in polarity."""
        if self.input_profile and batch.dtype == np.uint8:
            validate_images(self.input_profile, batch, self.image_shape or self.input_shape)

    def validate_orientation(self, data: Dataset | ArrayDataset, accuracy: float) -> None:
        """Raise if `accuracy` on `data` is low only because its images are transposed."""
        if not isinstance(data, Dataset) or data.images.shape[1] != data.images.shape[2]:
            return
        if accuracy >= 0.5 or len(data) < 10:  # a few images may all be misread by chance
            return
        sample = data[:: math.ceil(len(data) / ORIENTATION_SAMPLE_SIZE)]
        predictions = self.activations(sample.images.swapaxes(1, 2)).argmax(axis=1)
        if (transposed_accuracy := np.mean(predictions == self.validate_labels(sample))) >= accuracy + 0.5:
            raise ValueError(
                f"the accuracy is {accuracy:.0%}, but {transposed_accuracy:.0%} with rows and columns "
                "swapped; load the images with transpose=True (--transpose). "
                "For a deliberate experiment, pass check_input=False (--no-check-input)"
            )

    def _compute_logits(self, images: Inputs, check_input: bool) -> np.ndarray:
        if self.takes_features and self.classes == 1:
            raise ValueError(
                "this network has one output, so it has no classes; use net.activations(features)"
            )
        batch = self.to_batch(images)
        if check_input:
            self.validate_input(batch)
        return self._run_layers(batch)

    def _run_layers(self, batch: np.ndarray, depth: int | None = None) -> np.ndarray:
        layers = self.layers[:depth]
        layers = fold_batch_norm(layers) if len(batch) >= MIN_FOLDED_COUNT else layers
        return run_forward_in_chunks(layers, batch, self.to_inputs)
