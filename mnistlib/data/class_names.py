"""Matching classes by name. A class without a name is named by its index."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

DIGIT_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def canonicalise_class_name(name: str) -> str:
    """One spelling for each number: "Seven" and "07" become "7". Other names are unchanged."""
    if name.lower() in DIGIT_WORDS:
        return str(DIGIT_WORDS.index(name.lower()))
    return str(int(name)) if name.isdecimal() else name


def is_digit(name: str) -> bool:
    """Whether `name` is one of the digits 0 to 9, as a numeral or an English word."""
    return canonicalise_class_name(name) in set("0123456789")


def sort_class_names(names: Iterable[str]) -> list[str]:
    """Numbers by value, so that "zero" to "nine" get the labels 0 to 9; then the other names."""
    values = {name: canonicalise_class_name(name) for name in names}
    return sorted(values, key=lambda name: int(values[name]) if values[name].isdecimal() else math.inf)


def get_class_names(class_names: Sequence[str] | None, class_count: int) -> list[str]:
    """A name for each of `class_count` classes: `class_names`, then the indices of any others."""
    names = list(class_names or [])
    return names + [str(index) for index in range(len(names), class_count)]


def has_digit_names(class_names: Sequence[str] | None, class_count: int) -> bool:
    """Whether the classes are 0 to 9, in that order."""
    names = get_class_names(class_names, class_count)
    return [canonicalise_class_name(name) for name in names] == list("0123456789")


def match_labels(
    labels: np.ndarray,
    data_names: Sequence[str] | None,
    network_names: Sequence[str] | None,
    output_count: int,
) -> np.ndarray:
    """For each of a data set's `labels`, the index of the network's output with the same class name."""
    if data_names == network_names:
        return labels
    output_names = get_class_names(network_names, output_count)
    outputs = {canonicalise_class_name(name): index for index, name in enumerate(output_names)}
    outputs |= {name: index for index, name in enumerate(output_names)}  # an exact match has priority
    names = get_class_names(data_names, int(labels.max()) + 1)
    indices = np.array([outputs.get(name, outputs.get(canonicalise_class_name(name), -1)) for name in names])
    if (matched_labels := indices[labels]).min() < 0:
        name = names[labels[matched_labels.argmin()]]
        raise ValueError(
            f"the data has the class {name!r}, but the network's classes are "
            f"{', '.join(output_names):.200}; remove or rename that class. If the labels "
            "are the indices of the network's outputs, set data.class_names = net.class_names"
        )
    return matched_labels
