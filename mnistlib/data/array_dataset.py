"""A data set of arbitrary features and targets, for problems other than image classification."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .splitting import sample_held_out_mask


def to_features(values: ArrayLike, name: str = "features") -> np.ndarray:
    """`values` as an array of finite floats, with no scaling."""
    array = np.asarray(values)
    if array.dtype.kind not in "buif" or array.ndim == 0:
        raise ValueError(f"{name} must be an array of numbers, got {type(values).__name__} of {array.dtype}")
    if not (is_finite := np.isfinite(array)).all():
        index = np.argwhere(~is_finite)[0].tolist()
        raise ValueError(f"{name}{index} is {array[tuple(index)]}, but every value must be finite")
    return array if array.dtype.kind == "f" else array.astype(np.float32)


class ArrayDataset:
    """`features` (n, ...) that a network takes unscaled, and their `targets`.

    targets: a label or a number for each example (n,), or a vector for each (n, outputs).
    A network with one output reads (n,) targets as numbers; any other reads them as labels.
    weights: (n,) multipliers of each example's loss.
    """

    def __init__(self, features: ArrayLike, targets: ArrayLike, weights: ArrayLike | None = None) -> None:
        self.features = to_features(features)
        if self.features.ndim == 1:
            self.features = self.features[:, None]
        self.targets = np.asarray(targets)
        to_features(targets, "targets")
        if len(self.targets) != len(self):
            raise ValueError(f"features has {len(self)} examples, but targets has {len(self.targets)}")
        self.weights = None if weights is None else to_features(weights, "weights").astype(np.float32)
        if self.weights is not None and (self.weights.shape != (len(self),) or (self.weights < 0).any()):
            raise ValueError(f"weights must be {len(self)} numbers >= 0, got shape {self.weights.shape}")

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, index: Any) -> "ArrayDataset":
        """A subset: `data[:100]`, `data[[3, 5]]` or `data[data.targets == 1]`."""
        if isinstance(index, int | np.integer):
            index = [index]
        weights = None if self.weights is None else self.weights[index]
        return ArrayDataset(self.features[index], self.targets[index], weights)

    def split(self, held_out: float, seed: int = 0) -> tuple["ArrayDataset", "ArrayDataset"]:
        """Hold out a random fraction (0.1) or number (50) of examples. Returns (the rest, those)."""
        mask = sample_held_out_mask(len(self), held_out, seed)
        return self[~mask], self[mask]

    def __repr__(self) -> str:
        return f"ArrayDataset(features {self.features.shape}, targets {self.targets.shape})"
