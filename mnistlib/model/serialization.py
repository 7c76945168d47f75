"""Reading network files of every format version."""

import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.readers.streams import DECODE_ERRORS, read_npy
from ..nn.base import Layer
from ..runtime.files import PathLike, wrap_file_errors
from .file_format import (
    FORMAT,
    LAYER_TYPES,
    METADATA_KEYS,
    PRETRAINED_DIRECTORY,
    VERSION,
    count_weights,
    create_layer,
    validate_finite,
)
from .input_profile import MNIST_PROFILE, probe_profile, validate_profile
from .network import Network

PARSE_ERRORS = (*DECODE_ERRORS, TypeError, LookupError, AttributeError, MemoryError, OverflowError)
VERSION_1_CONFIG_KEYS = {
    "Dense": {"inputs": "in_features", "outputs": "out_features"},
    "Conv2D": {"inputs": "in_channels", "outputs": "out_channels", "size": "kernel_size"},
    "MaxPool": {"size": "kernel_size"},
    "Dropout": {"share": "probability"},
    "LeakyReLU": {"slope": "negative_slope"},
}


def pretrained(recipe: str = "best") -> Network:
    """A new copy of a shipped network: the recipe "best", "decay" or "one-pass", run on MNIST with seed 0."""
    recipes = sorted(file.stem for file in PRETRAINED_DIRECTORY.glob("*.npz"))
    if recipe not in recipes:
        raise ValueError(f"recipe must be one of the shipped {recipes}, got {recipe!r}")
    return load_network(PRETRAINED_DIRECTORY / f"{recipe}.npz")


def load_network(path: PathLike, layer_types: Sequence[type[Layer]] = ()) -> Network:
    """The network that `Network.save` wrote to `path`.

    layer_types: the classes of its custom layers. A file never chooses what is imported or run.
    """
    custom_types = {layer_type.__name__: layer_type for layer_type in layer_types}
    with wrap_file_errors(path, *PARSE_ERRORS), zipfile.ZipFile(Path(path).expanduser()) as archive:
        root = zipfile.Path(archive)
        description = _read_description(root / "description.npy")
        layers = [_build_layer(entry, custom_types) for entry in description["layers"]]
        if 4 * count_weights(layers) > sum(member.file_size for member in archive.infolist()):
            raise ValueError("the file is corrupt: it describes more weights than it holds")

        net = Network(layers, description["input_shape"])
        for key in set(METADATA_KEYS) - {"input_shape"}:
            setattr(net, key, description.get(key))
        if net.class_names is not None and len(net.class_names) != net.classes:
            raise ValueError(
                f"the file is corrupt: it has {len(net.class_names)} class names for {net.classes} outputs"
            )
        _read_state(net, root)
        validate_profile(net.input_profile)
    if net.input_profile is None and Path(path).resolve().parent == PRETRAINED_DIRECTORY.resolve():
        net.input_profile = dict(MNIST_PROFILE)
    elif description["version"] == 1:
        net.input_profile = probe_profile(net.activations, net.input_shape)
    return net


def _read_description(entry: zipfile.Path) -> dict[str, Any]:
    description = json.loads(read_npy(entry).item()) if entry.exists() else {}
    if description.get("format") != FORMAT:
        raise ValueError("this is not a network file from mnistlib")
    if description["version"] > VERSION:
        raise ValueError(
            f"the file has format version {description['version']}, which is newer than "
            f"this mnistlib can read ({VERSION}); upgrade mnistlib"
        )
    return _migrate_version_1(description) if description["version"] == 1 else description


def _migrate_version_1(description: dict[str, Any]) -> dict[str, Any]:
    layers = []
    for config in description["layers"]:
        name = config.pop("type")
        new_keys = VERSION_1_CONFIG_KEYS.get(name, {})
        config = {new_keys.get(key, key): value for key, value in config.items()}
        layers.append({"type": name, "custom": False, "config": config})
    return description | {"layers": layers, "takes_features": False}


def _build_layer(entry: dict[str, Any], custom_types: dict[str, type[Layer]]) -> Layer:
    name = entry["type"]
    if entry["custom"] and name not in custom_types:
        raise ValueError(f"the network has the custom layer {name!r}; pass its class in layer_types=[...]")
    if not entry["custom"] and name not in LAYER_TYPES:
        raise ValueError(f"unknown layer type {name!r}")
    return create_layer((custom_types if entry["custom"] else LAYER_TYPES)[name], entry["config"])


def _read_state(net: Network, root: zipfile.Path) -> None:
    state = net.get_state_dict()
    stored_names = {entry.name.removesuffix(".npy") for entry in root.iterdir()} - {"description"}
    if missing_names := sorted(state.keys() - stored_names):
        raise ValueError(f"the array {missing_names[0]} is missing from the file")
    if unused_names := sorted(stored_names - state.keys()):
        raise ValueError(f"the file holds the array {unused_names[0]}, which no layer defines")
    for name, array in state.items():
        stored = read_npy(root / f"{name}.npy")
        if stored.shape != array.shape:
            raise ValueError(f"the array {name} has shape {stored.shape} in the file, expected {array.shape}")
        array[...] = stored
    validate_finite(net)
