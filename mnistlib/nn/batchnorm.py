"""Batch normalisation (Ioffe and Szegedy, 2015)."""

from dataclasses import dataclass

import numpy as np

from .base import Layer, Parameter, validate_integers

EPSILON = 1e-5  # avoids division by zero where a channel is constant


def sum_per_channel(*factors: np.ndarray) -> np.ndarray:
    """Multiply the arrays elementwise, and sum over every axis but the last."""
    axes = "nhw"[: factors[0].ndim - 1] + "c"
    return np.einsum(",".join([axes] * len(factors)) + "->c", *factors)


@dataclass(eq=False)
class BatchNorm(Layer):
    """out = scales * (x - mean) / std + biases, for each channel (the last axis).

    Training uses the mean and variance of the batch. Inference uses their running averages,
    which each training batch moves by the fraction `momentum`.
    """

    channels: int
    momentum: float = 0.1

    buffer_names = ("mean", "variance")

    def __post_init__(self) -> None:
        validate_integers(self, 1, "channels")

    def initialise(self, rng: np.random.Generator) -> None:
        self.scales = Parameter(np.ones(self.channels))  # gamma in the paper
        self.biases = Parameter(np.zeros(self.channels))  # beta
        self.mean, self.variance = np.zeros(self.channels), np.ones(self.channels)

    def forward(self, x: np.ndarray, training: bool = False) -> np.ndarray:
        self.count = count = x.size // self.channels  # values per channel
        self.use_batch_statistics = training and count > 1  # a single value has no variance
        if self.use_batch_statistics:
            mean = sum_per_channel(x) / count
            self.centred = x - mean
            variance = sum_per_channel(self.centred, self.centred) / count
            self.mean += self.momentum * (mean - self.mean)
            self.variance += self.momentum * (variance * count / (count - 1) - self.variance)  # unbiased
        else:
            self.centred, variance = x - self.mean, self.variance
        self.std = np.sqrt(variance + EPSILON)
        out = self.centred * (self.scales.value / self.std)
        out += self.biases.value
        return out

    def backward(self, d_out: np.ndarray) -> np.ndarray:
        self.scales.gradient = sum_per_channel(d_out, self.centred) / self.std
        self.biases.gradient = sum_per_channel(d_out)
        if self.use_batch_statistics:
            # Each x also affects the loss through the batch's mean, and through its variance.
            d_out = d_out - self.biases.gradient / self.count
            d_out -= self.centred * (self.scales.gradient / (self.count * self.std))
        return d_out * (self.scales.value / self.std)
