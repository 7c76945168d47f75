"""Rasterisation: pen strokes, as lists of (x, y) points with y pointing down, to an image."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from .boxes import compute_sizes, select_nearby_components
from .normalisation import (
    DIGIT_BOX_SIZE,
    IMAGE_SIZE,
    PEN_WIDTH,
    normalise,
    scale_to_box,
)

Strokes = Iterable[ArrayLike]

SUPERSAMPLING_FACTOR = 5  # strokes are drawn this many times too large, and downscaling antialiases them
MAX_POINTS = 1_000_000
SEGMENT_CHUNK_SIZE = 4096  # bounds the memory that a long drawing needs


def from_strokes(strokes: Strokes, pen_width: float = PEN_WIDTH) -> np.ndarray:
    """Convert a drawing of any size and position to a (28, 28) image like those in MNIST."""
    if not 0 < pen_width <= DIGIT_BOX_SIZE / 2:
        raise ValueError(f"pen_width must be above 0 and at most {DIGIT_BOX_SIZE // 2}, got {pen_width}")
    return rasterise_normalised(remove_outlier_strokes(validate_strokes(strokes)), pen_width)


def rasterise_normalised(strokes: list[np.ndarray], pen_width: float = PEN_WIDTH) -> np.ndarray:
    """Draw all of the validated `strokes` as a normalised (28, 28) image."""
    points = np.concatenate(strokes)
    origin, extent = points.min(axis=0), np.ptp(points, axis=0).max()
    # The path is scaled before it is drawn, so the stroke width is the same for every drawing.
    fine_width = SUPERSAMPLING_FACTOR * pen_width
    fine_extent = SUPERSAMPLING_FACTOR * DIGIT_BOX_SIZE - fine_width
    scaled = [(stroke - origin) / (extent or 1) * fine_extent + fine_width for stroke in strokes]
    return normalise(rasterise_strokes(scaled, round(fine_extent + 2 * fine_width), fine_width))


def rasterise_unnormalised(strokes: Strokes, pad_size: float) -> np.ndarray:
    """Downscale the whole pad to (28, 28) with no cropping or centring, to show why they are needed."""
    size = SUPERSAMPLING_FACTOR * IMAGE_SIZE
    scaled = [stroke.clip(0, pad_size) * (size - 1) / pad_size for stroke in validate_strokes(strokes)]
    return scale_to_box(rasterise_strokes(scaled, size, SUPERSAMPLING_FACTOR * PEN_WIDTH), IMAGE_SIZE)


def validate_strokes(strokes: Strokes) -> list[np.ndarray]:
    """Return the non-empty strokes, each as a float array (point_count, 2)."""
    return list(index_strokes(strokes).values())


def index_strokes(strokes: Strokes) -> dict[int, np.ndarray]:
    """Validate `strokes`, and return the non-empty ones by their index in the input."""
    if not isinstance(strokes, Iterable):
        raise ValueError(f"strokes must be a list of lists of (x, y) points, got {type(strokes).__name__}")
    arrays, point_count = {}, 0
    for index, stroke in enumerate(strokes):
        message = f"strokes[{index}] must be a list of (x, y) points, as in [[(0, 0), (5, 9)]]"
        try:
            points = np.asarray(stroke, np.float64)
        except (ValueError, TypeError, OverflowError) as error:
            raise ValueError(message) from error
        if points.size == 0:
            continue
        if points.ndim != 2 or points.shape[1] != 2:
            raise ValueError(message)
        if not (np.abs(points) < 1e300).all():
            raise ValueError(f"strokes[{index}] has a coordinate that is not a finite number")
        point_count += len(points)
        if point_count > MAX_POINTS:
            raise ValueError(f"strokes has more than the limit of {MAX_POINTS:,} points")
        arrays[index] = points
    if not arrays:
        raise ValueError("the drawing is empty: strokes has no points")
    return arrays


def compute_stroke_boxes(strokes: list[np.ndarray]) -> np.ndarray:
    """Return (stroke_count, 2, 2): the minimum and maximum (x, y) of each stroke."""
    return np.array([(stroke.min(axis=0), stroke.max(axis=0)) for stroke in strokes])


def is_dotted(boxes: np.ndarray) -> bool:
    """Return whether the strokes with these bounding boxes are the dots or dashes of a larger figure."""
    stroke_size = compute_sizes(boxes).max()
    return len(boxes) > 8 and bool(stroke_size < np.ptp(boxes[:, :, 1]) / 4)


def remove_outlier_strokes(strokes: list[np.ndarray]) -> list[np.ndarray]:
    """Drop dots and small distant strokes, which would enlarge the bounding box and shrink the digit."""
    boxes = compute_stroke_boxes(strokes)
    if is_dotted(boxes):
        return strokes
    sizes = compute_sizes(boxes)
    is_inlier = select_nearby_components(boxes, int(sizes.argmax())) & (sizes >= 0.06 * sizes.max())
    return [strokes[index] for index in np.flatnonzero(is_inlier)]


def rasterise_strokes(strokes: list[np.ndarray], size: int, pen_width: float) -> np.ndarray:
    """Return a (size, size) mask of the pixels that a round pen covers along `strokes`, given in pixels."""
    row_offsets, column_offsets = _get_disc_offsets(round(pen_width**2 / 4))
    margin = int(row_offsets.max())  # room for a disc that is centred on the image's edge
    row_stride = size + 2 * margin
    # Line segments join consecutive points. A stroke's last point is joined to itself, so a dot shows.
    starts = np.concatenate(strokes)
    ends = np.concatenate([part for stroke in strokes for part in (stroke[1:], stroke[-1:])])
    # Rounding to 6 decimals first sends a point midway between two pixels the same way at any scale.
    starts, ends = (np.rint(points.round(6)).clip(0, size - 1) + margin for points in (starts, ends))

    centre_line = np.zeros(row_stride**2, bool)
    for first in range(0, len(starts), SEGMENT_CHUNK_SIZE):
        chunk = slice(first, first + SEGMENT_CHUNK_SIZE)
        x, y = _sample_segments(starts[chunk], ends[chunk]).T
        centre_line[y * row_stride + x] = True
    mask = np.zeros_like(centre_line)
    mask[np.flatnonzero(centre_line)[:, None] + (row_offsets * row_stride + column_offsets)] = True
    return mask.reshape(row_stride, row_stride)[margin : margin + size, margin : margin + size]


def _sample_segments(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Return the (x, y) of every pixel on the line segments, each without its end point."""
    deltas = ends - starts
    sample_counts = np.abs(deltas).max(axis=1).clip(1).astype(np.intp)
    segment_indices = np.repeat(np.arange(len(starts)), sample_counts)
    steps = np.arange(len(segment_indices)) - (sample_counts.cumsum() - sample_counts)[segment_indices]
    fractions = (steps / sample_counts[segment_indices])[:, None]
    return np.rint(starts[segment_indices] + fractions * deltas[segment_indices]).astype(np.intp)


@cache
def _get_disc_offsets(radius_squared: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and column offsets of all pixels in a disc."""
    radius = int(radius_squared**0.5)
    rows, columns = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    is_inside = rows**2 + columns**2 <= radius_squared
    return rows[is_inside], columns[is_inside]
