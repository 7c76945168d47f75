"""Measuring and changing the width of strokes. Small dilations use slicing, which is faster than SciPy."""

import numpy as np
from scipy import ndimage

from .normalisation import DIGIT_BOX_SIZE, crop_to_ink

MIN_STROKE_WIDTH = 2.0  # in pixels of the normalised image; wider closes the loops of small writing


def measure_max_width(mask: np.ndarray) -> int:
    """Return the side of about the largest square that fits inside `mask`."""
    return 2 * int(ndimage.distance_transform_cdt(np.pad(crop_to_ink(mask), 1)).max())


def dilate_along_axis(ink: np.ndarray, axis: int) -> np.ndarray:
    """Return the maximum of each pixel and its two neighbours along `axis`."""
    dilated = ink.copy()
    source, target = ink.swapaxes(0, axis), dilated.swapaxes(0, axis)
    np.maximum(target[1:], source[:-1], out=target[1:])
    np.maximum(target[:-1], source[1:], out=target[:-1])
    return dilated


def dilate_3x3(array: np.ndarray) -> np.ndarray:
    """Dilate the last two axes with a 3x3 square."""
    return dilate_along_axis(dilate_along_axis(array, -2), -1)


def dilate_strokes(ink: np.ndarray) -> np.ndarray:
    """Dilate thin strokes of the cropped `ink`, so that they are MIN_STROKE_WIDTH wide once normalised."""
    height, width = ink.shape
    # A stroke's area is its width times half its perimeter. Steps along the two axes overestimate
    # a perimeter by 4 / pi on average.
    steps = sum(np.abs(np.diff(ink, axis=axis)).sum() + ink.take([0, -1], axis).sum() for axis in (0, 1))
    stroke_width = 2 * ink.sum() / (steps * np.pi / 4)
    relative_width = MIN_STROKE_WIDTH / DIGIT_BOX_SIZE
    radius = round((relative_width * max(height, width) - stroke_width) / (1 - relative_width) / 2)
    if radius < 1:
        return ink
    dilated = np.zeros((height + 2 * radius, width + 2 * radius), ink.dtype)
    dilated[radius:-radius, radius:-radius] = ink
    for index in range(radius):  # alternating a cross and a square approximates a disc
        vertical = dilate_along_axis(dilated, 0)
        dilated = np.maximum(vertical, dilate_along_axis(vertical if index % 2 else dilated, 1))
    return dilated


def downsample_by_maximum(ink: np.ndarray, factor: int) -> np.ndarray:
    """Keep the maximum of each block of `factor` pixels a side, so that no thin stroke fades."""
    for axis in (0, 1):
        ink = np.maximum.reduceat(ink, np.arange(0, ink.shape[axis], factor), axis)
    return ink
