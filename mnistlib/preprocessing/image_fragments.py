"""Over-segmentation of a photographed number: connected components, cut where digits may touch."""

from itertools import pairwise

import numpy as np
from scipy import ndimage

from .components import find_components
from .fragments import MAX_FRAGMENTS, Fragments, detect_punctuation, estimate_digit_height
from .morphology import dilate_strokes
from .normalisation import normalise
from .segmentation import segment_ink

TOO_MANY_FRAGMENTS_MESSAGE = f"the ink has over {MAX_FRAGMENTS} fragments; crop the image to one number"
INK_THRESHOLD = 0.3
MAX_SLICES_PER_DIGIT = 12
# Lengths, in digit heights.
MAX_DOT_SIZE = 0.22
MIN_CUT_WIDTH = 0.6  # a narrower component is never cut
MIN_SLICE_WIDTH = 0.13


def split_image(pixels: np.ndarray, source_size: tuple[int, int]) -> Fragments:
    """Split the handwriting in `pixels`, which were downscaled from `source_size` (width, height)."""
    ink, origin, pixel_size = segment_ink(pixels)
    components = find_components(ink, INK_THRESHOLD)
    if len(components.boxes) > 10 * MAX_FRAGMENTS:  # dots included
        raise ValueError(TOO_MANY_FRAGMENTS_MESSAGE)
    component_boxes = components.boxes[:, :, ::-1]  # as (x, y)
    digit_height = estimate_digit_height(component_boxes)
    is_dot = components.sizes < min(MAX_DOT_SIZE * digit_height, components.sizes.max())
    mask = components.create_mask(~is_dot)
    points, labels, intensities = np.argwhere(mask)[:, ::-1], components.labels[mask], ink[mask]

    slices = []  # each is an array of indices into `points`
    for label in np.unique(labels):
        indices = np.flatnonzero(labels == label)
        x = points[indices, 0]
        slices += [
            indices[(x >= left) & (x < right)] for left, right in pairwise(_find_cuts(x, digit_height))
        ]
        if len(slices) > MAX_FRAGMENTS:
            raise ValueError(TOO_MANY_FRAGMENTS_MESSAGE)
    slices.sort(key=lambda indices: points[indices, 0].mean())

    def render(start: int, stop: int) -> np.ndarray:
        indices = np.concatenate(slices[start:stop])
        x, y = (coordinates - coordinates.min() for coordinates in points[indices].T)
        digit = np.zeros((y.max() + 1, x.max() + 1), np.float32)
        digit[y, x] = intensities[indices]
        return normalise(dilate_strokes(digit))

    boxes = np.array([(points[indices].min(axis=0), points[indices].max(axis=0) + 1) for indices in slices])
    return Fragments(
        boxes=((origin + boxes * pixel_size) * source_size / pixels.shape[1::-1]).clip(max=source_size),
        layout_boxes=boxes / digit_height,
        max_run_length=MAX_SLICES_PER_DIGIT,
        render=render,
        has_punctuation=detect_punctuation(component_boxes / digit_height),
    )


def _find_cuts(x: np.ndarray, digit_height: float) -> list[int]:
    """Return the slice boundaries of a component with pixels at `x`, preferring columns with little ink."""
    if np.ptp(x) < MIN_CUT_WIDTH * digit_height:
        return [x.min(), x.max() + 1]
    histogram = np.bincount(x - x.min())
    profile = ndimage.gaussian_filter1d(histogram, 0.03 * digit_height, output=float)
    cuts = [0, len(profile)]
    for column in np.argsort(profile, kind="stable").tolist():
        if all(abs(column - cut) >= MIN_SLICE_WIDTH * digit_height for cut in cuts):
            cuts.append(column)
    return sorted(x.min() + cut for cut in cuts)
