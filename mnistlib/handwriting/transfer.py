"""Transfer learning: a classifier for new symbols on the frozen features of a trained network.

Convolutions that were trained on digits detect strokes, corners and loops, which other symbols have
too. So only the head (the layers from the first Dense one on) is replaced, by one Dense layer.
"""

import numpy as np

from ..data.dataset import Dataset
from ..model.network import Network
from ..nn.base import Layer
from ..nn.layers import Dense, Flatten
from ..nn.losses import one_hot
from ..nn.sequential import Sequential
from ..runtime.chunked_forward import run_forward_in_chunks
from ..runtime.parallel import limit_blas_threads

RIDGE_PENALTY = 0.3  # relative to the mean squared norm of the centred features
LOGIT_SCALE = 12  # the regression's outputs are between about 0 and 1, too close together for softmax
ABSENT_CLASS_LOGIT = -100
MAX_FEATURE_VALUES = 250_000_000  # examples times features: 1 GB


def train_head(net: Network, examples: Dataset, *, check_input: bool = True) -> Network:
    """Return a new network for the classes of `examples`, of which a few of each class are enough.

    net: a trained network, such as `pretrained()`, which is not modified. If it has no convolutions,
        the features are the pixels.
    examples: labelled images. A class that is named but has no example gets a probability of 0.
    check_input: whether to apply `net.validate_input` to `examples`.
    """
    validate_examples(net, examples, "examples", check_input)
    labels, class_count, class_names = examples.require_labels(), examples.classes, examples.class_names
    if class_names and len(class_names) < class_count:
        raise ValueError(f"examples has the label {labels.max()}, but only {len(class_names)} class_names")
    if class_count < 2:
        raise ValueError("examples has one class; it needs two or more, in its labels or its class_names")
    sample_weights = np.ones(len(labels), np.float32) if examples.weights is None else examples.weights
    first_features = compute_features(net, examples[0])
    if len(examples) > (max_example_count := MAX_FEATURE_VALUES // first_features.size):
        raise ValueError(f"examples has {len(examples):,} images, above the limit of {max_example_count:,}")

    features = compute_features(net, examples).reshape(len(examples), -1)
    weights, biases = fit_ridge_regression(features, one_hot(labels, class_count), sample_weights)
    is_present = np.bincount(labels, sample_weights, class_count) > 0

    flatten = [Flatten()] if first_features.ndim > 2 else []
    result = Network([*split_layers(net)[0], *flatten, Dense(len(weights), class_count)], net.input_shape)
    head_weights, head_biases = result.get_parameters()[-2:]
    head_weights.value = LOGIT_SCALE * weights
    head_biases.value = np.where(is_present, LOGIT_SCALE * biases, ABSENT_CLASS_LOGIT)
    result.class_names = class_names and list(class_names)
    result.input_profile, result.is_classifier = net.input_profile, True
    result.record_images(examples)
    return result


def validate_examples(net: Network, data: Dataset, name: str, check_input: bool) -> None:
    """Raise unless the argument `name`, `data`, holds images that `net` can learn from."""
    if not isinstance(net, Network):
        raise ValueError(f"net must be a Network, such as pretrained(), got {type(net).__name__}")
    if not isinstance(data, Dataset) or len(data) == 0:
        raise ValueError(f"{name} must be a non-empty Dataset(images, labels), got {data!r:.80}")
    if data.weights is not None and not data.weights.any():
        raise ValueError(f"every image of {name} has weight 0, so there is nothing to learn")
    try:
        batch = net.to_batch(data)
        if check_input:
            net.validate_input(batch)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def split_layers(net: Network) -> tuple[list[Layer], list[Layer]]:
    """The frozen layers, and the head, which starts at the first layer that is or holds a Dense one."""
    layers = _expand_sequentials(net.body)
    for index, layer in enumerate(layers):
        if any(isinstance(inner_layer, Dense) for inner_layer in layer.list_layers()):
            return layers[:index], layers[index:]
    raise ValueError("net must have a Dense layer, which marks the start of its head")


def _expand_sequentials(layer: Layer) -> list[Layer]:
    if type(layer) is not Sequential:  # a subclass, such as Residual, cannot be split
        return [layer]
    return [expanded for inner_layer in layer.layers for expanded in _expand_sequentials(inner_layer)]


def compute_features(net: Network, data: Dataset) -> np.ndarray:
    """The output of the frozen layers of `net`, with each example contiguous in memory."""
    return np.ascontiguousarray(run_forward_in_chunks(split_layers(net)[0], data.images, net.to_inputs))


@limit_blas_threads()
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
