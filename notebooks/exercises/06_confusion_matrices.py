"""The exercises of notebook 6: solutions, cases and hints."""

import numpy as np
from mnistlib.exercises import exercise


def observe_counts(matrix, *arguments):
    if isinstance(matrix, np.ndarray) and matrix.dtype.kind == "f":
        assert (matrix % 1).any(), "Counts are whole numbers: start from np.zeros(shape, int)."
    return matrix


@exercise(
    hint="Example `i` adds 1 to `matrix[labels[i], predictions[i]]`.",
    cases=lambda rng: [
        (np.array([0, 0, 0, 1]), np.array([0, 1, 1, 1]), 3),
        (*rng.integers(4, size=(2, 30)), 4),
        (*rng.integers(2, size=(2, 1500)), 2),
    ],
    mistakes={
        "Rows are labels, and columns are predictions.": ("return matrix", "return matrix.T"),
        "Each example must add 1. With index arrays, += counts a repeated cell only once, so use a loop.": (
            "+= 1",
            "= 1",
        ),
        "Count every example, the correct ones and the mistakes.": [
            ("+= 1", "+= labels[i] != predictions[i]"),
            ("+= 1", "+= labels[i] == predictions[i]"),
        ],
        "The matrix has class_count rows and columns, even if a class never occurs.": [
            ("(class_count, class_count)", f"({size},) * 2") for size in ("labels.max() + 1", "10")
        ],
        "A byte overflows after 255. Use int for the counts.": (", int)", ", np.uint8)"),
        "Loop over the examples, not the classes.": ("len(labels)", "class_count"),
    },
    observe=observe_counts,
)
def count_confusions(labels, predictions, class_count):
    matrix = np.zeros((class_count, class_count), int)
    for i in range(len(labels)):
        matrix[labels[i], predictions[i]] += 1
    return matrix


@exercise(
    hint="TP + FP is the sum of a column, and TP + FN is the sum of a row. Summing along axis 0 gives the "
    "column sums.",
    cases=lambda rng: [(np.array([[8, 2], [1, 4]]),), (rng.integers(1, 50, size=(4, 4)),)],
    mistakes={
        "Precision divides by a column's sum, and recall by a row's.": [
            ("matrix.sum", "matrix.T.sum"),
            ("axis=0", "axis=1"),
            ("axis=1", "axis=0"),
            "return (matrix.diagonal() / matrix.sum(),) * 2",
        ],
        "A row's or a column's sum already includes the true positives.": (
            "hits = matrix.diagonal()\nreturn hits / (hits + matrix.sum(axis=0)), hits / "
            "(hits + matrix.sum(axis=1))"
        ),
        "Divide only the diagonal, which holds the true positives.": (".diagonal()", ""),
        "Return one value for each class, not their mean.": (
            "return precision, recall",
            "return precision.mean(), recall.mean()",
        ),
    },
)
def compute_precision_and_recall(matrix):
    precision = matrix.diagonal() / matrix.sum(axis=0)
    recall = matrix.diagonal() / matrix.sum(axis=1)
    return precision, recall


@exercise(
    hint="Divide both sides by 1.96, square them, and solve for $n$.",
    cases=lambda rng: [(0.8, 0.02), (0.98, 0.001), (round(rng.uniform(0.6, 0.9), 3), 0.01)],
    mistakes={
        "The 1.96 is squared too.": ("(1.96 / margin)", "1.96 / margin"),
        "The margin is squared too.": ("(1.96 / margin) ** 2", "1.96**2 / margin"),
        "The margin of error is 1.96 standard errors.": [("1.96", "1"), ("1.96", "2")],
        "Do not round the result.": [
            f"return {function}(accuracy * (1 - accuracy) * (1.96 / margin) ** 2)"
            for function in ("int", "round", "np.ceil")
        ],
        "A smaller margin needs more examples: divide by it.": ("1.96 / margin", "margin / 1.96"),
        "Squaring removes the root from accuracy * (1 - accuracy).": [
            ("accuracy * (1 - accuracy)", f"(accuracy * (1 - accuracy)) ** {power}") for power in (0.5, 2)
        ],
    },
)
def compute_sample_size(accuracy, margin):
    return accuracy * (1 - accuracy) * (1.96 / margin) ** 2
