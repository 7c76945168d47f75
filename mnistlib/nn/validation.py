"""Finding the mistakes in a custom layer that would make training go wrong without an error."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from .base import Layer, Parameter, is_built_in
from .state import copy_layer


def validate_layers(layers: Sequence[Layer], x: np.ndarray) -> None:
    """Run a copy of each layer both ways, and raise if it could not be trained correctly."""
    for index, layer in enumerate(layers):
        try:
            x = _validate_layer(copy_layer(layer, x.dtype), x)
        except ValueError as error:
            raise ValueError(f"layer {index}, {layer}: {error}") from error


def _validate_layer(layer: Layer, x: np.ndarray) -> np.ndarray:
    parameters, arrays_before = layer.get_parameters(), _find_undeclared_arrays(layer)
    for parameter in parameters.values():
        parameter.gradient = np.full_like(parameter.value, np.nan)
    for name, inner_layer in layer.find_members(Layer).items():
        _forbid_second_call(name, inner_layer)
    out = layer.forward(x.copy(), training=True)
    for inner_layer in layer.list_layers():
        vars(inner_layer).pop("forward", None)  # `backward` may recompute a forward pass
    d_x = layer.backward(np.ones_like(out))

    copies: dict[int, Any] = {}
    copy.deepcopy(layer, copies)  # reaches every object that the layer holds, however indirectly
    if sum(isinstance(value, Parameter) for value in copies.values()) > len(parameters):
        raise ValueError(
            "a Parameter would be neither trained nor saved; create each one in __init__ or initialise, "
            "and keep it in an attribute, a list, a dictionary or a Layer"
        )
    if np.shape(d_x) != x.shape:
        raise ValueError(f"backward must return the input gradient, of shape {x.shape}, got {np.shape(d_x)}")
    for name, parameter in parameters.items():
        if np.shape(parameter.gradient) != parameter.value.shape:
            raise ValueError(
                f"{name}.gradient must have shape {parameter.value.shape}, got {np.shape(parameter.gradient)}"
            )
        if np.isnan(parameter.gradient).all() and np.isfinite(out).all():
            raise ValueError(
                f"backward must assign self.{name}.gradient, or call the backward of the layer that holds it"
            )
    for name, array in _find_undeclared_arrays(layer).items():
        if array is arrays_before.get(name):  # forward did not replace it, so it is state
            raise ValueError(
                f"the array self.{name} would be neither trained nor saved; wrap it in Parameter to "
                "train it, or list its name in buffer_names if it is not learned"
            )
    return out


def _find_undeclared_arrays(layer: Layer) -> dict[str, np.ndarray]:
    """The float arrays in the attributes of custom layers that are not buffers, by path."""
    layers = {"": layer} | {f"{path}.": inner for path, inner in layer.find_members(Layer).items()}
    return {
        prefix + name: value
        for prefix, owner in layers.items()
        for name, value in vars(owner).items()
        if isinstance(value, np.ndarray) and value.dtype.kind == "f"
        if name not in owner.buffer_names and not is_built_in(owner)
    }


def _forbid_second_call(name: str, layer: Layer) -> None:
    """Make `layer.forward` raise when it is called again, which would overwrite what it has stored."""
    forward = layer.forward

    def run_forward_once(*args: Any, **kwargs: Any) -> np.ndarray:
        vars(layer)["forward"] = raise_reuse_error
        return forward(*args, **kwargs)

    def raise_reuse_error(*args: Any, **kwargs: Any) -> np.ndarray:
        raise ValueError(
            f"self.{name}, {layer}, runs twice in one forward pass, but stores only its last input; "
            "create a separate layer for each use"
        )

    vars(layer)["forward"] = run_forward_once
