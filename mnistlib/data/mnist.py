"""MNIST, from the four IDX files inside the package."""

import gzip
import zlib
from pathlib import Path

import numpy as np

from .dataset import MNIST_ORIGIN, Dataset

MNIST_DIRECTORY = Path(__file__).parents[1] / "assets" / "mnist"
# By image count: the CRC-32 of a split's labels, followed by its pixels.
SPLIT_CHECKSUMS = {60_000: 0x68EBC432, 10_000: 0x2483B59D}


def load_mnist() -> tuple[Dataset, Dataset]:
    """MNIST's 60,000 training and 10,000 test images, which come with the package."""
    return load_split("train"), load_split("t10k")


def load_split(prefix: str) -> Dataset:
    """The training images ("train") or the test images ("t10k")."""
    images = _read_bytes(f"{prefix}-images-idx3-ubyte.gz", header_size=16).reshape(-1, 28, 28)
    labels = _read_bytes(f"{prefix}-labels-idx1-ubyte.gz", header_size=8)
    data = Dataset(images, labels, max_value=255, origin=MNIST_ORIGIN)
    data.is_shuffled = True
    return data


def identify_origin(data: Dataset) -> None:
    """Record the origin of `data`, which was read from a file, if it is exactly a split of MNIST."""
    if len(data) in SPLIT_CHECKSUMS and data.labels is not None and data.images.shape[1:] == (28, 28):
        checksum = zlib.crc32(data.labels.astype(np.uint8).data)
        checksum = zlib.crc32(np.ascontiguousarray(data.images).data, checksum)
        if checksum == SPLIT_CHECKSUMS[len(data)]:
            data.origin, data.is_shuffled = MNIST_ORIGIN, True


def _read_bytes(file_name: str, header_size: int) -> np.ndarray:
    content = gzip.decompress((MNIST_DIRECTORY / file_name).read_bytes())
    return np.frombuffer(content, np.uint8, offset=header_size).copy()
