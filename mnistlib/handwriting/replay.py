"""Choosing the old examples that fine-tuning replays, so that the network does not forget them."""

from functools import cache

import numpy as np

from ..data.dataset import Dataset
from ..data.mnist import load_split
from ..model.network import Network

BLOB_COUNT = 6000


def get_default_replay_set(net: Network) -> Dataset:
    """MNIST's training set, if that is what `net` was trained on."""
    if not net.is_trained_on_mnist:
        raise ValueError(
            "replay= is required, because this network was not trained on MNIST's ten digits; "
            "pass the Dataset that it was trained on"
        )
    return _load_training_set()


@cache
def _load_training_set() -> Dataset:
    return load_split("train")


def generate_replay_set(net: Network) -> Dataset:
    """Random 28x28 blobs, labelled by `net`: a substitute for its training data (pseudo-rehearsal)."""
    rng, coordinates = np.random.default_rng(0), np.linspace(-1, 1, 28)
    gaussian_basis = np.exp(-((3.4 * (coordinates[:, None] - np.linspace(-1, 1, 7))) ** 2))
    noise = gaussian_basis @ rng.normal(size=(BLOB_COUNT, 7, 7)) @ gaussian_basis.T  # smooth, (n, 28, 28)
    offset, y_falloff, x_falloff, brightness = rng.random((4, BLOB_COUNT, 1, 1))
    envelope = 4 * offset - 7 * (y_falloff * coordinates[:, None] ** 2 + x_falloff * coordinates**2)
    pixels = (noise + envelope).clip(0, 1) * (80 + 175 * brightness) * rng.uniform(0.7, 1, noise.shape)
    images = pixels.astype(np.uint8)
    return Dataset(images, net.predict(images, check_input=False), class_names=net.class_names, max_value=255)


def find_hard_negatives(replay: Dataset, queries: Dataset, max_count: int) -> Dataset:
    """The examples of `replay` that are most at risk: similar to one of `queries`, but of another class."""
    if len(queries) == 0:
        return replay[:0]
    queries = queries[-64:]  # bounds the time and memory of the search
    rows = queries.images.reshape(len(queries), -1).astype(np.float32)
    similarity = np.empty((len(rows), len(replay)), np.float32)
    for start in range(0, len(replay), 256):
        block = replay.images[start : start + 256].reshape(-1, rows.shape[1]).astype(np.float32)
        similarity[:, start : start + 256] = rows @ block.T / np.sqrt(np.vecdot(block, block) + 1)
    similarity[queries.require_labels()[:, None] == replay.labels] = 0
    count_per_query = min(max_count // max(len(rows), 8), len(replay) - 1)
    return replay[np.unique(np.argpartition(-similarity, count_per_query)[:, :count_per_query])]
