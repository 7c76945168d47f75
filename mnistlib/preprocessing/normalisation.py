"""The steps by which MNIST was made: crop, scale to 20 pixels, centre in 28."""

from functools import lru_cache

import numpy as np

from ..data.image_statistics import DIGIT_BOX_SIZE, IMAGE_SIZE

PEN_WIDTH = 2.4  # stroke width of a typical MNIST digit, in pixels of the normalised image


def normalise(ink: np.ndarray) -> np.ndarray:
    """Convert light ink on black, of any size, to a uint8 image of shape (28, 28)."""
    return centre_by_mass(scale_to_box(crop_to_ink(ink)))


def crop_to_ink(ink: np.ndarray) -> np.ndarray:
    """Return the bounding box of the nonzero pixels."""
    rows, columns = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0))
    if len(rows) == 0:
        raise ValueError("the image is blank: every pixel is 0")
    return ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def scale_to_box(ink: np.ndarray, longer_side: int = DIGIT_BOX_SIZE) -> np.ndarray:
    """Resize by area averaging, keeping the aspect ratio, and stretch the maximum to 255."""
    height, width = (max(1, round(side * longer_side / max(ink.shape))) for side in ink.shape)
    resized = resize_by_area(ink, height, width)
    return np.rint(resized * (255 / resized.max())).astype(np.uint8)


def resize_by_area(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """Resize so that each output pixel is the mean of the input area that it covers."""
    row_weights = _compute_area_weights(image.shape[0], height)
    column_weights = _compute_area_weights(image.shape[1], width)
    return row_weights @ image.astype(np.float32) @ column_weights.T


@lru_cache(maxsize=256)
def _compute_area_weights(input_size: int, output_size: int) -> np.ndarray:
    """Return (output_size, input_size): the fraction of each output pixel that each input pixel covers."""
    edges = np.arange(input_size + 1) * output_size / input_size  # of the input pixels, in output pixels
    return np.diff((edges - np.arange(output_size)[:, None]).clip(0, 1)).astype(np.float32)


def compute_centre_of_mass(ink: np.ndarray) -> tuple[float, float]:
    """Return the intensity-weighted mean (row, column)."""
    row_sums, column_sums = ink.sum(axis=1), ink.sum(axis=0)
    row = row_sums @ np.arange(len(row_sums)) / row_sums.sum()
    column = column_sums @ np.arange(len(column_sums)) / column_sums.sum()
    return float(row), float(column)


def centre_by_mass(ink: np.ndarray) -> np.ndarray:
    """Pad to (28, 28) with the centre of mass on (14, 14), or as near as is possible without clipping."""
    height, width = ink.shape
    row, column = compute_centre_of_mass(ink)
    top = min(max(round(IMAGE_SIZE / 2 - row), 0), IMAGE_SIZE - height)
    left = min(max(round(IMAGE_SIZE / 2 - column), 0), IMAGE_SIZE - width)
    image = np.zeros((IMAGE_SIZE, IMAGE_SIZE), np.uint8)
    image[top : top + height, left : left + width] = ink
    return image
