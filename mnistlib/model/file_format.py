"""The network file, and writing it: a NumPy .npz of arrays with a JSON description. It holds no code."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..nn.activations import LeakyReLU, ReLU, Sigmoid, Tanh
from ..nn.base import Layer
from ..nn.batchnorm import BatchNorm
from ..nn.convolution import Conv2D, MaxPool
from ..nn.layers import Dense, Dropout, Flatten, WeightedLayer
from ..nn.sequential import Sequential
from ..runtime.files import PathLike, atomic_write, resolve_output_path, wrap_file_errors

FORMAT = "mnistlib network"
VERSION = 2
LAYER_TYPES: dict[str, type[Layer]] = {
    layer_type.__name__: layer_type
    for layer_type in (Dense, Conv2D, MaxPool, BatchNorm, Flatten, Dropout, ReLU, LeakyReLU, Sigmoid, Tanh)
}
# The attributes of a Network that the description holds, beside its layers.
METADATA_KEYS = ("input_shape", "class_names", "takes_features", "training_fingerprint", "input_profile")
PRETRAINED_DIRECTORY = Path(__file__).parents[1] / "assets" / "networks"


def is_built_in(layer: Layer) -> bool:
    """Whether `layer` is of one of the package's own types, and not of a subclass."""
    return LAYER_TYPES.get(type(layer).__name__) is type(layer)


def count_weights(layers: Sequence[Layer]) -> int:
    """How many weights the layers' configurations call for, without allocating them."""
    return sum(math.prod(layer.weight_shape) for layer in layers if isinstance(layer, WeightedLayer)) + sum(
        layer.channels for layer in layers if isinstance(layer, BatchNorm)
    )


def validate_destination(path: PathLike) -> None:
    """Raise if a network cannot, or must not, be saved to `path`."""
    if resolve_output_path(path).parent == PRETRAINED_DIRECTORY.resolve():
        raise ValueError(f"{path}: this directory is for the shipped networks; save yours elsewhere")


def validate_finite(net: Sequential) -> None:
    """Raise if a parameter or buffer holds NaN or infinity."""
    for name, array in net.get_state_dict().items():
        if not np.isfinite(array).all():
            raise ValueError(f"the network is corrupt: {name} holds NaN or infinity")


def write_network_file(net: Sequential, path: PathLike, overwrite: bool = True) -> None:
    """Write `net` to exactly `path`. An existing file is replaced only once the new one is complete."""
    validate_destination(path)
    with wrap_file_errors(path):
        validate_finite(net)
        description = {
            "format": FORMAT,
            "version": VERSION,
            **{key: getattr(net, key) for key in METADATA_KEYS},
            "layers": [_describe_layer(layer) for layer in net.layers],
        }
    arrays: dict[str, Any] = {"description": np.array(json.dumps(description)), **net.get_state_dict()}
    with atomic_write(path, overwrite=overwrite) as file:
        np.savez(file, **arrays)


def create_layer(layer_type: type[Layer], config: dict[str, Any]) -> Layer:
    """A layer from its stored arguments. JSON has no tuples, so lists are passed as tuples."""
    return layer_type(**{name: tuple(v) if isinstance(v, list) else v for name, v in config.items()})


def _describe_layer(layer: Layer) -> dict[str, Any]:
    try:
        config = json.loads(json.dumps(layer.get_config(), default=np.generic.item))
        create_layer(type(layer), config)  # fail now, not when the file is loaded
    except (AttributeError, TypeError) as error:
        raise ValueError(
            f"{layer} cannot be saved: each argument of its constructor must be a number, a string or a "
            f"tuple of them, kept in an attribute of the same name ({error})"
        ) from error
    return {"type": type(layer).__name__, "custom": not is_built_in(layer), "config": config}
