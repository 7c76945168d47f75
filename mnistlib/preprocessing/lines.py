"""Finding straight, nearly vertical or horizontal lines by mathematical morphology.

An opening keeps the parts of an image that its structuring element fits into. With a line as the
element, those are the rules, frames and grids, and also straight strokes such as the stem of a 4.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from .boxes import compute_gaps
from .components import find_components
from .morphology import dilate_3x3

VERTICAL, HORIZONTAL = 0, 1  # the array axis that a line runs along
MIN_LENGTH = 5  # in pixels
MAX_LINES = 1000  # every pair of lines is compared
MAX_SLOPE = 0.08  # about 5 degrees


class Lines(NamedTuple):
    """The straight features of an image, as parallel arrays."""

    axes: np.ndarray  # (n,): VERTICAL or HORIZONTAL
    boxes: np.ndarray  # (n, 2, 2): the minimum and the exclusive maximum (row, column)
    lengths: np.ndarray  # (n,)
    thicknesses: np.ndarray  # (n,)
    openings: np.ndarray  # (2, height, width): the contrast on the lines of each axis
    labels: np.ndarray  # (2, height, width): index + 1 on each line, and 0 elsewhere

    def render(self, is_selected: np.ndarray) -> np.ndarray:
        """Return `openings` with only the lines for which `is_selected` (n,) is True."""
        mask = np.concatenate([[False], is_selected]).take(self.labels)
        return self.openings * dilate_3x3(mask)  # with their blurred edges


def find_lines(contrast: np.ndarray, threshold: float, min_lengths: np.ndarray) -> Lines:
    """Return the lines of `contrast` above `threshold`, given the minimum vertical and horizontal length."""
    openings = np.array(
        [open_with_lines(contrast, length, axis, threshold) for axis, length in enumerate(min_lengths)]
    )
    vertical, horizontal = (find_components(opening, threshold) for opening in openings)
    axes = np.repeat([VERTICAL, HORIZONTAL], [len(vertical.boxes), len(horizontal.boxes)])
    boxes = np.concatenate([vertical.boxes, horizontal.boxes])
    if len(boxes) > MAX_LINES:
        raise ValueError(f"the image has over {MAX_LINES:,} straight lines; crop it to the handwriting")
    labels = np.array([vertical.labels, horizontal.labels + len(vertical.boxes) * (horizontal.labels > 0)])
    lengths = np.ptp(boxes[np.arange(len(axes)), :, axes], axis=1)
    peaks = np.zeros(len(axes) + 1, openings.dtype)
    np.maximum.at(peaks, labels[labels > 0], openings[labels > 0])
    thicknesses = np.concatenate([vertical.masses, horizontal.masses]) / peaks[1:] / lengths
    return Lines(axes, boxes, lengths, thicknesses, openings, labels)


def open_with_lines(contrast: np.ndarray, length: float, axis: int, threshold: float) -> np.ndarray:
    """Return the part of `contrast` that lies on lines of at least `length` pixels, roughly along `axis`."""
    opening, length = np.zeros_like(contrast), max(length, MIN_LENGTH)
    # Only the bounding box of the pixels above `threshold` is searched, for speed.
    for region in ndimage.find_objects((contrast > threshold).view(np.uint8)):
        if contrast[region].shape[axis] >= length:
            source, target = (array[region].swapaxes(axis, HORIZONTAL) for array in (contrast, opening))
            target[:] = _open_horizontally(source, length)
    return opening


def _open_horizontally(contrast: np.ndarray, length: float) -> np.ndarray:
    height, width = contrast.shape
    step = int(length // 16) or 1  # a long line is tested at every step-th column only, for speed
    tolerance = 1 + 2 * round(length / 90)  # in rows: covers the slopes between those tried
    samples = ndimage.maximum_filter1d(contrast[:, step // 2 :: step], tolerance, axis=0)
    columns = np.arange(samples.shape[1])
    margin = int(MAX_SLOPE * width) + 1
    opening = np.zeros_like(samples)
    for slope in np.linspace(-MAX_SLOPE, MAX_SLOPE, 2 * min(round(MAX_SLOPE * length), 5) + 1):
        # Shifting each column makes the lines of this slope horizontal.
        rows = np.arange(height)[:, None] + margin + np.rint(slope * step * columns).astype(int)
        indices = rows * len(columns) + columns
        sheared = np.zeros((height + 2 * margin, len(columns)), np.float32)
        sheared.ravel()[indices] = samples
        sheared = ndimage.grey_opening(sheared, (1, int(length / step - 1) | 1), mode="constant")
        np.maximum(opening, sheared.ravel()[indices], out=opening)
    if step > 1:
        opening = ndimage.maximum_filter1d(opening, 3, axis=1)
    return np.minimum(opening[:, (np.arange(width) // step).clip(max=len(columns) - 1)], contrast)


def select_anchored(lines: Lines, is_eligible: np.ndarray, image_shape: tuple[int, ...] = ()) -> np.ndarray:
    """Return a mask of the eligible lines with no free end: both ends are on other such lines.

    With `image_shape`, an end on the image's edge is not free either.
    """
    is_along = (lines.axes[:, None] == [VERTICAL, HORIZONTAL])[:, None]  # (n, 1, 2)
    ends = np.where(is_along, lines.boxes, lines.boxes.mean(axis=1, keepdims=True))  # (n, 2 ends, 2)
    tolerances = 2 + 0.03 * lines.lengths[:, None]
    end_boxes = np.stack([ends, ends], axis=2)[:, :, None]  # (n, 2 ends, 1, 2, 2)
    meets = compute_gaps(end_boxes, lines.boxes) <= tolerances[..., None]  # (n, 2 ends, n)
    meets &= (lines.axes[:, None] != lines.axes)[:, None]
    is_on_edge = np.zeros((len(ends), 2), bool)
    if image_shape:
        is_on_edge = (np.abs(ends - [(0, 0), image_shape]) * is_along).sum(axis=2) <= tolerances
    is_anchored = is_eligible
    while True:  # dropping a line frees the ends that were on it
        is_supported = (is_on_edge | (meets & is_anchored).any(axis=2)).all(axis=1)
        if is_supported[is_anchored].all():
            return is_anchored
        is_anchored = is_anchored & is_supported
