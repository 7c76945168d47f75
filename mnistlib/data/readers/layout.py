"""The layout of a table with one image a row: which column holds the labels, and which the pixels."""

import math
import re
from typing import NamedTuple

import numpy as np

from ..dataset import Dataset
from .streams import ReadOptions

LABEL_NAMES = {"label", "labels", "class", "digit", "target", "y"}
INDEX_NAME = re.compile(
    r"|index|idx|row|(image|img)?[_ ]?id|unnamed: \d+|(image|file)?[_ ]?(path|file|filename)|file[_ ]name"
)
LABEL_HINT = "set label_column (--label-column) to 'first', 'last', 'none', an index or a name"


class Layout(NamedTuple):
    """Column indices, and the image shape."""

    label_index: int | None
    is_stated: bool  # the label column is given by its name or by `label_column`
    pixel_indices: np.ndarray  # in reading order
    end_indices: np.ndarray  # the first two and last two columns that could be pixels
    shape: tuple[int, int]


def resolve_column(label_column: int | str, names: list[str], columns: list[int]) -> int | None:
    """The index that `label_column` selects among `names`. "first" and "last" refer to `columns`."""
    choices = {name: index for index, name in enumerate(names)} | {"none": None}
    choices |= {str(index): index % len(names) for index in range(-len(names), len(names))}
    choices |= {"first": columns[0], "last": columns[-1]}
    if (key := str(label_column).strip().lower()) not in choices:
        raise ValueError(f"label_column={label_column!r} is none of the {len(names)} columns; {LABEL_HINT}")
    return choices[key]


def parse_layout(names: list[str], options: ReadOptions) -> Layout:
    """Assign the columns by their names: numbered ones are pixels, and an index is skipped."""
    columns = [index for index, name in enumerate(names) if not INDEX_NAME.fullmatch(name)] or [0]
    numbers = {index: tuple(map(int, re.findall(r"\d+", names[index]))) for index in columns}
    named = [index for index in columns if names[index] in LABEL_NAMES]
    candidates = named or [index for index in columns if not numbers[index]]
    label_index = candidates[0] if candidates else None
    if options.label_column is not None:
        label_index = resolve_column(options.label_column, names, columns)
    elif len(candidates) > 1:
        raise ValueError(f"the labels could be in {[names[index] for index in candidates[:5]]}; {LABEL_HINT}")
    is_stated = options.label_column is not None or bool(named)

    numbers = {index: number for index, number in numbers.items() if number and index != label_index}
    indices, shape = _order_pixels(numbers, names, options.transpose)
    extra_count = len(indices) - math.prod(shape)  # assumed to come first, which `validate_layout` verifies
    if extra_count and label_index is None and not is_stated:
        label_index = indices[0]
    end_indices = np.take(indices, [0, 1, -2, -1], mode="wrap")
    return Layout(label_index, is_stated, np.array(indices[extra_count:]), end_indices, shape)


def validate_layout(layout: Layout, ends: np.ndarray, data: Dataset) -> None:
    """Raise unless the values fit only this layout. `ends` is the table's columns at `end_indices`."""
    (first, second, penultimate, last), labels = ends.T, data.labels
    has_extra, is_inferred = layout.end_indices[0] != layout.pixel_indices[0], not layout.is_stated
    is_first = _is_pixel(last, penultimate) and not _is_pixel(first, second)
    if layout.is_stated:  # the extra column is discarded: a row index, or labels with label_column="none"
        is_first |= len(np.unique(first)) == len(first) > 1 or (
            labels is None and _is_pixel(last, penultimate)
        )
    if has_extra and not is_first:
        raise ValueError(f"the column that is not a pixel could be the last one; {LABEL_HINT}")
    if is_inferred and labels is None and 1 < first.max() < 10 and not second.any():
        raise ValueError(f"if the first column holds labels, each row is one pixel short; {LABEL_HINT}")
    is_digit = labels is None or (labels.max() <= 9 and not data.class_names)
    if is_inferred and not is_digit and len(np.unique(data.require_labels())) > 0.75 * len(data):
        raise ValueError(f"the presumed labels rarely repeat, like ids or a row index; {LABEL_HINT}")


def _order_pixels(
    numbers: dict[int, tuple[int, ...]], names: list[str], transpose: bool | None
) -> tuple[list[int], tuple[int, int]]:
    """The columns in reading order, and the image shape, from names such as pixel5, 3x28 or x27_y2."""
    if len(set(numbers.values())) < len(numbers):
        raise ValueError("two pixel columns have the same number")
    if {len(position) for position in numbers.values()} != {2}:
        side = math.isqrt(len(numbers))
        if not numbers or len(numbers) > side * side + 1:
            raise ValueError(f"{len(numbers)} pixels are no square image; if one is a label, {LABEL_HINT}")
        return sorted(numbers, key=numbers.__getitem__), (side, side)
    if re.match(r"\D*(?<![a-z])(x|c|col|column)_?\d", names[min(numbers)]):  # the column number comes first
        numbers = {index: position[::-1] for index, position in numbers.items()}
    height, width = (len(set(axis)) for axis in zip(*numbers.values(), strict=True))
    if height * width != len(numbers):
        raise ValueError(f"the header names {len(numbers)} pixels of a {height}x{width} image")
    if min(height, width) == 1 or list(numbers) != sorted(numbers, key=lambda index: numbers[index][::-1]):
        return sorted(numbers, key=numbers.__getitem__), (height, width)
    if transpose is None:
        raise ValueError("the header suggests column-major order; set transpose (--[no-]transpose)")
    return list(numbers), (width, height)


def _is_pixel(column: np.ndarray, neighbour: np.ndarray) -> bool:
    """Whether an end column is a corner pixel: fractional, mostly equal to its neighbour, or as bright."""
    is_similar = np.mean(column == neighbour) >= 0.75 or min(column.max(), neighbour.max()) >= 64
    return bool(is_similar or (column % 1).any())
