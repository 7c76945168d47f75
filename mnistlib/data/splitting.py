"""Random splits and orders of a data set."""

import numpy as np


def sample_held_out_mask(example_count: int, held_out: float, seed: int) -> np.ndarray:
    """A mask that is True for a random fraction (below 1) or number of the examples."""
    count = round(held_out * example_count) if held_out < 1 else int(held_out)
    if not 0 < count < example_count:
        raise ValueError(f"held_out={held_out} gives an empty split of {example_count} examples")
    mask = np.zeros(example_count, bool)
    mask[np.random.default_rng(seed).permutation(example_count)[:count]] = True
    return mask


def is_shuffled(labels: np.ndarray, block_size: int = 32) -> bool:
    """Whether the order of `labels` is consistent with a random one.

    This is a chi-squared test that every block of consecutive labels has the same class distribution.
    """
    block_size = max(min(block_size, len(labels) // 4), 1)
    blocks, class_count = np.arange(len(labels)) // block_size, labels.max() + 1
    cells, counts = np.unique(blocks * class_count + labels, return_counts=True)
    block_totals, class_totals = np.bincount(blocks), np.bincount(labels)
    expected_counts = block_totals[cells // class_count] * class_totals[cells % class_count] / len(labels)
    chi_squared = (counts**2 / expected_counts).sum() - len(labels)
    degrees_of_freedom = (len(block_totals) - 1) * (np.count_nonzero(class_totals) - 1)
    is_sorted = np.count_nonzero(np.diff(labels)) < np.count_nonzero(class_totals)  # one run per class
    return not is_sorted and chi_squared <= degrees_of_freedom + 4 * (2 * degrees_of_freedom) ** 0.5
