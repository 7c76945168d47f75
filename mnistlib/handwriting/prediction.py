"""Classifying one image, with a confidence threshold."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..model.network import Network

CONFIDENCE_THRESHOLD = 0.8


class Reading(NamedTuple):
    """The prediction for one image."""

    answer: int  # the most probable class
    sure: bool  # whether its probability exceeds CONFIDENCE_THRESHOLD
    probabilities: np.ndarray  # (classes,)


def read(net: Network, image: ArrayLike, *, check_input: bool = True) -> Reading:
    """Classify one image: return the most probable class, and whether the prediction is confident."""
    probabilities = net.predict_proba(_to_single_image_batch(net, image), check_input=check_input)[0]
    return Reading(
        int(probabilities.argmax()), bool(probabilities.max() > CONFIDENCE_THRESHOLD), probabilities
    )


def _to_single_image_batch(net: Network, image: ArrayLike) -> np.ndarray:
    batch = net.to_image_batch(image)
    if len(batch) != 1:
        raise ValueError(f"expected one image, got {len(batch)}")
    return batch
