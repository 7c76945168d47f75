"""Bringing the description in an older network file up to the current format version."""

from typing import Any

import numpy as np

from ..data.dataset import MNIST_ORIGIN, Dataset
from ..data.mnist import load_mnist, load_split
from ..data.origins import compute_checksums, hash_numbers
from .network import Network

VERSION_1_CONFIG_KEYS = {
    "Dense": {"inputs": "in_features", "outputs": "out_features"},
    "Conv2D": {"inputs": "in_channels", "outputs": "out_channels", "size": "kernel_size"},
    "MaxPool": {"size": "kernel_size"},
    "Dropout": {"share": "probability"},
    "LeakyReLU": {"slope": "negative_slope"},
}
MIN_MNIST_ACCURACY = 0.8


def migrate_version_1_layer(config: dict[str, Any]) -> dict[str, Any]:
    """In version 1, a layer's arguments stand beside its type, under other names."""
    name = config.pop("type")
    new_keys = VERSION_1_CONFIG_KEYS.get(name, {})
    return {"type": name, "custom": False, "config": {new_keys.get(k, k): v for k, v in config.items()}}


def restore_training_record(net: Network, checksums: list[int] | None) -> None:
    """Infer the metadata that versions 1 and 2 did not store. Version 2 has `checksums` of 32 examples."""
    if net.takes_features:
        net.is_classifier = False if net.classes == 1 else None  # several outputs could be either
        return
    could_be_mnist = [size for size in net.input_shape if size != 1] in ([784], [28, 28])
    if checksums:
        splits = load_mnist() if could_be_mnist else ()
        is_mnist = not set(checksums).difference(*map(compute_checksums, splits))
        net.origins, net.is_classifier = [MNIST_ORIGIN if is_mnist else hash_numbers(checksums)], True
    elif could_be_mnist and net.classes == 10 and not net.class_names:
        # Without checksums, the accuracy gives the origin. The profile covers each accurate polarity.
        sample = load_split("t10k")[:200]
        for data in (sample, Dataset(255 - sample.images, sample.labels)):
            if np.mean(net.activations(data).argmax(axis=1) == data.labels) < MIN_MNIST_ACCURACY:
                return
            net.record_images(data)
