"""Plain SGD on dense layers, as a bare NumPy loop on one BLAS thread: no layers, checks or history."""

import numpy as np
from threadpoolctl import threadpool_limits

import mnistlib as ml

from ..settings import Predict, Settings, Train


def prepare(data: ml.Dataset, settings: Settings) -> Train:
    """See the package's docstring. Each batch is converted from uint8, and d_logits carries the rate."""
    rows, labels = data.images.reshape(len(data), -1), data.require_labels()

    @threadpool_limits.wrap(limits=1)
    def train(seed: int) -> Predict:
        net, rng = settings.build_network(seed), np.random.default_rng(seed)
        values = [parameter.value for parameter in net.get_parameters()]
        layers = list(zip(values[::2], values[1::2], strict=True))
        for _ in range(settings.epochs):
            order = rng.permutation(len(rows))
            for start in range(0, len(rows), settings.batch_size):
                indices = order[start : start + settings.batch_size]
                inputs = [rows[indices] * np.float32(1 / 255)]
                for weights, biases in layers[:-1]:
                    inputs.append(np.maximum(inputs[-1] @ weights + biases, 0))
                logits = inputs[-1] @ layers[-1][0] + layers[-1][1]
                gradient = np.exp(logits - logits.max(axis=1, keepdims=True))
                gradient /= gradient.sum(axis=1, keepdims=True)
                gradient[np.arange(len(indices)), labels[indices]] -= 1
                gradient *= settings.learning_rate / len(indices)
                for x, (weights, biases) in zip(inputs[::-1], layers[::-1], strict=True):
                    d_weights, d_biases = x.T @ gradient, gradient.sum(axis=0)
                    if x is not inputs[0]:
                        gradient = (gradient @ weights.T) * (x > 0)
                    weights -= d_weights
                    biases -= d_biases
        return net.predict

    return train
