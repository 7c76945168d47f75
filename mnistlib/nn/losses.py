"""Loss functions. Each returns the mean loss of a batch, and its gradient with respect to the outputs."""

from collections.abc import Callable

import numpy as np

Loss = Callable[..., tuple[float, np.ndarray]]  # (outputs, targets[, weights]) -> (loss, d_outputs)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """The logarithm of `softmax`, which stays finite where a probability rounds to zero."""
    # Subtracting the maximum changes no probability, and prevents overflow in exp.
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def softmax(logits: np.ndarray) -> np.ndarray:
    """Each row of logits as probabilities: positive, with a sum of 1."""
    return np.exp(log_softmax(np.asarray(logits)))


def one_hot(labels: np.ndarray, classes: int, smoothing: float = 0.0) -> np.ndarray:
    """Target probabilities (n, classes): 1 at the label, less the fraction `smoothing`, spread over all."""
    targets = np.zeros((len(labels), classes), np.float32)
    targets[np.arange(len(labels)), labels] = 1 - smoothing
    return targets + smoothing / classes if smoothing else targets


def cross_entropy(
    logits: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
) -> tuple[float, np.ndarray]:
    """Softmax, then -sum(targets * log(probabilities)), averaged over the batch.

    logits and targets are (batch, classes). weights (batch,) multiply each example's loss.
    """
    _validate_shapes(logits, targets)
    log_probabilities = log_softmax(logits)
    d_logits = (np.exp(log_probabilities) - targets) / len(logits)
    if weights is not None:
        targets, d_logits = targets * weights[:, None], d_logits * weights[:, None]
    return -float(np.vdot(targets, log_probabilities)) / len(logits), d_logits


def mean_squared_error(
    outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None
) -> tuple[float, np.ndarray]:
    """The mean of (outputs - targets) ** 2 over every element, as in PyTorch's MSELoss.

    outputs and targets are (batch, features). weights (batch,) multiply each example's loss.
    """
    _validate_shapes(outputs, targets)
    errors = outputs - targets
    weighted_errors = errors if weights is None else errors * weights[:, None]
    return float(np.vdot(weighted_errors, errors)) / errors.size, 2 * weighted_errors / errors.size


def _validate_shapes(outputs: np.ndarray, targets: np.ndarray) -> None:
    if outputs.shape != np.shape(targets):  # broadcasting would silently give a wrong loss
        raise ValueError(
            f"targets must have the shape of the outputs, {outputs.shape}, got {np.shape(targets)}; "
            "one_hot converts labels to targets"
        )
