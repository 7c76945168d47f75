"""Bounding boxes, as arrays (..., 2, 2) that hold the minimum corner and the maximum corner."""

import numpy as np

MAX_GROWTH_STEPS = 32


def compute_sizes(boxes: np.ndarray) -> np.ndarray:
    """Return the longer side of each of `boxes` (n, 2, 2)."""
    return (boxes[:, 1] - boxes[:, 0]).max(axis=1)


def select_nearby_components(boxes: np.ndarray, main_index: int) -> np.ndarray:
    """Return a mask of the strokes or connected components that belong with the one at `main_index`.

    The allowed distance grows with a component's size, so the detached top bar of a 5 is selected
    and a stray dot is not.
    """
    sizes = compute_sizes(boxes)
    max_distances = np.where(sizes >= 0.3 * sizes[main_index], 3 * sizes, sizes)
    selected = np.arange(len(boxes)) == main_index
    for _ in range(MAX_GROWTH_STEPS):  # each step extends the bounding box of the selection
        selected, previous = compute_gaps(merge_boxes(boxes[selected]), boxes) <= max_distances, selected
        if (selected == previous).all():
            break
    return selected


def merge_boxes(boxes: np.ndarray) -> np.ndarray:
    """Return the bounding box (2, 2) of `boxes` (n, 2, 2)."""
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])


def compute_gaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the distances between broadcast boxes (..., 2, 2), which are negative where they overlap."""
    return np.maximum(boxes[..., 0, :] - others[..., 1, :], others[..., 0, :] - boxes[..., 1, :]).max(axis=-1)
