"""Choosing the old examples that fine-tuning replays, so that the network does not forget them."""

from functools import cache

import numpy as np

from ..data.dataset import Dataset
from ..data.mnist import load_split
from ..model.network import Network

RANDOM_REPLAY_COUNT = 2000
HARD_NEGATIVE_COUNT = 2000
MAX_QUERY_COUNT = 64  # misclassified examples for which hard negatives are sought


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


def select_replay_examples(
    replay: Dataset, misclassified: Dataset, replay_multiplier: int, rng: np.random.Generator
) -> Dataset:
    """A random sample of `replay`, and the hard negatives of the `misclassified` new examples."""
    random_indices = rng.integers(len(replay), size=replay_multiplier * RANDOM_REPLAY_COUNT)
    queries = misclassified[-MAX_QUERY_COUNT:]
    hard_indices = find_hard_negatives(replay, queries, replay_multiplier * HARD_NEGATIVE_COUNT)
    return replay[np.union1d(random_indices, hard_indices)]


def find_hard_negatives(replay: Dataset, queries: Dataset, max_count: int) -> np.ndarray:
    """The indices of the examples most at risk: similar to a query, but of another class."""
    if len(queries) == 0:
        return np.zeros(0, int)
    rows = queries.images.reshape(len(queries), -1).astype(np.float32)
    similarity = np.empty((len(rows), len(replay)), np.float32)
    for start in range(0, len(replay), 256):
        block = replay.images[start : start + 256].reshape(-1, rows.shape[1]).astype(np.float32)
        similarity[:, start : start + 256] = rows @ block.T / np.sqrt(np.vecdot(block, block) + 1)
    similarity[queries.require_labels()[:, None] == replay.labels] = 0
    count_per_query = min(max_count // max(len(rows), 4), len(replay) - 1)
    return np.argpartition(-similarity, count_per_query)[:, :count_per_query].ravel()
