"""Optimizers turn gradients into parameter updates."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from .base import Parameter

State = dict[str, Any]  # what an optimizer remembers about one Parameter; every entry starts at 0


@dataclass(eq=False)
class Optimizer:
    """The base class. A subclass defines `update`."""

    learning_rate: float

    @cached_property
    def states(self) -> WeakKeyDictionary[Parameter, State]:
        """Each Parameter's state, for as long as that Parameter exists."""
        return WeakKeyDictionary()

    def step(self, parameters: Iterable[Parameter], learning_rate: float | None = None) -> None:
        """Update each parameter from its gradient. A schedule passes its own `learning_rate`."""
        learning_rate = self.learning_rate if learning_rate is None else learning_rate
        for parameter in parameters:
            if (state := self.states.get(parameter)) is None:
                state = self.states[parameter] = defaultdict(int)
            self.update(parameter, state, learning_rate)

    def update(self, parameter: Parameter, state: State, learning_rate: float) -> None:
        """Change `parameter.value`, given `parameter.gradient`."""
        raise NotImplementedError(f"{type(self).__name__} defines no update method")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"states": dict(self.states)}  # weak references cannot be pickled


@dataclass(eq=False)
class SGD(Optimizer):
    """Stochastic gradient descent, with optional momentum.

    `weight_decay` is an L2 penalty on the weights; biases and scales are not decayed.
    """

    learning_rate: float = 0.1
    momentum: float = 0.0
    weight_decay: float = 0.0

    def __post_init__(self) -> None:
        _validate_hyperparameters(self, learning_rate=math.inf, momentum=1, weight_decay=math.inf)

    def update(self, parameter: Parameter, state: State, learning_rate: float) -> None:
        gradient = parameter.gradient
        if self.weight_decay and parameter.value.ndim > 1:
            gradient = gradient + self.weight_decay * parameter.value
        if self.momentum:
            state["velocity"] *= self.momentum
            state["velocity"] += gradient
            gradient = state["velocity"]
        parameter.value -= learning_rate * gradient


@dataclass(eq=False)
class Adam(Optimizer):
    """Adam (Kingma and Ba, 2015): momentum, divided by the root mean square of recent gradients.

    `beta1` and `beta2` are the decay rates of those two running averages. `weight_decay` shrinks
    the weights directly, as in AdamW (Loshchilov and Hutter, 2019); biases and scales are not decayed.
    """

    learning_rate: float = 0.001
    beta1: float = 0.9
    beta2: float = 0.999
    weight_decay: float = 0.0

    def __post_init__(self) -> None:
        _validate_hyperparameters(self, learning_rate=math.inf, beta1=1, beta2=1, weight_decay=math.inf)

    def update(self, parameter: Parameter, state: State, learning_rate: float) -> None:
        if self.weight_decay and parameter.value.ndim > 1:
            parameter.value *= 1 - learning_rate * self.weight_decay
        parameter.value -= learning_rate * self.compute_direction(parameter, state)

    def compute_direction(self, parameter: Parameter, state: State) -> np.ndarray:
        """Algorithm 1 of the paper: m and v are running averages of the gradient and its square."""
        gradient = parameter.gradient
        state["t"] += 1
        state["m"] += (1 - self.beta1) * (gradient - state["m"])
        state["v"] += (1 - self.beta2) * (gradient**2 - state["v"])
        # Both averages start at 0, so they are too small by these factors.
        bias_correction1, bias_correction2 = 1 - self.beta1 ** state["t"], 1 - self.beta2 ** state["t"]
        return (state["m"] / bias_correction1) / (np.sqrt(state["v"] / bias_correction2) + 1e-8)


def _validate_hyperparameters(optimizer: Optimizer, **upper_bounds: float) -> None:
    for name, upper_bound in upper_bounds.items():
        if not 0 <= (value := getattr(optimizer, name)) < upper_bound:
            raise ValueError(f"{name} must be in [0, {upper_bound}), got {value!r}")
        setattr(optimizer, name, float(value))  # a NumPy float64 would promote the float32 arrays
