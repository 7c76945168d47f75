"""Dense, Flatten and Dropout. `d_x` is the gradient of the loss with respect to `x`, and so on."""

import math
from dataclasses import dataclass

import numpy as np

from .base import Layer, Parameter, validate_integers


class WeightedLayer(Layer):
    """A layer whose outputs are weighted sums of its inputs, plus biases."""

    @property
    def weight_shape(self) -> tuple[int, ...]:
        """The shape of `weights`. The last axis runs over the outputs."""
        raise NotImplementedError

    def initialise(self, rng: np.random.Generator) -> None:
        # He initialisation (He et al., 2015): a variance of 2 / fan_in keeps the mean square of the
        # activations constant from one ReLU layer to the next.
        fan_in = math.prod(self.weight_shape[:-1])
        self.weights = Parameter(rng.standard_normal(self.weight_shape, np.float32) * (2 / fan_in) ** 0.5)
        self.biases = Parameter(np.zeros(self.weight_shape[-1]))

    def set_parameter_gradients(self, d_z: np.ndarray) -> None:
        """The half of `backward` that a network's first layer needs in training."""
        raise NotImplementedError


@dataclass(eq=False)
class Dense(WeightedLayer):
    """A fully connected (linear) layer: z = x @ W + b.

    x is (batch, in_features), W is (in_features, out_features), and z is (batch, out_features).
    It acts on the last axis, so x may also be (batch, positions, in_features).
    """

    in_features: int
    out_features: int

    def __post_init__(self) -> None:
        validate_integers(self, 1, "in_features", "out_features")

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return self.in_features, self.out_features

    def forward(self, x: np.ndarray, training: bool = False) -> np.ndarray:
        self.x = x
        return x @ self.weights.value + self.biases.value

    def backward(self, d_z: np.ndarray) -> np.ndarray:
        self.set_parameter_gradients(d_z)
        return d_z @ self.weights.value.T

    def set_parameter_gradients(self, d_z: np.ndarray) -> None:
        x = self.x
        if x.ndim > 2:  # every position uses the same weights, so each counts as one more example
            x, d_z = x.reshape(-1, self.in_features), d_z.reshape(-1, self.out_features)
        self.weights.gradient = x.T @ d_z
        self.biases.gradient = d_z.sum(axis=0)


@dataclass(eq=False)
class Flatten(Layer):
    """Reshapes each example to a vector: (batch, height, width, channels) to (batch, features)."""

    def forward(self, x: np.ndarray, training: bool = False) -> np.ndarray:
        self.x = x
        # Equal to x.reshape(len(x), -1), and three times as fast on the memory order that Conv2D leaves.
        return np.moveaxis(x, 0, -1).reshape(-1, len(x)).T

    def backward(self, d_out: np.ndarray) -> np.ndarray:
        d_x = np.empty_like(self.x)  # in the memory order of x, on which the earlier layers are fastest
        d_x[...] = d_out.reshape(self.x.shape)
        return d_x


@dataclass(eq=False)
class Dropout(Layer):
    """In training, zeroes each input with the given `probability` (Srivastava et al., 2014)."""

    probability: float = 0.2

    def __post_init__(self) -> None:
        if not 0 <= self.probability < 1:
            raise ValueError(f"Dropout: probability must be in [0, 1), got {self.probability!r}")

    def initialise(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def forward(self, x: np.ndarray, training: bool = False) -> np.ndarray:
        self.mask: np.ndarray | float = 1.0
        if training:
            keep_mask = self.rng.random(x.shape, np.float32) >= self.probability
            self.mask = keep_mask / x.dtype.type(1 - self.probability)  # leaves the expected value unchanged
        return x * self.mask

    def backward(self, d_out: np.ndarray) -> np.ndarray:
        return d_out * self.mask
