"""The names under which a network records the data sets that it was trained on."""

import hashlib
import zlib

import numpy as np

from .dataset import Dataset

CHECKSUM_EXAMPLE_COUNT = 32


def identify_data(data: Dataset) -> str:
    """The name under which a network records `data`: its origin if that is MNIST, or else a checksum."""
    if data.is_mnist:
        return data.origin
    indices = np.linspace(0, len(data) - 1, CHECKSUM_EXAMPLE_COUNT, dtype=int)
    return hash_numbers(compute_checksums(data[indices]))


def compute_checksums(data: Dataset) -> list[int]:
    """A CRC-32 for each example, of its image and its label."""
    return list(map(zlib.crc32, np.ascontiguousarray(data.images), data.require_labels().tolist()))


def hash_numbers(values: np.ndarray | list[int]) -> str:
    """A short name for `values`. Stored drawings are keyed by it, so it must never change."""
    return hashlib.sha256(np.array(values, "<f8").data).hexdigest()[:16]
