"""Folding batch normalisation into the convolution before it, which saves three passes over its output."""

import copy
from collections.abc import Sequence

import numpy as np

from ..nn.base import Layer, Parameter
from ..nn.batchnorm import EPSILON, BatchNorm
from ..nn.convolution import Conv2D, MaxPool

MIN_FOLDED_COUNT = 32  # for fewer examples, copying the weights costs more than folding saves


def fold_batch_norm(layers: Sequence[Layer]) -> list[Layer]:
    """Layers with the same output as `layers` in inference mode. `layers` are not modified."""
    folded: list[Layer] = []
    for layer in layers:
        index = len(folded) - (2 if folded and type(folded[-1]) is MaxPool else 1)
        if type(layer) is BatchNorm and index >= 0 and type(convolution := folded[index]) is Conv2D:
            scales = layer.scales.value / np.sqrt(layer.variance + EPSILON)
            if (scales > 0).all():  # a negative scale would turn MaxPool's maximum into a minimum
                folded[index] = convolution = copy.copy(convolution)
                convolution.weights = Parameter(convolution.weights.value * scales)
                convolution.biases = Parameter(
                    (convolution.biases.value - layer.mean) * scales + layer.biases.value
                )
                continue
        folded.append(layer)
    return folded
