"""Finding the first difference between two results, which may be nested."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

MAX_SHOWN_ELEMENTS = 24


class Difference(NamedTuple):
    """The part of a result that differs, and a sentence about it."""

    name: str
    actual: Any
    expected: Any
    message: str


def find_difference(
    actual: Any, expected: Any, name: str = "the result", item_names: Sequence[str] = ()
) -> Difference | None:
    """The first difference, or None. `item_names` name the items of a tuple."""
    if not has_compatible_type(actual, expected):
        message = f"{name} should be {describe_type(expected)}, but is {describe_type(actual)}"
    elif isinstance(expected, dict):
        if expected.keys() == actual.keys():
            items = [(actual[key], expected[key], f"{name} ({key})") for key in expected]
            return next(filter(None, (find_difference(*item) for item in items)), None)
        message = f"{name} should have the keys {list(expected)}, but has {list(actual)}"
    elif isinstance(expected, tuple | list):
        item_names = item_names if len(item_names) == len(expected) else ()
        if len(actual) == len(expected):
            names = item_names or [f"{name}[{index}]" for index in range(len(expected))]
            return next(filter(None, map(find_difference, actual, expected, names)), None)
        content = f" ({', '.join(item_names)})" if item_names else ""
        message = f"{name} should have {len(expected)} items{content}, but has {len(actual)}"
    elif not is_numeric(expected):
        is_equal = np.array_equal(actual, expected)
        message = "" if is_equal else f"{name} should be {expected!r}, but is {actual!r}"
    elif np.shape(actual) != np.shape(expected):
        message = f"{name} should have shape {np.shape(expected)}, but has shape {np.shape(actual)}"
    else:
        message = _describe_unequal_element(np.asarray(actual), np.asarray(expected), name)
    return Difference(name, actual, expected, message) if message else None


def is_numeric(value: Any) -> bool:
    """Whether `value` is a real number, a boolean, or a plain array of them."""
    is_scalar_or_array = isinstance(value, int | float | np.generic) or type(value) is np.ndarray
    return is_scalar_or_array and np.asarray(value).dtype.kind in "buif"


def has_compatible_type(actual: Any, expected: Any) -> bool:
    """Whether code that was written for `expected` can use `actual`."""
    if isinstance(expected, tuple | list):
        if is_numeric(actual):
            return np.ndim(actual) > 0 and all(map(np.isscalar, expected))
        return isinstance(actual, list | type(expected))
    return is_numeric(actual) if is_numeric(expected) else isinstance(actual, type(expected))


def describe_type(value: Any) -> str:
    """The type of `value`, with its article."""
    if is_numeric(value):
        return "an array" if np.ndim(value) else "a number"
    return "None" if value is None else f"a {type(value).__name__}"


def format_value(value: Any) -> str:
    """A short form of an argument. Large arrays show only their shape."""
    if isinstance(value, np.ndarray):
        is_small = value.size <= MAX_SHOWN_ELEMENTS
        return (
            f"array({format_value(value.tolist())})" if is_small else f"<{value.dtype}, shape {value.shape}>"
        )
    if isinstance(value, tuple | list):
        return ("({})" if isinstance(value, tuple) else "[{}]").format(", ".join(map(format_value, value)))
    if isinstance(value, np.random.Generator):
        return "<a random number generator>"
    return f"{value:.6g}" if isinstance(value, float) else getattr(value, "__name__", repr(value))


def _describe_unequal_element(actual: np.ndarray, expected: np.ndarray, name: str) -> str:
    rtol, atol = {"f": (1e-3, 1e-5), "d": (1e-5, 1e-7)}.get(expected.dtype.char, (0, 1e-7))
    is_close = np.isclose(actual, expected, rtol, atol, equal_nan=True)
    if is_close.all():  # later cells compare gradients with finite differences, which need float64
        is_narrower = actual.dtype.kind == expected.dtype.kind == "f" and actual.itemsize < expected.itemsize
        return f"{name} should have dtype {expected.dtype}, but has {actual.dtype}" if is_narrower else ""
    index = np.unravel_index(is_close.argmin(), is_close.shape)
    element = f"{name}[{', '.join(map(str, index))}]" if index else name
    # Seven digits are finer than the tolerance, so the two numbers never print alike.
    return f"{element} should be {float(expected[index]):.7g}, but is {float(actual[index]):.7g}"
