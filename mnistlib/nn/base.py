"""`Parameter` and `Layer`: what every layer is built from, your own included."""

import inspect
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike


class Parameter:
    """An array that is learned (`value`), and the gradient of the loss with respect to it (`gradient`)."""

    is_output = False  # whether it is the last weight matrix of its network, which Muon treats differently

    def __init__(self, value: ArrayLike) -> None:
        self.storage = np.asarray(value)
        self.gradient: np.ndarray = np.zeros(self.storage.shape, np.float32)

    @property
    def value(self) -> np.ndarray:
        """The current value. Assignment writes in place, because the network holds the same memory."""
        return self.storage

    @value.setter
    def value(self, value: ArrayLike) -> None:
        if value is not self.storage:
            self.storage[...] = value


class Layer:
    """A differentiable function of a batch. A subclass defines `forward` and `backward`.

    A layer may hold Parameters and other layers: in attributes, or in lists, tuples and dictionaries.
    """

    buffer_names: ClassVar[tuple[str, ...]] = ()  # array attributes that are saved, but not learned
    is_initialised = False

    def initialise(self, rng: np.random.Generator) -> None:
        """Create the layer's Parameters and buffers. Called once, unless it has its own Parameter already."""

    def forward(self, x: np.ndarray, training: bool = False) -> np.ndarray:
        """Return the output for the batch `x`, and store on `self` whatever `backward` needs."""
        raise NotImplementedError(f"{type(self).__name__} defines no forward method")

    def backward(self, d_out: np.ndarray, /) -> Any:
        """Given the gradient at the output, set each Parameter's `gradient` and return `d_x`."""
        raise NotImplementedError(f"{type(self).__name__} defines no backward method")

    def iterate_attributes(self) -> Iterator[tuple[str, Any]]:
        """Each attribute's name and value. A container gives its items, as "branches.0" and so on."""
        for name, value in vars(self).items():
            yield from _iterate_items(name, value)

    def find_members(self, member_type: type) -> dict[str, Any]:
        """Every `member_type` in this layer or in the layers inside it, once, by a path like "a.weights"."""
        members: dict[str, Any] = {}
        visited_ids = {id(self)}

        def visit_layer(prefix: str, layer: Layer) -> None:
            for name, value in layer.iterate_attributes():
                if id(value) not in visited_ids:
                    visited_ids.add(id(value))
                    if isinstance(value, member_type):
                        members[prefix + name] = value
                    if isinstance(value, Layer):
                        visit_layer(f"{prefix}{name}.", value)

        visit_layer("", self)
        return members

    def list_layers(self) -> list["Layer"]:
        """This layer, and all the layers inside it."""
        return [self, *self.find_members(Layer).values()]

    def get_parameters(self) -> dict[str, Parameter]:
        """Every Parameter, those of inner layers included, by path."""
        return self.find_members(Parameter)

    def get_buffers(self) -> dict[str, np.ndarray]:
        """This layer's own arrays that are listed in `buffer_names`, by name."""
        return {name: getattr(self, name) for name in self.buffer_names}

    def get_config(self) -> dict[str, Any]:
        """The constructor's arguments, read from the attributes of the same names."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


def _iterate_items(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list | tuple | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _iterate_items(f"{name}.{key}", item)
    else:
        yield name, value


def is_built_in(layer: Layer) -> bool:
    """Whether the class of `layer` is one of this package's, and not a subclass or a custom layer."""
    return type(layer).__module__.startswith(f"{__package__}.")


def has_custom_layers(layer: Layer) -> bool:
    """Whether `layer`, or any layer inside it, is not built in."""
    return not all(map(is_built_in, layer.list_layers()))


def validate_integers(layer: Layer, minimum: int, *names: str) -> None:
    """Raise unless each named attribute of `layer` is an integer >= `minimum`."""
    for name in names:
        value = getattr(layer, name)
        if not isinstance(value, int | np.integer) or value < minimum:
            raise ValueError(f"{type(layer).__name__}: {name} must be an integer >= {minimum}, got {value!r}")
        setattr(layer, name, int(value))
