"""Gradient checking: comparing backpropagation with finite differences."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .base import Layer
from .losses import Loss, cross_entropy, one_hot
from .sequential import Sequential
from .state import copy_layer
from .validation import validate_layers


def numerical_gradient(loss: Callable[[], float], array: np.ndarray, nudge: float = 1e-6) -> np.ndarray:
    """The gradient of `loss()` with respect to `array`, by central differences with step size `nudge`."""
    if array.dtype != np.float64:
        raise ValueError(f"array must be float64, or rounding swamps the differences; got {array.dtype}")
    gradient = np.zeros_like(array)
    for index in np.ndindex(array.shape):
        original = array[index]
        array[index] = original + nudge
        loss_plus = loss()
        array[index] = original - nudge
        loss_minus = loss()
        array[index] = original
        gradient[index] = (loss_plus - loss_minus) / (2 * nudge)
    return gradient


def gradient_error(net: Any, x: np.ndarray, labels: np.ndarray, loss: Loss = cross_entropy) -> float:
    """The largest relative error of backpropagation, over every parameter's gradient and the input's.

    x: a batch of inputs as `net.forward` takes them. labels: class indices (n,), or targets (n, outputs).
    Correct layers give less than 1e-6, unless an input lies exactly on a kink, such as ReLU's at 0.
    It takes two forward passes per value, so use a small network and batch.
    """
    model, x = copy_layer(Sequential(net.layers), np.float64), np.array(x, np.float64)
    validate_layers(model.layers, x)
    targets = one_hot(labels, model.forward(x.copy()).shape[1]) if np.ndim(labels) == 1 else labels
    restore_functions = _save_random_states(model)

    def compute_loss() -> tuple[float, np.ndarray]:
        for restore_state in restore_functions:  # so that dropout has the same masks in every pass
            restore_state()
        return loss(model.forward(x.copy(), training=True), targets)

    losses = [compute_loss()[0] for _ in range(3)]
    loss_value, d_outputs = compute_loss()
    if np.isfinite(loss_value) and not np.allclose(losses, loss_value, rtol=1e-12, atol=0):
        raise ValueError(
            "the loss differs between identical forward passes, so finite differences cannot measure it. "
            "A random layer should keep its generator: `self.rng = rng`, in `initialise`"
        )
    pairs = [
        (x, model.backward(d_outputs)),
        *((p.value, p.gradient) for p in model.get_parameters().values()),
    ]
    errors = []
    for array, actual in pairs:
        expected = numerical_gradient(lambda: compute_loss()[0], array)
        # Each array has its own scale, so a large gradient cannot hide an error in a small one.
        # The floor is for true zeros, where `expected` is only the rounding error of the loss.
        scale = max(np.abs(expected).max(), 2e-3 * abs(loss_value), 1e-12)
        errors.append(np.abs(actual - expected).max() / scale)
    return float(np.max(errors))


def _save_random_states(model: Layer) -> list[Callable[[], None]]:
    """For each generator that the layers hold or their `forward` names, a function that rewinds it."""
    values: list[Any] = [np.random]
    for layer in model.list_layers():
        variables = inspect.getclosurevars(layer.forward)
        values += [value for _, value in layer.iterate_attributes()]
        values += [*variables.globals.values(), *variables.nonlocals.values()]
    functions: list[Callable[[], None]] = []
    for value in values:
        if isinstance(value, np.random.Generator):
            functions.append(partial(setattr, value.bit_generator, "state", value.bit_generator.state))
        elif value is np.random or isinstance(value, np.random.RandomState):
            functions.append(partial(value.set_state, value.get_state()))
    return functions
