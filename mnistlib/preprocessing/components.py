"""Connected components of an image's ink, and the selection of those that are handwriting."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from .boxes import compute_sizes, select_nearby_components

EIGHT_CONNECTIVITY = np.ones((3, 3))  # pixels that share only a corner are connected too


class Components(NamedTuple):
    """The connected components of a thresholded image."""

    labels: np.ndarray  # (height, width): 0 on the background, index + 1 on each component
    boxes: np.ndarray  # (n, 2, 2): the minimum and the exclusive maximum (row, column)
    masses: np.ndarray  # (n,): the sum of the contrast

    @property
    def sizes(self) -> np.ndarray:
        """The longer side of each bounding box."""
        return compute_sizes(self.boxes)

    def compute_overlap(self, mask: np.ndarray) -> np.ndarray:
        """Return the fraction (n,) of each component's pixels that lie in `mask`."""
        is_ink = self.labels > 0
        return np.bincount(self.labels[is_ink], mask[is_ink])[1:] / np.bincount(self.labels[is_ink])[1:]

    def create_mask(self, is_selected: np.ndarray) -> np.ndarray:
        """Return the pixel mask of the components for which `is_selected` (n,) is True."""
        return np.concatenate([[False], is_selected]).take(self.labels)


def find_components(contrast: np.ndarray, threshold: float) -> Components:
    """Label the connected regions in which `contrast` exceeds `threshold`."""
    mask = contrast > threshold
    labels, _ = ndimage.label(mask, EIGHT_CONNECTIVITY)
    boxes = [[(y.start, x.start), (y.stop, x.stop)] for y, x in ndimage.find_objects(labels)]
    masses = np.bincount(labels[mask], contrast[mask])[1:]
    return Components(labels, np.array(boxes, int).reshape(-1, 2, 2), masses)


def select_writing(components: Components, is_eligible: np.ndarray | None = None) -> np.ndarray:
    """Return a mask (n,) of the most prominent component and those near it, without specks."""
    sizes = components.sizes
    is_selected = np.ones(len(sizes), bool) if is_eligible is None else is_eligible.copy()
    if is_selected.any():
        main_index = int((components.masses * sizes)[is_selected].argmax())
        is_selected[is_selected] = select_nearby_components(components.boxes[is_selected], main_index)
    return is_selected & (sizes >= 0.05 * sizes[is_selected].max(initial=0))
