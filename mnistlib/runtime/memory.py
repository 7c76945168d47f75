"""Memory layout and allocation."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import DTypeLike

CACHE_LINE_BYTES = 64
FLUSH_INTERVAL = 32  # steps between calls of flush_subnormals


def pack_arrays(arrays: Sequence[np.ndarray], dtype: DTypeLike) -> tuple[np.ndarray, list[np.ndarray]]:
    """Copy `arrays` into one flat array. Returns it, and a view of it in the shape of each original.

    The flat array starts on a cache line, which speeds up matrix products with AVX-512.
    """
    size = sum(array.size for array in arrays)
    buffer = np.empty(size + CACHE_LINE_BYTES, dtype)
    start = -buffer.ctypes.data % CACHE_LINE_BYTES // buffer.itemsize
    flat, views = buffer[start : start + size], []
    for array in arrays:
        views.append(buffer[start : start + array.size].reshape(array.shape))
        views[-1][...] = array
        start += array.size
    return flat, views


@cache
def raise_mmap_threshold() -> None:
    """Make glibc reuse the memory of large temporary arrays, instead of mapping new pages for each.

    Freeing one large block raises its threshold to that size (M_MMAP_THRESHOLD in `man mallopt`).
    The block is never written to, so it takes no physical memory.
    """
    np.empty(30_000_000, np.uint8)


def flush_subnormals(states: Sequence[dict[str, object]]) -> None:
    """Set optimizer state below 1e-25 to zero.

    Where a gradient stays zero, its running average decays into subnormal numbers, on which
    arithmetic is many times slower.
    """
    for state in states:
        for array in state.values():
            if isinstance(array, np.ndarray) and array.dtype.kind == "f":
                array *= np.abs(array) > 1e-25
