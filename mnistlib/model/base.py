"""The part of `Network` that training uses: layers, their parameters, and the inputs that they take."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..data.array_dataset import ArrayDataset, to_features
from ..data.class_names import has_digit_names, match_labels
from ..data.dataset import Dataset, is_mnist_origin, to_labels
from ..data.origins import identify_data
from ..data.pixels import to_pixels
from ..nn.base import Layer, Parameter
from ..nn.batchnorm import BatchNorm
from ..nn.layers import WeightedLayer
from ..nn.sequential import Sequential
from ..nn.state import copy_layer, initialise_layers, seed_layers
from ..runtime.chunked_forward import run_forward_in_chunks, run_inference
from ..runtime.memory import pack_parameters
from ..runtime.parallel import limit_blas_threads
from .input_check import Profile, extend_profile

MAX_INPUTS = 1_000_000
MAX_WEIGHTS = 100_000_000

Inputs = ArrayLike | Dataset | ArrayDataset


def count_weights(body: Layer) -> int:
    """How many weights the configurations of the layers in `body` require, without allocating them."""
    shapes = [layer.weight_shape for layer in body.find_members(WeightedLayer).values()]
    return sum(map(math.prod, shapes)) + sum(
        layer.channels for layer in body.find_members(BatchNorm).values()
    )


class BaseNetwork:
    """See `Network`. `parameters` is one flat array of every learned value, which the Parameters view."""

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
        body = Sequential(layers)
        if count_weights(body) > MAX_WEIGHTS:
            raise ValueError(f"a network has at most {MAX_WEIGHTS:,} weights, got {count_weights(body):,}")
        initialise_layers(body, np.random.default_rng(seed))
        if path := next(iter(body.find_members(BaseNetwork)), None):
            raise ValueError(f"layer {path} is a Network, which is no layer; use Sequential(net.layers)")
        if not body.get_parameters():
            raise ValueError("a network needs at least one layer with a Parameter")
        self._set_body(copy_layer(body, dtype))
        self.classes = self._count_outputs()

        # Training records these.
        self.class_names: list[str] | None = None
        self.origins: list[str] = []  # of each data set that it was trained on; see data/origins.py
        self.image_shape: tuple[int, ...] | None = None  # which a flat `input_shape` does not show
        self.input_profile: Profile | None = None  # see input_check.py
        self.takes_features = False  # trained on an ArrayDataset, so arrays are not pixels
        self.is_classifier: bool | None = None  # False if its outputs are values, and not logits

    # The layers and their parameters

    @property
    def layers(self) -> list[Layer]:
        """The network's own layers, in order."""
        return self.body.layers

    def forward(self, x: np.ndarray, training: bool = False) -> np.ndarray:
        """The forward pass: the last layer's output (for a classifier, the logits)."""
        return self.body.forward(x, training)

    def backward(self, gradient: np.ndarray, needs_input_gradient: bool = True) -> Any:
        """Given the gradient at the output, set the gradient of every Parameter and return the input's."""
        return self.body.backward(gradient, needs_input_gradient)

    def get_parameters(self) -> list[Parameter]:
        """The Parameters of every layer, in order: what an optimizer updates."""
        return list(self._parameter_list)

    @property
    def gradients(self) -> np.ndarray:
        """A read-only copy of every gradient, flat and in the order of `parameters`."""
        gradients = np.concatenate([parameter.gradient.ravel() for parameter in self.get_parameters()])
        gradients.flags.writeable = False
        return gradients

    def get_state_dict(self) -> dict[str, np.ndarray]:
        """Every parameter and buffer (not copies), under paths such as "0.weights"."""
        state = {path: parameter.value for path, parameter in self.body.get_parameters().items()}
        for path, layer in self.body.find_members(Layer).items():
            state |= {f"{path}.{name}": array for name, array in layer.get_buffers().items()}
        return state

    def copy(self, dtype: DTypeLike | None = None) -> Self:
        """An independent copy with the same weights, converted to `dtype` if given."""
        clone = self.replace_body(self.body)
        clone._set_body(copy_layer(self.body, dtype or self.parameters.dtype))
        seed_layers(clone.body, np.random.default_rng(0))
        return clone

    def replace_body(self, body: Sequential) -> Self:
        """A view of this network that computes with `body`, which must hold the same Parameters."""
        view = object.__new__(type(self))
        vars(view).update(vars(self), body=body, origins=list(self.origins))
        return view

    def activations(self, images: Inputs, depth: int | None = None) -> np.ndarray:
        """The output of the first `depth` layers; by default, of all of them (for a classifier, logits)."""
        return self._run_layers(self.to_batch(images), depth)

    # What it was trained on

    @property
    def is_trained_on_mnist(self) -> bool:
        """Whether it has been trained on MNIST, and has an output for each of the ten digits."""
        is_for_digits = has_digit_names(self.class_names, self.classes) and not self.takes_features
        return is_for_digits and any(map(is_mnist_origin, self.origins))

    def record_images(self, data: Dataset, augmented: np.ndarray | None = None) -> None:
        """Record that it learns the images of `data`, and others like the sample `augmented`."""
        self.origins = list(dict.fromkeys([*self.origins, identify_data(data)]))
        self.image_shape = self.image_shape or data.images.shape[1:]
        self.input_profile = extend_profile(self.input_profile, data.images, augmented)

    # Converting and validating inputs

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
        if isinstance(images, Dataset):
            return self._validate_shape(images.images, may_be_single=False)
        return self._validate_shape(to_pixels(images))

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

    def _run_layers(self, batch: np.ndarray, depth: int | None = None) -> np.ndarray:
        return run_forward_in_chunks(self.layers[:depth], batch, self.to_inputs)

    def _validate_shape(self, array: np.ndarray, may_be_single: bool = True) -> np.ndarray:
        """`array` as a batch. Examples may be flat, and axes of size 1 are ignored."""
        shape = self.image_shape if self.image_shape and array.dtype == np.uint8 else self.input_shape
        expected_sizes = [size for size in shape if size != 1]
        for batch in (array, array[None]) if may_be_single else (array,):
            sizes = [size for size in batch.shape[1:] if size != 1]
            is_image = len(sizes) == 2 or sizes[2:] == [3]
            can_be_flattened = len(sizes) <= 1 or (is_image and len(shape) == 1)
            if math.prod(sizes) == math.prod(shape) and (can_be_flattened or sizes == expected_sizes):
                return batch
        raise ValueError(
            f"this network takes examples of {'x'.join(map(str, expected_sizes or [1]))} "
            f"{'pixels' if array.dtype == np.uint8 else 'features'}, got an array of shape {array.shape}"
        )

    def _set_body(self, body: Sequential) -> None:
        self.body, self._parameter_list = body, list(body.get_parameters().values())
        self.parameters = pack_parameters(self._parameter_list)
        matrices = [parameter for parameter in self._parameter_list if parameter.value.ndim > 1]
        for matrix in matrices:
            matrix.is_output = matrix is matrices[-1]

    @limit_blas_threads()
    def _count_outputs(self) -> int:
        """Send one example through, which also checks that the layers' shapes fit together."""
        x = np.zeros((1, *self.input_shape), self.parameters.dtype)
        for index, layer in enumerate(self.layers):
            try:
                x = run_inference(layer, x)
            except (ValueError, IndexError) as error:
                reason = "" if "matmul" in str(error) else f" ({error})"  # NumPy's message is obscure
                raise ValueError(
                    f"layer {index}, {layer}, cannot take inputs of shape {x.shape[1:]}{reason}"
                ) from error
        if x.ndim != 2:
            raise ValueError(f"the output must have shape (batch, outputs), got {x.shape}; add Flatten()")
        return x.shape[1]

    __copy__ = copy

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._set_body(self.body)  # pickle and deepcopy leave `parameters` and its views as unrelated arrays

    def __repr__(self) -> str:
        layers = "".join(f"\n  {layer}" for layer in self.layers)
        return f"{type(self).__name__} of {self.parameters.size:,} parameters:{layers}"
