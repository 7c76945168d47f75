"""Describing the first difference between two results, which may be nested."""

from collections.abc import Sequence
from typing import Any

import numpy as np

MAX_SHOWN_ELEMENTS = 24


def find_difference(actual: Any, expected: Any, name: str, item_names: Sequence[str] = ()) -> str | None:
    """A sentence about the first difference, or None. `item_names` name the items of a tuple."""
    if isinstance(expected, dict):
        if missing_keys := expected.keys() - actual.keys():
            return f"{name} has no entry for {min(missing_keys)}"
        items = [(actual[key], value, f"{name}, for {key},") for key, value in expected.items()]
    elif isinstance(expected, tuple | list):
        is_sequence = isinstance(actual, tuple | list) or (isinstance(expected, list) and np.ndim(actual) > 0)
        if not is_sequence or len(actual) != len(expected):
            content = f" ({', '.join(item_names)})" if item_names else ""
            found = f"{len(actual)}" if is_sequence else f"a single {type(actual).__name__}"
            return f"{name} should have {len(expected)} items{content}, but has {found}"
        names = item_names or [f"{name}[{index}]" for index in range(len(expected))]
        items = list(zip(actual, expected, names, strict=True))
    elif isinstance(expected, str | bool):
        return None if actual == expected else f"{name} should be {expected}, but is {actual}"
    else:
        return _find_array_difference(actual, np.asarray(expected), name)
    return next(filter(None, (find_difference(*item) for item in items)), None)


def format_value(value: Any) -> str:
    """A short form of an argument. Large arrays show only their shape."""
    if isinstance(value, np.ndarray):
        return format_value(value.tolist()) if value.size <= MAX_SHOWN_ELEMENTS else f"<shape {value.shape}>"
    if isinstance(value, tuple | list):
        return ("({})" if isinstance(value, tuple) else "[{}]").format(", ".join(map(format_value, value)))
    if isinstance(value, np.random.Generator):
        return "<a random number generator>"
    return f"{value:.6g}" if isinstance(value, float) else getattr(value, "__name__", repr(value))


def _find_array_difference(actual: Any, expected: np.ndarray, name: str) -> str | None:
    try:
        array = np.asarray(actual)
    except ValueError:  # sequences of unequal shapes
        array = np.asarray(None)
    if array.dtype.kind not in "buif":
        expected_type = "an array" if expected.ndim else "a number"
        return f"{name} should be {expected_type}, but is a {type(actual).__name__}"
    if array.shape != expected.shape:
        return f"{name} should have shape {expected.shape}, but has shape {array.shape}"
    is_close = np.isclose(array, expected, rtol=1e-4, atol=1e-7, equal_nan=True)
    if is_close.all():
        return None
    index = np.unravel_index(is_close.argmin(), is_close.shape)
    element = f"{name}[{', '.join(map(str, index))}]" if index else name
    # Seven digits are finer than the tolerance, so the two numbers never print alike.
    return f"{element} should be {float(expected[index]):.7g}, but is {float(array[index]):.7g}"
