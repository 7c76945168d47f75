"""Gradient checking: comparing backpropagation with finite differences."""

from collections.abc import Callable

import numpy as np

from .base import Layer, Parameter
from .losses import Loss, cross_entropy, one_hot
from .sequential import Sequential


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


def gradient_error(net: Sequential, x: np.ndarray, labels: np.ndarray, loss: Loss = cross_entropy) -> float:
    """The largest relative error of backpropagation, over every parameter's gradient and the input's.

    x: a batch of inputs as `net.forward` takes them. labels: class indices (n,), or targets (n, outputs).
    Correct layers give less than 1e-6, unless an input lies exactly on a kink, such as ReLU's at 0.
    It takes two forward passes per value, so use a small network and batch.
    """
    net, x = net.copy(np.float64), np.array(x, np.float64)
    validate_layers(net, x)
    targets = one_hot(labels, net.forward(x).shape[1]) if np.ndim(labels) == 1 else labels

    def compute_loss() -> tuple[float, np.ndarray]:
        net.seed_dropout(np.random.default_rng(0))  # the same masks in every pass
        return loss(net.forward(x.copy(), training=True), targets)

    loss_value, d_outputs = compute_loss()
    pairs = [(x, net.backward(d_outputs)), *((p.value, p.gradient) for p in net.get_parameters())]
    errors = []
    for array, actual in pairs:
        expected = numerical_gradient(lambda: compute_loss()[0], array)
        # Each array has its own scale, so a large gradient cannot hide an error in a small one.
        # The floor is for true zeros, where `expected` is only the rounding error of the loss.
        scale = max(np.abs(expected).max(), 2e-3 * abs(loss_value), 1e-12)
        errors.append(np.abs(actual - expected).max() / scale)
    return float(np.max(errors))


def validate_layers(net: Sequential, x: np.ndarray) -> None:
    """Run each layer both ways on a copy of `net`, and raise if it could not be trained correctly."""
    for index, layer in enumerate(net.copy().layers):
        try:
            x = _validate_layer(layer, x)
        except ValueError as error:
            raise ValueError(f"layer {index}, {layer}: {error}") from error


def _validate_layer(layer: Layer, x: np.ndarray) -> np.ndarray:
    unset_gradients = {}
    for name, parameter in layer.get_parameters().items():
        parameter.gradient = unset_gradients[name] = np.full_like(parameter.value, np.nan)
    attributes_before = dict(vars(layer))
    out = layer.forward(x.copy(), training=True)
    d_x = layer.backward(np.ones_like(out))

    if np.shape(d_x) != x.shape:
        raise ValueError(f"backward must return the input gradient, of shape {x.shape}, got {np.shape(d_x)}")
    for name, parameter in layer.get_parameters().items():
        if parameter.gradient is unset_gradients.get(name) and np.isnan(parameter.gradient).any():
            raise ValueError(f"backward must assign self.{name}.gradient, or {name} would never be trained")
        if np.shape(parameter.gradient) != parameter.value.shape:
            raise ValueError(
                f"{name}.gradient must have shape {parameter.value.shape}, got {np.shape(parameter.gradient)}"
            )
    for name, value in attributes_before.items():
        if not isinstance(value, Parameter) and _contains_parameters(value):
            raise ValueError(
                f"the Parameters inside self.{name} would be neither trained nor saved; "
                "make each one an attribute of the layer itself"
            )
        is_state = isinstance(value, np.ndarray) and value.dtype.kind == "f" and getattr(layer, name) is value
        if is_state and name not in layer.buffer_names:
            raise ValueError(
                f"the array self.{name} would be neither trained nor saved; wrap it in Parameter to "
                f"train it, or declare buffer_names = ({name!r},) if it is not learned"
            )
    return out


def _contains_parameters(value: object) -> bool:
    if isinstance(value, Layer | Sequential):
        return bool(value.get_parameters())
    if isinstance(value, list | tuple | dict):
        return any(map(_contains_parameters, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Parameter)
