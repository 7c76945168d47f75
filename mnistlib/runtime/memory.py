"""Memory layout, and numbers that are slow to compute with."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..nn.base import Parameter

CACHE_LINE_BYTES = 64
FLUSH_INTERVAL = 32  # steps between calls of flush_subnormals


def pack_parameters(parameters: Sequence[Parameter]) -> np.ndarray:
    """Move the values of `parameters` into one flat array, which is returned. Each becomes a view of it.

    The flat array starts on a cache line, which speeds up matrix products with AVX-512.
    """
    size = sum(parameter.value.size for parameter in parameters)
    buffer = np.empty(size + CACHE_LINE_BYTES, parameters[0].value.dtype)
    start = -buffer.ctypes.data % CACHE_LINE_BYTES // buffer.itemsize
    flat = buffer[start : start + size]
    for parameter in parameters:
        value = parameter.value
        parameter.storage = buffer[start : start + value.size].reshape(value.shape)
        parameter.value = value
        start += value.size
    return flat


def flush_subnormals(states: Iterable[dict[str, object]]) -> None:
    """Set optimizer state below 1e-25 to zero.

    Where a gradient stays zero, its running average decays into subnormal numbers, on which
    arithmetic is many times slower.
    """
    for state in states:
        for array in state.values():
            if isinstance(array, np.ndarray) and array.dtype.kind == "f":
                array *= np.abs(array) > 1e-25
