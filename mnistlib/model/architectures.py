"""Two standard architectures: the multi-layer perceptron (MLP) and the convolutional network (CNN)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..nn.activations import ReLU
from ..nn.base import Layer
from ..nn.batchnorm import BatchNorm
from ..nn.convolution import Conv2D, MaxPool, compute_output_size
from ..nn.layers import Dense, Flatten
from .network import Network


def mlp(sizes: Sequence[int], seed: int = 0, activation: Layer | None = None) -> Network:
    """Dense layers with ReLU (or `activation`) between them, such as mlp([784, 128, 10])."""
    if len(sizes) < 2:
        raise ValueError(f"sizes needs at least the input size and the output size, got {list(sizes)}")
    layers: list[Layer] = []
    for in_features, out_features in pairwise(sizes):
        layers += [Dense(in_features, out_features), activation or ReLU()]
    return Network(layers[:-1], input_shape=[sizes[0]], seed=seed)


class Stage(NamedTuple):
    """One convolution of a `convnet`, and whether 2x2 max pooling follows it."""

    filters: int
    kernel_size: int = 3
    stride: int = 1
    padding: int = 0
    pool: bool = False

    def compute_output_size(self, size: int) -> int:
        """The height or width of this stage's output, given that of its input."""
        size = compute_output_size(size, self.kernel_size, self.stride, self.padding)
        return size // 2 if self.pool else size


def convnet(
    stages: Sequence[Stage],
    hidden: int = 128,
    *,
    image_shape: Sequence[int] = (28, 28),
    classes: int = 10,
    batch_norm: bool = False,
    seed: int = 0,
) -> Network:
    """The convolutions of `stages`, then a Dense layer of `hidden` neurons, then the output layer.

    image_shape: (height, width), or (height, width, 3) for colour.
    """
    layers: list[Layer] = []
    height, width, channels = input_shape = (*image_shape, 1)[:3]
    for index, stage in enumerate(Stage(*stage) for stage in stages):
        layers.append(Conv2D(channels, stage.filters, stage.kernel_size, stage.stride, stage.padding))
        if stage.compute_output_size(min(height, width)) < 1:
            raise ValueError(
                f"stages[{index}], {stage}, has no output for its {height}x{width} input; "
                "add padding, or reduce kernel_size, stride or pooling"
            )
        if stage.pool:  # before ReLU: the result is the same, and ReLU has a quarter of the work
            layers.append(MaxPool())
        layers += [BatchNorm(stage.filters), ReLU()] if batch_norm else [ReLU()]
        height, width, channels = *map(stage.compute_output_size, (height, width)), stage.filters
    layers += [Flatten(), Dense(height * width * channels, hidden), ReLU(), Dense(hidden, classes)]
    return Network(layers, input_shape, seed)
