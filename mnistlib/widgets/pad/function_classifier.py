"""A user-written function as a classifier, with validation of everything that it returns."""

import traceback
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ...preprocessing.rasterisation import from_strokes

ProbabilityFunction = Callable[[np.ndarray], ArrayLike]

PROBE_STROKES = [(0, 0), (60, 0), (25, 100)], [(0, 0), (0, 100)], [(0, 0), (0, 100), (60, 100)]
SUM_TOLERANCE = 0.01


class FunctionClassifier:
    """Wraps `function`, which maps uint8 images (n, 28, 28) to probabilities (n, class_count).

    The constructor calls it on a small batch, so that an error appears in the cell that creates the pad.
    """

    def __init__(self, function: ProbabilityFunction) -> None:
        self.function = function
        self.name = getattr(function, "__name__", "<lambda>").replace("<lambda>", "the function")
        self.class_count = 0  # unknown until the first call
        probe_images = np.array([from_strokes([stroke]) for stroke in PROBE_STROKES])
        self.class_count = self.predict_proba(probe_images).shape[1]
        self.predict_proba(probe_images[:1])  # the pad's batch size, at which squeeze() drops an axis

    def predict_proba(self, images: np.ndarray) -> np.ndarray:
        """Return the function's probabilities for `images`, or raise a ValueError that names the fault."""
        try:
            result = self.function(images.copy())  # the function may modify its argument
        except Exception as error:
            source_line = next(iter(traceback.extract_tb(error.__traceback__)[1:]), None)
            location = f" at `{source_line.line}`" if source_line and source_line.line else ""
            raise ValueError(
                f"{self.name} raised {type(error).__name__}{location}: {str(error).strip()}. "
                f"Its one argument is a uint8 array of shape {images.shape}, with pixels from 0 to 255"
            ) from error
        probabilities = self._validate_shape(result, len(images))
        self._validate_values(probabilities)
        return probabilities

    def _validate_shape(self, result: ArrayLike | None, image_count: int) -> np.ndarray:
        expected = f"an array of probabilities of shape ({image_count}, {self.class_count or 'class_count'})"
        if result is None:
            raise ValueError(f"{self.name} returned None, not {expected}. Is a return statement missing?")
        try:
            array = np.array(result, np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{self.name} returned a {type(result).__name__}, not {expected}") from error
        row_count, column_count = array.shape if array.ndim == 2 else (0, 0)
        if row_count != image_count or column_count < 2 or self.class_count not in (0, column_count):
            raise ValueError(
                f"{self.name} returned shape {array.shape} for images of shape ({image_count}, 28, 28). "
                f"It must return {expected}: one row per image, and one column for each of 2 or more classes"
            )
        return array

    def _validate_values(self, probabilities: np.ndarray) -> None:
        if not np.isfinite(probabilities).all():
            raise ValueError(
                f"{self.name} returned NaN or infinity. Check that the pixels are divided by 255, that "
                "softmax subtracts each row's maximum, and that training did not diverge"
            )
        if probabilities.min() < 0 or probabilities.max() > 1 + SUM_TOLERANCE:
            raise ValueError(
                f"{self.name} returned values from {probabilities.min():.3g} to {probabilities.max():.3g}, "
                "but probabilities are between 0 and 1. If these are logits, apply softmax to them"
            )
        row_sums = probabilities.sum(axis=1)
        worst_sum = row_sums[np.abs(row_sums - 1).argmax()]
        if abs(worst_sum - 1) > SUM_TOLERANCE:
            raise ValueError(
                f"{self.name} returned a row that sums to {worst_sum:.3g}, but each image's probabilities "
                "must sum to 1. Apply softmax to each row (axis=1)"
            )
