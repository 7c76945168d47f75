"""Random splits of a data set."""

import numpy as np


def sample_held_out_mask(example_count: int, held_out: float, seed: int) -> np.ndarray:
    """A mask that is True for a random fraction (below 1) or number of the examples."""
    count = round(held_out * example_count) if held_out < 1 else int(held_out)
    if not 0 < count < example_count:
        raise ValueError(f"held_out={held_out} gives an empty split of {example_count} examples")
    mask = np.zeros(example_count, bool)
    mask[np.random.default_rng(seed).permutation(example_count)[:count]] = True
    return mask
