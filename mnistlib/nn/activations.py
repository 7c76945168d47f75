"""Activation functions (nonlinearities): a = f(z), so d_z = d_a * f'(z)."""

from dataclasses import dataclass

import numpy as np

from .base import Layer


class Activation(Layer):
    """A function that is applied to each element separately."""


class ReLU(Activation):
    """Rectified linear unit: a = max(z, 0)."""

    def forward(self, z: np.ndarray, training: bool = False) -> np.ndarray:
        self.z = z
        return z.clip(0, np.inf)  # equal to np.maximum(z, 0), and three times as fast on large arrays

    def backward(self, d_a: np.ndarray) -> np.ndarray:
        return d_a * (self.z > 0)


@dataclass(eq=False)
class LeakyReLU(Activation):
    """a = z where z > 0, else negative_slope * z. Its derivative is never zero, so no neuron dies."""

    negative_slope: float = 0.01

    def forward(self, z: np.ndarray, training: bool = False) -> np.ndarray:
        self.positive_mask = z > 0
        return np.where(self.positive_mask, z, self.negative_slope * z)

    def backward(self, d_a: np.ndarray) -> np.ndarray:
        return np.where(self.positive_mask, d_a, self.negative_slope * d_a)


class Sigmoid(Activation):
    """The logistic function: a = 1 / (1 + exp(-z)), between 0 and 1."""

    def forward(self, z: np.ndarray, training: bool = False) -> np.ndarray:
        with np.errstate(over="ignore"):  # exp(-z) may overflow to infinity, which correctly gives 0
            self.a = 1 / (1 + np.exp(-z))
        return self.a

    def backward(self, d_a: np.ndarray) -> np.ndarray:
        return d_a * self.a * (1 - self.a)


class Tanh(Activation):
    """The hyperbolic tangent: a = tanh(z), between -1 and 1."""

    def forward(self, z: np.ndarray, training: bool = False) -> np.ndarray:
        self.a = np.tanh(z)
        return self.a

    def backward(self, d_a: np.ndarray) -> np.ndarray:
        return d_a * (1 - self.a**2)
