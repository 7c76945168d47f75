"""Foreground segmentation: separating handwriting from paper, shadows, rules and specks."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from .components import find_components, select_writing
from .contrast import Contrast, apply_black_tophat, compute_contrast
from .morphology import dilate_3x3, dilate_strokes, downsample_by_maximum, measure_max_width
from .normalisation import crop_to_ink
from .rules import remove_rules

MIN_IMAGE_SIZE = 8
MIN_WRITING_SIZE = 0.02  # as a fraction of the image's longer side; smaller marks are specks
WORKING_HEIGHT = 56  # the writing is resampled to between about one and two times this many pixels
BLANK_IMAGE_MESSAGE = "the image is blank: no handwriting differs from the background"

# Fractions of the pen's contrast.
DETECTION_THRESHOLD = 0.35
FAINT_STROKE_THRESHOLD = 0.2
MIN_EDGE_CONTRAST = 0.45

SHARPENING = 0.6  # the fraction of the blurred image that unsharp masking subtracts
INTENSITY_RANGE = (0.1, 0.7)  # the fractions of the pen's contrast that become 0 and 1


class Ink(NamedTuple):
    """The handwriting of an image. Position (x, y) in `values` is origin + pixel_size * (x, y) there."""

    values: np.ndarray  # (height, width): 0 on the paper and 1 inside a stroke
    origin: np.ndarray
    pixel_size: float


def segment_digit(pixels: np.ndarray) -> np.ndarray:
    """Return the digit in uint8 `pixels` (height, width, 3) as light ink, with MNIST's stroke width."""
    return dilate_strokes(crop_to_ink(segment_ink(pixels).values))


def segment_ink(pixels: np.ndarray) -> Ink:
    """Find the handwriting in uint8 `pixels` (height, width, 3)."""
    image_size = max(pixels.shape[:2])
    if image_size < MIN_IMAGE_SIZE:
        raise ValueError(f"the image must be at least {MIN_IMAGE_SIZE} pixels on a side, got {image_size}")
    contrast, mask = _detect_writing(compute_contrast(pixels))
    (region,) = ndimage.find_objects(mask.view(np.uint8))
    contrast, mask = contrast[region].clip(0), mask[region]

    # Unsharp masking reopens the loops and gaps that blur has closed in small writing.
    ink = (contrast - SHARPENING * ndimage.gaussian_filter(contrast, 1, mode="constant")) * mask
    ink /= max(np.percentile(ink[mask], 95), 1)

    size = max(ink.shape[0], ink.shape[1] // 16)
    if size < WORKING_HEIGHT:
        zoom = -(-WORKING_HEIGHT // size)
        ink, pixel_size = ndimage.zoom(ink, zoom, grid_mode=True, mode="grid-constant"), 1 / zoom
    else:
        ink, pixel_size = downsample_by_maximum(ink, size // WORKING_HEIGHT), size // WORKING_HEIGHT
    low, high = INTENSITY_RANGE
    origin = np.array([region[1].start, region[0].start])
    return Ink(((ink - low) / (high - low)).clip(0, 1), origin, pixel_size)


def _detect_writing(image: Contrast) -> tuple[np.ndarray, np.ndarray]:
    """Return the contrast without rules and shadows, and a mask that covers the writing."""
    contrast = remove_rules(image.values, image.noise_floor)

    # The first pass measures the pen's contrast and width. The second keeps only features that narrow.
    mask = _threshold_writing(contrast, max(image.noise_floor, DETECTION_THRESHOLD * contrast.max()))
    pen_contrast = np.percentile(contrast[mask], 90)
    max_width = measure_max_width(mask)
    # Ink has sharp edges, whereas uneven illumination changes gradually.
    (region,) = ndimage.find_objects(dilate_3x3(dilate_3x3(mask)).view(np.uint8))
    edge_contrast = ndimage.morphological_gradient(contrast[region], max(contrast.shape) // 30 + 3)
    if np.percentile(edge_contrast[mask[region]], 90) < MIN_EDGE_CONTRAST * pen_contrast:
        raise ValueError(BLANK_IMAGE_MESSAGE)
    # The filter reflects the image at its edge, which doubles the width of a stroke there.
    contrast = np.minimum(contrast, apply_black_tophat(image.brightness, 2 * max_width + 3))
    mask = _threshold_writing(contrast, max(image.noise_floor, DETECTION_THRESHOLD * pen_contrast))
    # Hysteresis: fainter ink counts too, where it is connected to the writing.
    faint = find_components(contrast, max(image.noise_floor / 2, FAINT_STROKE_THRESHOLD * pen_contrast))
    return contrast, dilate_3x3(faint.create_mask(faint.compute_overlap(mask) > 0))


def _threshold_writing(contrast: np.ndarray, threshold: float) -> np.ndarray:
    """Return a mask of the writing's components above `threshold`."""
    components = find_components(contrast, threshold)
    is_writing = select_writing(components)
    min_size = max(MIN_IMAGE_SIZE / 2, MIN_WRITING_SIZE * max(contrast.shape))
    if components.sizes[is_writing].max(initial=0) < min_size:
        raise ValueError(BLANK_IMAGE_MESSAGE)
    return components.create_mask(is_writing)
