"""A replay set for a network whose training data is unavailable.

Random images, labelled by the network itself, sample the function that it computes. Replaying them
keeps that function nearly unchanged away from the new examples (pseudo-rehearsal).
"""

import numpy as np

from ..data.dataset import Dataset
from ..model.network import Network

IMAGE_COUNT = 6000
GRID_SIZE = 7  # a blob is a smooth interpolation of this many random values a side


def generate_replay_set(net: Network) -> Dataset:
    """Return random 28x28 blobs of varied size, brightness and texture, labelled by `net`."""
    rng = np.random.default_rng(0)
    coordinates = np.linspace(-1, 1, 28)
    gaussian_basis = np.exp(-((3.4 * (coordinates[:, None] - np.linspace(-1, 1, GRID_SIZE))) ** 2))
    noise = gaussian_basis @ rng.normal(size=(IMAGE_COUNT, GRID_SIZE, GRID_SIZE)) @ gaussian_basis.T
    offset, y_falloff, x_falloff, brightness = rng.random((4, IMAGE_COUNT, 1, 1))
    envelope = 4 * offset - 7 * (y_falloff * coordinates[:, None] ** 2 + x_falloff * coordinates**2)
    pixels = (noise + envelope).clip(0, 1) * (80 + 175 * brightness) * rng.uniform(0.7, 1, noise.shape)
    images = pixels.astype(np.uint8)
    labels = net.activations(images).argmax(axis=1)
    return Dataset(images, labels, class_names=net.class_names, max_value=255)
