"""Layers that are made of layers: forward through them to predict, backward to get gradients."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .base import Layer, is_built_in
from .layers import WeightedLayer
from .state import replicate_layer


class Sequential(Layer):
    """Copies of `layers`, applied in order."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        if not isinstance(layers, Sequence):
            raise ValueError(f"layers must be a list, such as [Dense(4, 4), ReLU()], got {layers!r:.80}")
        for index, layer in enumerate(layers):
            if not isinstance(layer, Layer):
                raise ValueError(f"layers[{index}] must be a Layer instance, such as ReLU(), got {layer!r}")
        # A layer stores its input for the backward pass, so each position needs a layer of its own.
        self.layers = [replicate_layer(layer) for layer in layers]

    def forward(self, x: np.ndarray, training: bool = False) -> np.ndarray:
        for layer in self.layers:
            x = layer.forward(x, training)
        return x

    def backward(self, gradient: np.ndarray, needs_input_gradient: bool = True) -> Any:
        """Backpropagation. Training saves time by not asking for the gradient at the input."""
        first_index = 0 if needs_input_gradient else self._first_trainable_index
        for index in reversed(range(first_index, len(self.layers))):
            layer = self.layers[index]
            is_last_step = index == first_index and not needs_input_gradient
            if is_last_step and isinstance(layer, WeightedLayer) and is_built_in(layer):
                return layer.set_parameter_gradients(gradient)
            gradient = layer.backward(gradient)
        return gradient

    def iterate_attributes(self) -> Iterator[tuple[str, Any]]:
        for name, value in super().iterate_attributes():
            yield name.removeprefix("layers."), value  # paths such as "0.weights", as in PyTorch

    @cached_property
    def _first_trainable_index(self) -> int:
        return next((index for index, layer in enumerate(self.layers) if layer.get_parameters()), 0)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.layers})"


class Residual(Sequential):
    """A residual (skip) connection: x + layers(x) (He et al., 2016)."""

    def forward(self, x: np.ndarray, training: bool = False) -> np.ndarray:
        branch = super().forward(x, training)
        if branch.shape != x.shape:  # broadcasting would silently give wrong gradients
            raise ValueError(
                f"Residual: its layers must keep the shape {x.shape[1:]}, got {branch.shape[1:]}"
            )
        return x + branch

    def backward(self, gradient: np.ndarray, needs_input_gradient: bool = True) -> np.ndarray:
        return gradient + super().backward(gradient)  # x reaches the output by two paths, so they add
