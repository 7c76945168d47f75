"""Initialising, copying and seeding a layer together with all the layers inside it."""

import copy
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from .base import Layer, Parameter, is_built_in

AnyLayer = TypeVar("AnyLayer", bound=Layer)


def initialise_layers(layer: Layer, rng: np.random.Generator) -> None:
    """Initialise `layer` and the layers inside it, except for those that have their state already."""
    was_initialised, layer.is_initialised = layer.is_initialised, True
    attributes = [value for _, value in layer.iterate_attributes()]
    _initialise_inner_layers(layer, rng)  # first, so that `initialise` can adjust their weights
    if not was_initialised and not any(isinstance(value, Parameter) for value in attributes):
        layer.initialise(rng)
        _initialise_inner_layers(layer, rng)  # it may have created more


def _initialise_inner_layers(layer: Layer, rng: np.random.Generator) -> None:
    for inner_layer in layer.find_members(Layer).values():
        if not inner_layer.is_initialised:
            initialise_layers(inner_layer, rng)


def replicate_layer(layer: AnyLayer) -> AnyLayer:
    """A deep copy that shares the arrays of its Parameters with `layer`."""
    shared = [array for p in layer.get_parameters().values() for array in (p.value, p.gradient)]
    # What a built-in layer stores for its backward pass can be large, and is never modified.
    for inner_layer in filter(is_built_in, layer.list_layers()):
        stored = [value for name, value in vars(inner_layer).items() if name not in inner_layer.buffer_names]
        shared += [value for value in stored if isinstance(value, np.ndarray)]
    return copy.deepcopy(layer, {id(array): array for array in shared})


def copy_layer(layer: AnyLayer, dtype: DTypeLike) -> AnyLayer:
    """An independent copy of `layer`, with its Parameters and float buffers converted to `dtype`."""
    clone = replicate_layer(layer)
    for parameter in clone.get_parameters().values():
        parameter.storage = parameter.value.astype(dtype)
        parameter.gradient = np.zeros_like(parameter.value)
    for inner_layer in clone.list_layers():
        for name, array in inner_layer.get_buffers().items():
            setattr(
                inner_layer, name, np.array(array, dtype if np.asarray(array).dtype.kind == "f" else None)
            )
    return clone


def seed_layers(layer: Layer, rng: np.random.Generator) -> None:
    """Make every layer that keeps a generator in its attribute `rng`, as Dropout does, draw from `rng`."""
    for inner_layer in layer.list_layers():
        if isinstance(getattr(inner_layer, "rng", None), np.random.Generator):
            vars(inner_layer)["rng"] = rng
