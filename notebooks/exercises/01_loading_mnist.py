"""The exercises of notebook 1: solutions, cases and hints."""

import numpy as np
from mnistlib.exercises import exercise


def observe_rows(rows, images):
    """float32 is precise enough for pixels."""
    return rows.astype(float) if isinstance(rows, np.ndarray) and rows.dtype == np.float32 else rows


@exercise(
    hint="`len(images)` is `n`. Reshape first, then divide by the largest value that a byte can hold.",
    cases=lambda rng: [
        (rng.integers(low, high, (count, 28, 28), np.uint8),)
        for count, low, high in [(3, 0, 256), (5, 9, 99), (1, 0, 256)]
    ],
    mistakes={
        "The shape is right. Now divide, so that 255 becomes 1.": (" / 255", ""),
        "The brightest pixel is 255, not 256.": ("/ 255", "/ 256"),
        "The range is right. Now reshape each image into a row. reshape returns a new "
        "array, so use its result.": ["return images / 255", "return images"],
        "Divide by 255, not by these images' own maximum or range, so that every batch has the same scale.": [
            ("/ 255", "/ images.max()"),
            ("/ 255", "/ np.ptp(images) - images.min() / np.ptp(images)"),
            ("/ 255", "/ images.max(axis=(1, 2))[:, None]"),
        ],
        "Each image needs a row of its own: the shape is (len(images), 784).": [
            ("len(images), 784", "-1"),
            ("len(images), 784", "784, -1"),
            ("len(images), 784", "-1, 28"),
            ("len(images), 784", "1, -1"),
        ],
        "Keep the pixels in their order, row after row: reshape with no transpose.": (
            "images.reshape",
            "images.swapaxes(1, 2).reshape",
        ),
    },
    observe=observe_rows,
)
def to_rows(images):
    return images.reshape(len(images), 784) / 255


@exercise(
    hint="`==` compares element by element. True counts as 1 and False as 0, so what is the mean of the "
    "result?",
    cases=lambda rng: [
        (np.array([7, 2, 1, 0]), np.array([7, 2, 4, 0])),
        tuple(rng.integers(3, size=(2, 41))),
        tuple(rng.integers(2, size=(2, 701))),
        (np.array([3, 5]), np.array([5, 3])),
    ],
    mistakes={
        "That is the number correct. Divide by the number of predictions.": (".mean()", ".sum()"),
        "Return a fraction from 0 to 1, not a percentage.": (".mean()", ".mean() * 100"),
        "That is the error rate. Count the predictions that equal their labels.": ("==", "!="),
        "That is one True or False for each prediction. Take their mean.": (".mean()", ""),
        "That is always 0 or 1. Take the mean of the comparisons, or divide their sum with /, not //.": (
            ".mean()",
            ".all()",
        ),
        "A difference of labels means nothing. Use ==.": [
            "return (predictions - labels).mean()",
            "return np.abs(predictions - labels).mean()",
            "return 1 - np.abs(predictions - labels).mean()",
        ],
        "Compare each prediction with its own label, not with all the labels.": [
            "return np.isin(predictions, labels).mean()",
        ],
    },
)
def compute_accuracy(predictions, labels):
    return (predictions == labels).mean()
