"""Reading network files of every format version."""

import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..nn.base import Layer
from ..nn.sequential import Sequential
from ..runtime.files import ARCHIVE_ERRORS, PathLike, wrap_file_errors
from .base import MAX_WEIGHTS, count_weights
from .file_format import (
    FORMAT,
    METADATA_KEYS,
    PRETRAINED_DIRECTORY,
    VERSION,
    decode_value,
    validate_finite,
)
from .migration import migrate_version_1_layer, restore_training_record
from .network import Network

CONTENT_ERRORS = (TypeError, LookupError, AttributeError, MemoryError, OverflowError)
MAX_FILE_BYTES = 10 * MAX_WEIGHTS  # uncompressed; float64 weights take 8 bytes each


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
    with wrap_file_errors(path, *ARCHIVE_ERRORS, *CONTENT_ERRORS):
        arrays = _read_arrays(Path(path).expanduser())
        description = _parse_description(arrays.pop("description", None))
        layers = decode_value(description["layers"], {cls.__name__: cls for cls in layer_types})
        if count_weights(Sequential(layers)) > sum(array.size for array in arrays.values()):
            raise ValueError("the file is corrupt: it describes more weights than it holds")
        net = Network(layers, description["input_shape"])
        vars(net).update({key: description[key] for key in METADATA_KEYS if key in description})
        net.image_shape = net.image_shape and tuple(net.image_shape)
        _validate_metadata(net)
        _set_state(net, arrays)
        if description["version"] < 3:
            restore_training_record(net, description.get("training_fingerprint"))
    return net


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise ValueError(f"the file holds over {MAX_FILE_BYTES:,} bytes, the limit for a network")
        if damaged_name := archive.testzip():
            raise ValueError(f"the file is damaged: {damaged_name} fails its checksum")
    with np.load(path, allow_pickle=False) as file:
        return dict(file)


def _parse_description(array: np.ndarray | None) -> dict[str, Any]:
    description = {} if array is None else json.loads(array.item())
    if description.get("format") != FORMAT:
        raise ValueError("this is not a network file from mnistlib")
    if description["version"] > VERSION:
        raise ValueError(
            f"the file has format version {description['version']}, which is newer than "
            f"this mnistlib can read ({VERSION}); upgrade mnistlib"
        )
    if description["version"] == 1:
        description["layers"] = [migrate_version_1_layer(config) for config in description["layers"]]
    return description


def _validate_metadata(net: Network) -> None:
    if net.class_names is not None and len(net.class_names) != net.classes:
        raise ValueError(
            f"the file is corrupt: it has {len(net.class_names)} class names for {net.classes} outputs"
        )
    if not all(isinstance(origin, str) for origin in net.origins):
        raise ValueError(f"the file is corrupt: origins is {net.origins!r:.80}")
    if net.image_shape and np.prod(net.image_shape) != np.prod(net.input_shape):
        raise ValueError(f"the file is corrupt: image_shape is {net.image_shape}")
    for name, bounds in (net.input_profile or {}).items():
        if [isinstance(bound, int | float) for bound in bounds] != [True, True]:
            raise ValueError(f"the file is corrupt: input_profile has {name}={bounds!r}")


def _set_state(net: Network, arrays: dict[str, np.ndarray]) -> None:
    state = net.get_state_dict()
    if missing_names := sorted(state.keys() - arrays.keys()):
        raise ValueError(f"the array {missing_names[0]} is missing from the file")
    if unused_names := sorted(arrays.keys() - state.keys()):
        raise ValueError(f"the file holds the array {unused_names[0]}, which no layer defines")
    for name, array in state.items():
        if (shape := arrays[name].shape) != array.shape:
            raise ValueError(f"the array {name} has shape {shape} in the file, expected {array.shape}")
        array[...] = arrays[name]
    validate_finite(state)
