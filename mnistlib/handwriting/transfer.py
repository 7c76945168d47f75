"""Transfer learning: a classifier for new symbols on the frozen features of a trained network.

Convolutions that were trained on digits detect strokes, corners and loops, which other symbols have
too. So only the head (the layers from the first Dense one on) is replaced, by one Dense layer.
"""

import numpy as np

from ..data.dataset import Dataset
from ..model.network import Network
from ..nn.layers import Dense
from ..nn.losses import one_hot
from ..runtime.parallel import limit_blas_threads

RIDGE_PENALTY = 0.3  # relative to the mean squared norm of the centred features
LOGIT_SCALE = 12  # the regression's outputs are between about 0 and 1, too close together for softmax
ABSENT_CLASS_LOGIT = -100
MAX_FEATURE_VALUES = 250_000_000  # examples times features: 1 GB


def train_head(net: Network, examples: Dataset) -> Network:
    """Return a new network for the classes of `examples`, of which a few of each class are enough.

    net: a trained network, such as `pretrained()`, which is not modified. If it has no convolutions,
        the features are the pixels.
    examples: labelled images. A class that is named but has no example gets a probability of 0.
    """
    if not isinstance(net, Network):
        raise ValueError(f"net must be a Network, such as pretrained(), got {type(net).__name__}")
    if not isinstance(examples, Dataset) or len(examples) == 0:
        raise ValueError(f"examples must be a non-empty Dataset(images, labels), got {examples!r:.80}")
    labels, class_count, class_names = examples.require_labels(), examples.classes, examples.class_names
    if class_names and len(class_names) < class_count:
        raise ValueError(f"examples has the label {labels.max()}, but only {len(class_names)} class_names")
    if class_count < 2:
        raise ValueError("examples has one class; it needs two or more, in its labels or its class_names")
    sample_weights = np.ones(len(labels), np.float32) if examples.weights is None else examples.weights
    if not sample_weights.any():
        raise ValueError("every example has weight 0, so there is nothing to learn")
    depth = next((index for index, layer in enumerate(net.layers) if isinstance(layer, Dense)), None)
    if depth is None:
        raise ValueError("net must have a Dense layer, which marks the start of its head")
    feature_count = net.activations(examples[0], depth).size
    if len(examples) > (max_example_count := MAX_FEATURE_VALUES // feature_count):
        raise ValueError(f"examples has {len(examples):,} images, above the limit of {max_example_count:,}")

    with limit_blas_threads():
        features = net.activations(examples, depth)
        weights, biases = fit_ridge_regression(features, one_hot(labels, class_count), sample_weights)
    is_present = np.bincount(labels, sample_weights, class_count) > 0

    result = Network([*net.layers[:depth], Dense(feature_count, class_count)], net.input_shape)
    head_weights, head_biases = result.get_parameters()[-2:]
    head_weights.value = LOGIT_SCALE * weights
    head_biases.value = np.where(is_present, LOGIT_SCALE * biases, ABSENT_CLASS_LOGIT)
    result.class_names = class_names and list(class_names)
    result.input_profile, result.is_classifier = net.input_profile, True
    result.record_images(examples)
    return result


def fit_ridge_regression(
    features: np.ndarray, targets: np.ndarray, sample_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the W and b that minimise |features @ W + b - targets|² + penalty * |W|², in closed form."""
    sample_weights = sample_weights / sample_weights.mean()
    feature_mean, target_mean = (sample_weights @ values / len(values) for values in (features, targets))
    row_scales = np.sqrt(sample_weights)[:, None]
    X, Y = (features - feature_mean) * row_scales, (targets - target_mean) * row_scales
    penalty = RIDGE_PENALTY * float(np.vdot(X, X)) / len(X) + 1e-6

    # Both forms give the same W. The first solves one equation per example, the second one per feature.
    if len(X) < X.shape[1]:
        W = X.T @ np.linalg.solve(X @ X.T + penalty * np.eye(len(X)), Y)
    else:
        W = np.linalg.solve(X.T @ X + penalty * np.eye(X.shape[1]), X.T @ Y)
    return W, target_mean - feature_mean @ W
