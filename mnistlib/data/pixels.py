"""Converting arrays of any scale to uint8 pixels."""

import math

import numpy as np
from numpy.typing import ArrayLike

TOLERANCE = 1e-6  # relative, for rounding errors in floating-point pixels
MIN_PEAK = 128  # of 255; a dimmer data set may have another scale, such as 0 to 16 or 0 to 100
CHUNK_PIXELS = 500_000  # converted at a time, to bound the temporary memory


def to_pixels(values: ArrayLike, max_value: float | None = None) -> np.ndarray:
    """Scale `values` from the range 0 to `max_value` to uint8.

    Without `max_value`, they must all lie between 0 and 1, or all be integers from 0 to 255.
    """
    array = np.asarray(values)
    if array.dtype.kind not in "buif" or array.ndim == 0:
        raise ValueError(f"images must be an array of numbers, got {type(values).__name__} of {array.dtype}")
    requires_integers = max_value is None
    max_value = infer_max_value(array) if max_value is None else max_value
    validate_max_value(max_value)
    if array.dtype == np.uint8 and max_value == 255:
        return array

    pixels = np.empty(array.shape, np.uint8)
    row_count = CHUNK_PIXELS // max(array[:1].size, 1) + 1
    for start in range(0, len(array), row_count):
        chunk = array[start : start + row_count].astype(np.float32)
        if index := find_invalid_index(chunk, max_value, requires_integers and max_value == 255):
            index[0] += start
            raise ValueError(
                f"images{index} is {array[tuple(index)]}, but pixels must be integers from 0 to 255, "
                "all lie between 0 and 1, or lie between 0 and a given max_value"
            )
        pixels[start : start + row_count] = scale_to_bytes(chunk, max_value)
    return pixels


def scale_to_bytes(values: np.ndarray, max_value: float) -> np.ndarray:
    """Scale valid values from the range 0 to `max_value` to uint8."""
    scaled = np.multiply(values, 255 / max_value, dtype=np.float32)
    return np.rint(scaled, out=scaled).astype(np.uint8)


def infer_max_value(array: np.ndarray) -> int:
    """The scale of `array`: 1 or 255. If it fits neither, the one that leaves fewer values invalid."""
    for values in (array[:1], array):  # the first image usually decides
        peak = np.fmax.reduce(values, axis=None, initial=0)  # fmax ignores NaN
        if peak > 1 + TOLERANCE:
            is_fraction = np.modf(values)[0] > 0 if values.dtype.kind == "f" else np.False_
            return 255 if np.sum((values > 1) & ~is_fraction) >= is_fraction.sum() else 1
    if 0 < peak < 2 / 255:
        raise ValueError(f"the largest pixel is {peak:.3g}: divided by 255 twice? If not, set max_value")
    return 1 if peak else 255


def find_invalid_index(values: np.ndarray, maximum: float, requires_integers: bool) -> list[int] | None:
    """The index of the first value that is not from 0 to `maximum`; None if all are."""
    valid_mask = (values >= 0) & (values <= (maximum if requires_integers else maximum * (1 + TOLERANCE)))
    if requires_integers and values.dtype.kind == "f":
        valid_mask &= values == np.rint(values)
    return None if valid_mask.all() else list(map(int, np.unravel_index(valid_mask.argmin(), values.shape)))


def validate_brightness(images: np.ndarray) -> None:
    """Raise if uint8 `images`, whose scale was not stated, are so dim that it is probably not 0 to 255."""
    if images[0].max() < MIN_PEAK and 0 < (peak := images.max()) < MIN_PEAK:
        raise ValueError(
            f"the brightest pixel is only {peak} of 255, so the scale is ambiguous; build or load the data "
            "with max_value (--max-value), the value of a fully inked pixel. max_value=255 keeps these pixels"
        )


def validate_max_value(max_value: float) -> None:
    """Raise unless `max_value` can be the value of a fully inked pixel."""
    if not (isinstance(max_value, int | float | np.number) and 0 < max_value < math.inf):
        raise ValueError(f"max_value must be a finite number > 0, got {max_value!r}")
