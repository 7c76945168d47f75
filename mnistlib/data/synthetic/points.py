"""Two classes of 2-D points that no straight line separates. Coordinates lie in about [-1, 1]."""

import numpy as np

from ..array_dataset import ArrayDataset

SPIRAL_TURNS = 1.25


def generate_xor(count: int = 200, seed: int = 0) -> ArrayDataset:
    """Points in four quadrants. The label is 1 if exactly one coordinate is positive (exclusive or)."""
    labels, rng = _create_labels(count), np.random.default_rng(seed)
    first_sign = np.where(np.arange(count) % 4 < 2, 1, -1)
    signs = np.column_stack([first_sign, np.where(labels == 1, -first_sign, first_sign)])
    return ArrayDataset(signs * rng.uniform(0.1, 1, (count, 2)), labels)


def generate_circles(count: int = 200, seed: int = 0) -> ArrayDataset:
    """A disc of label 0 inside a ring of label 1."""
    labels, rng = _create_labels(count), np.random.default_rng(seed)
    disc_radii = 0.45 * np.sqrt(rng.random(count))  # the square root makes the density uniform
    radii = np.where(labels == 1, rng.uniform(0.7, 1, count), disc_radii)
    return ArrayDataset(_to_cartesian(radii, rng.uniform(0, 2 * np.pi, count)), labels)


def generate_spiral(count: int = 200, seed: int = 0) -> ArrayDataset:
    """Two interleaved spiral arms, one for each label."""
    labels, rng = _create_labels(count), np.random.default_rng(seed)
    radii = rng.permuted(np.linspace([0.12, 0.12], 0.95, (count + 1) // 2), axis=0).ravel()[:count]
    angles = 2 * np.pi * SPIRAL_TURNS * radii + np.pi * labels
    return ArrayDataset(_to_cartesian(radii, angles) + rng.normal(0, 0.025, (count, 2)), labels)


def _create_labels(count: int) -> np.ndarray:
    """Alternating labels, so that any slice of the data set is balanced."""
    if not isinstance(count, int | np.integer) or count < 1:
        raise ValueError(f"count must be an integer >= 1, got {count!r}")
    return np.arange(count) % 2


def _to_cartesian(radii: np.ndarray, angles: np.ndarray) -> np.ndarray:
    return radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
