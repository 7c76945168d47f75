"""Measuring a trained network: its loss and accuracy, and classification metrics beyond those."""

import numpy as np
from numpy.typing import ArrayLike

from ..data.dataset import to_labels
from ..model.network import Network
from ..nn.losses import Loss, cross_entropy
from .batches import AnyDataset
from .evaluation import compute_metrics


def evaluate(
    net: Network, data: AnyDataset, loss: Loss = cross_entropy, *, check_input: bool = True
) -> tuple[float, float | None]:
    """The mean loss and the accuracy on `data`, in inference mode, with every example weighted equally.

    The accuracy is None unless the targets are labels.
    """
    mean_loss, accuracy = compute_metrics(net, data, loss)
    if check_input:
        net.validate_input(net.to_batch(data))
        if accuracy is not None:
            net.validate_orientation(data, accuracy)
    return mean_loss, accuracy


def confusion_matrix(labels: ArrayLike, predictions: ArrayLike, classes: int | None = None) -> np.ndarray:
    """matrix[a, b] counts the examples of class a that were predicted as b."""
    example_count = np.size(labels)
    actual, predicted = to_labels(labels, example_count), to_labels(predictions, example_count)
    min_class_count = int(max(actual.max(initial=0), predicted.max(initial=0))) + 1
    classes = classes or min_class_count
    if classes < min_class_count:
        raise ValueError(f"the label {min_class_count - 1} is out of range for classes={classes}")
    return np.bincount(actual * classes + predicted, minlength=classes * classes).reshape(classes, classes)


def precision_and_recall(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each class: the fraction of its predictions that are correct, and of its examples that are found.

    A class with no predictions, or no examples, gets NaN.
    """
    with np.errstate(invalid="ignore"):
        return matrix.diagonal() / matrix.sum(axis=0), matrix.diagonal() / matrix.sum(axis=1)


def calibration(
    probabilities: np.ndarray, labels: ArrayLike, bins: int = 10
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A reliability diagram: the mean confidence, accuracy and size of each non-empty confidence bin."""
    confidence = probabilities.max(axis=1)
    is_correct = probabilities.argmax(axis=1) == to_labels(labels, len(probabilities))
    bin_index = np.minimum((confidence * bins).astype(int), bins - 1)
    bin_counts = np.bincount(bin_index)
    is_used = bin_counts > 0
    return (
        np.bincount(bin_index, confidence)[is_used] / bin_counts[is_used],
        np.bincount(bin_index, is_correct)[is_used] / bin_counts[is_used],
        bin_counts[is_used],
    )


def error_bar(accuracy: float, count: int) -> float:
    """The 95% margin of error of an accuracy that was measured on `count` examples.

    This is the normal approximation, which needs at least about ten errors.
    """
    return 1.96 * (accuracy * (1 - accuracy) / count) ** 0.5
