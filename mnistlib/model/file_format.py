"""The network file, and writing it: a NumPy .npz of arrays with a JSON description. It holds no code."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ..nn.activations import LeakyReLU, ReLU, Sigmoid, Tanh
from ..nn.base import Layer, is_built_in
from ..nn.batchnorm import BatchNorm
from ..nn.convolution import Conv2D, MaxPool
from ..nn.layers import Dense, Dropout, Flatten
from ..nn.sequential import Residual, Sequential
from ..runtime.files import PathLike, atomic_write, resolve_output_path, wrap_file_errors

FORMAT = "mnistlib network"
VERSION = 3
LAYER_TYPES: dict[str, type[Layer]] = {
    layer_type.__name__: layer_type
    for layer_type in (
        *(Dense, Conv2D, MaxPool, BatchNorm, Flatten, Dropout, Sequential, Residual),
        *(ReLU, LeakyReLU, Sigmoid, Tanh),
    )
}
# The attributes of a Network that the description holds, beside its input shape and its layers.
METADATA_KEYS = ("class_names", "origins", "image_shape", "input_profile", "takes_features", "is_classifier")
PRETRAINED_DIRECTORY = Path(__file__).parents[1] / "assets" / "networks"


def validate_destination(path: PathLike) -> None:
    """Raise if a network cannot, or must not, be saved to `path`."""
    if resolve_output_path(path).parent == PRETRAINED_DIRECTORY.resolve():
        raise ValueError(f"{path}: this directory is for the shipped networks; save yours elsewhere")


def validate_finite(state: dict[str, np.ndarray]) -> None:
    """Raise if a parameter or buffer holds NaN or infinity."""
    for name, array in state.items():
        if not np.isfinite(array).all():
            raise ValueError(f"the network is corrupt: {name} holds NaN or infinity")


def write_network_file(net: Any, path: PathLike, overwrite: bool = True) -> None:
    """Write a Network to exactly `path`. An existing file is replaced only once the new one is complete."""
    validate_destination(path)
    with wrap_file_errors(path):
        validate_finite(state := net.get_state_dict())
        description = {
            "format": FORMAT,
            "version": VERSION,
            **{key: getattr(net, key) for key in ("input_shape", *METADATA_KEYS)},
            "layers": [_describe_layer(layer) for layer in net.layers],
        }
    with atomic_write(path, overwrite=overwrite) as file:
        np.savez(file, description=np.array(json.dumps(description)), **state)


def decode_value(value: Any, custom_types: dict[str, type[Layer]]) -> Any:
    """A layer, a list of layers or another constructor argument, from its JSON form."""
    if isinstance(value, list):
        items = [decode_value(item, custom_types) for item in value]
        return items if any(isinstance(item, Layer) for item in items) else tuple(items)  # JSON has no tuples
    if not isinstance(value, dict):
        return value
    if value.keys() != {"type", "custom", "config"}:
        return {key: decode_value(item, custom_types) for key, item in value.items()}
    name, layer_types = value["type"], custom_types if value["custom"] else LAYER_TYPES
    if name not in layer_types and value["custom"]:
        raise ValueError(f"the network has the custom layer {name!r}; pass its class in layer_types=[...]")
    if name not in layer_types:
        raise ValueError(f"unknown layer type {name!r}")
    return layer_types[name](
        **{key: decode_value(item, custom_types) for key, item in value["config"].items()}
    )


def _describe_layer(layer: Layer) -> dict[str, Any]:
    try:
        description = json.loads(json.dumps(layer, default=_encode_value))
        # Fail now, and not when the file is loaded.
        decode_value(description, {type(inner).__name__: type(inner) for inner in layer.list_layers()})
    except (AttributeError, TypeError) as error:
        raise ValueError(
            f"{layer} cannot be saved: each argument of its constructor must be a number, a string, a layer "
            f"or a list of them, kept in an attribute of the same name ({error})"
        ) from error
    return description


def _encode_value(value: Any) -> Any:
    if isinstance(value, Layer):
        return {"type": type(value).__name__, "custom": not is_built_in(value), "config": value.get_config()}
    return np.generic.item(value)
