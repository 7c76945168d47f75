"""A sequence of layers: forward through them to predict, backward through them to get gradients."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from ..runtime.memory import pack_arrays
from .base import Layer, Parameter
from .layers import Dropout


class Sequential:
    """Copies of `layers`, applied in order. New layers are initialised; trained ones keep their weights.

    `parameters` is one flat array of every learned value. The layers' Parameters are views of it.
    """

    def __init__(self, layers: Sequence[Layer], seed: int = 0, dtype: DTypeLike = np.float32) -> None:
        rng = np.random.default_rng(seed)
        self.layers = [copy.copy(layer) for layer in layers]
        for layer in self.layers:
            if not layer.get_parameters():
                layer.initialise(rng)
        self._allocate_state(dtype)

    def forward(self, x: np.ndarray, training: bool = False) -> np.ndarray:
        """The forward pass: the last layer's output (for a classifier, the logits)."""
        for layer in self.layers:
            x = layer.forward(x, training)
        return x

    def backward(self, gradient: np.ndarray, needs_input_gradient: bool = True) -> Any:
        """Backpropagation: given the gradient at the output, set the gradient of every Parameter.

        Returns the gradient at the input. Training has no use for it, and saves time by not asking.
        """
        first_index = 0 if needs_input_gradient else self._first_trainable_index
        self.layers[first_index].needs_input_gradient = needs_input_gradient
        for layer in reversed(self.layers[first_index:]):
            gradient = layer.backward(gradient)
        self.layers[first_index].needs_input_gradient = True
        return gradient

    def get_parameters(self) -> list[Parameter]:
        """The Parameters of every layer, in order: what an optimizer updates."""
        return [parameter for layer in self.layers for parameter in layer.get_parameters().values()]

    @property
    def gradients(self) -> np.ndarray:
        """A read-only copy of every gradient, flat and in the order of `parameters`."""
        gradients = np.concatenate([parameter.gradient.ravel() for parameter in self.get_parameters()])
        gradients.flags.writeable = False
        return gradients

    def get_state_dict(self) -> dict[str, np.ndarray]:
        """Every parameter and buffer (not copies), under names such as "0.weights"."""
        state: dict[str, np.ndarray] = {}
        for index, layer in enumerate(self.layers):
            values = {name: parameter.value for name, parameter in layer.get_parameters().items()}
            state |= {f"{index}.{name}": array for name, array in (values | layer.get_buffers()).items()}
        return state

    def seed_dropout(self, rng: np.random.Generator) -> None:
        """Make every Dropout layer draw its masks from `rng`."""
        for layer in self.layers:
            if isinstance(layer, Dropout):
                layer.rng = rng

    def copy(self, dtype: DTypeLike | None = None) -> Self:
        """An independent copy with the same weights, converted to `dtype` if given."""
        clone = object.__new__(type(self))
        clone.__dict__.update(self.__dict__, layers=[copy.copy(layer) for layer in self.layers])
        clone._allocate_state(dtype or self.parameters.dtype)
        clone.seed_dropout(np.random.default_rng(0))
        return clone

    @cached_property
    def _first_trainable_index(self) -> int:
        return next((index for index, layer in enumerate(self.layers) if layer.get_parameters()), 0)

    def _allocate_state(self, dtype: DTypeLike) -> None:
        """Give the layers their own copies of their parameters and buffers."""
        self.parameters, views = pack_arrays([parameter.value for parameter in self.get_parameters()], dtype)
        for layer in self.layers:
            layer.needs_input_gradient = True
            for name in layer.get_parameters():
                setattr(layer, name, Parameter(views.pop(0)))
            for name, array in layer.get_buffers().items():
                setattr(layer, name, np.array(array, dtype if np.asarray(array).dtype.kind == "f" else None))

    def __setstate__(self, state: dict[str, Any]) -> None:
        # pickle and the copy module would leave `parameters` and its views as unrelated arrays.
        self.__dict__.update(state, layers=[copy.copy(layer) for layer in state["layers"]])
        self._allocate_state(self.parameters.dtype)

    def __repr__(self) -> str:
        layers = "".join(f"\n  {layer}" for layer in self.layers)
        return f"{type(self).__name__} of {self.parameters.size:,} parameters:{layers}"
