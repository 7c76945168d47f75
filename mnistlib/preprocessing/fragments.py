"""Over-segmentation: a handwritten number as a left-to-right sequence of fragments.

A fragment is a stroke, or a slice of an image's ink, and belongs to exactly one digit. A digit is
a run of consecutive fragments; `inference.numbers` searches for the best runs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .boxes import compute_gaps, compute_sizes
from .rasterisation import Strokes, compute_stroke_boxes, index_strokes, is_dotted, rasterise_normalised

MAX_FRAGMENTS = 300
MAX_STROKES_PER_DIGIT = 6
# Fractions of the largest stroke's size.
MAX_DOT_SIZE = 0.08
MIN_ISOLATED_STROKE_SIZE = 0.25  # a smaller stroke is kept only if it is near a larger one


class Fragments(NamedTuple):
    """The fragments of one number, sorted from left to right. Boxes hold a minimum and a maximum (x, y)."""

    boxes: np.ndarray  # (n, 2, 2), in source coordinates
    layout_boxes: np.ndarray  # (n, 2, 2), in digit heights
    max_run_length: int  # the most fragments that one digit of a longer number can have
    render: Callable[[int, int], np.ndarray]  # (start, stop) -> the normalised image of those fragments
    has_punctuation: bool  # see `detect_punctuation`
    stroke_indices: tuple[int, ...] = ()  # each fragment's index in the input; empty for an image


def split_strokes(strokes: Strokes) -> Fragments:
    """Make a fragment of each stroke that is not a dot or a stray mark."""
    strokes_by_index = index_strokes(strokes)
    if len(strokes_by_index) > MAX_FRAGMENTS:
        raise ValueError(f"a number is limited to {MAX_FRAGMENTS} strokes, got {len(strokes_by_index)}")
    indices, arrays = list(strokes_by_index), list(strokes_by_index.values())
    boxes = compute_stroke_boxes(arrays)
    sizes = compute_sizes(boxes)
    is_large = sizes >= MIN_ISOLATED_STROKE_SIZE * sizes.max()
    is_near = compute_gaps(boxes[is_large, None], boxes).min(axis=0) <= sizes
    is_fragment = is_large | (is_near & (sizes >= MAX_DOT_SIZE * sizes.max())) | is_dotted(boxes)

    order = [index for index in np.argsort(boxes[:, :, 0].mean(axis=1), kind="stable") if is_fragment[index]]
    digit_height = estimate_digit_height(boxes[order])
    return Fragments(
        boxes=boxes[order],
        layout_boxes=boxes[order] / digit_height,
        max_run_length=MAX_STROKES_PER_DIGIT,
        render=lambda start, stop: rasterise_normalised([arrays[index] for index in order[start:stop]]),
        has_punctuation=detect_punctuation(boxes / digit_height),
        stroke_indices=tuple(indices[index] for index in order),
    )


def detect_punctuation(boxes: np.ndarray) -> bool:
    """Return whether a stroke or connected component looks like a decimal point, comma or minus sign.

    boxes: (n, 2, 2), in digit heights.
    """
    (widths, heights), (x, y) = np.ptp(boxes, axis=1).T, boxes.mean(axis=1).T
    is_tall = heights >= 0.45
    if not is_tall.any():
        return False
    lefts, tops, _, bottoms = boxes[is_tall].reshape(-1, 4).T
    top, baseline = np.median(tops), np.median(bottoms)
    is_between_digits = (x > x[is_tall].min()) & (x < lefts.max() + 0.1)
    is_separator = is_between_digits & (widths < 0.25) & (np.abs(y - baseline - 0.05) < 0.25)
    is_leading = boxes[:, 1, 0] < lefts.min()
    is_minus_sign = is_leading & (widths > 0.2 + heights) & (y > top + 0.2) & (y < baseline - 0.2)
    return bool(((is_separator | is_minus_sign) & ~is_tall).any())


def estimate_digit_height(boxes: np.ndarray) -> float:
    """Return the greatest height of a group of boxes that lie above one another."""
    (lefts, tops), (rights, bottoms) = boxes.transpose(1, 2, 0)
    x = (lefts + rights) / 2
    is_stacked = (lefts[:, None] <= x) & (x <= rights[:, None])  # [i, j]: box i spans the centre of box j
    heights = np.where(is_stacked, bottoms, -np.inf).max(axis=1) - np.where(is_stacked, tops, np.inf).min(
        axis=1
    )
    return float(max(heights.max(), np.ptp(boxes[:, :, 1]) / 2) or np.ptp(boxes[:, :, 0]) or 1)
