"""`Parameter` and `Layer`: what every layer is built from, your own included."""

import inspect
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike


class Parameter:
    """An array that is learned (`value`), and the gradient of the loss with respect to it (`gradient`)."""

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
    """A differentiable function of a batch. A subclass defines `forward` and `backward`."""

    buffer_names: ClassVar[tuple[str, ...]] = ()  # array attributes that are saved, but not learned
    needs_input_gradient = True  # False while nothing before this layer is being trained

    def initialise(self, rng: np.random.Generator) -> None:
        """Create the layer's Parameters and buffers. Called only if it has no Parameter yet."""

    def forward(self, x: np.ndarray, training: bool = False) -> np.ndarray:
        """Return the output for the batch `x`, and store on `self` whatever `backward` needs."""
        raise NotImplementedError(f"{type(self).__name__} defines no forward method")

    def backward(self, d_out: np.ndarray, /) -> Any:
        """Given the gradient at the output, set each Parameter's `gradient` and return `d_x`."""
        raise NotImplementedError(f"{type(self).__name__} defines no backward method")

    def get_parameters(self) -> dict[str, Parameter]:
        """Every attribute that is a Parameter, by name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Parameter)}

    def get_buffers(self) -> dict[str, np.ndarray]:
        """The arrays listed in `buffer_names`, by name."""
        return {name: getattr(self, name) for name in self.buffer_names}

    def get_config(self) -> dict[str, Any]:
        """The constructor's arguments, read from the attributes of the same names."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def __copy__(self) -> Self:
        clone = object.__new__(type(self))  # prediction copies every layer; copy.copy's default is slow
        clone.__dict__.update(self.__dict__)
        return clone

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


def validate_integers(layer: Layer, minimum: int, *names: str) -> None:
    """Raise unless each named attribute of `layer` is an integer >= `minimum`."""
    for name in names:
        value = getattr(layer, name)
        if not isinstance(value, int | np.integer) or value < minimum:
            raise ValueError(f"{type(layer).__name__}: {name} must be an integer >= {minimum}, got {value!r}")
        setattr(layer, name, int(value))
