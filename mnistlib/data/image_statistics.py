"""Per-image statistics that reveal how images were preprocessed: polarity, range and centring."""

import numpy as np

from ..preprocessing.normalisation import DIGIT_BOX_SIZE, IMAGE_SIZE

MIN_SIDE = 8  # in a smaller image, the border is ink as often as background
MAX_BLACK_LEVEL = 16


def sample_images(images: np.ndarray, count: int = 256) -> np.ndarray:
    """At most `count` of the images, the same ones on every call."""
    if len(images) <= count:
        return images
    return images[np.random.default_rng(0).choice(len(images), count, replace=False)]


def compute_background(images: np.ndarray) -> np.ndarray:
    """The lower quartile (n,) of the outermost pixels of each of the images (n, height, width)."""
    border = np.concatenate([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]], axis=1)
    return np.sort(border, kind="stable")[:, border.shape[1] // 4].astype(np.int16)


def compute_statistics(images: np.ndarray, geometry: bool = False) -> dict[str, np.ndarray]:
    """Statistics of those uint8 images (n, height, width) that are not blank.

    contrast: the brightest pixel minus the darkest.
    black_level: the darkest pixel.
    dark_ink: whether the ink is darker than the border.
    size, with `geometry`: the longer side of the ink's bounding box.
    offset, with `geometry`: the distance from the image's centre to the ink's centre of mass along either
        axis, in pixels of a digit of MNIST's size.
    """
    minimum, maximum = images.min(axis=(1, 2)), images.max(axis=(1, 2))
    statistics = {"contrast": maximum - minimum, "black_level": minimum}
    if min(images.shape[1:]) >= MIN_SIDE:
        background = compute_background(images)
        statistics["dark_ink"] = background - minimum > maximum - background
        if geometry:
            ink = np.abs(images - background[:, None, None])
            ink *= ink > statistics["contrast"][:, None, None] // 5  # removes noise
            offset, size = np.maximum(*(_measure_projection(ink.sum(axis=axis)) for axis in (1, 2)))
            statistics |= {"size": size, "offset": offset * DIGIT_BOX_SIZE / size}
    return {name: values[maximum > minimum] for name, values in statistics.items()}


def _measure_projection(ink: np.ndarray) -> np.ndarray:
    """The offset and size (2, n) along one axis, from the ink summed over the other: (n, side)."""
    side, has_ink = ink.shape[1], ink > 0
    offset = np.abs(ink @ np.arange(side) / np.maximum(ink.sum(axis=1), 1) - side / 2)
    return np.array([offset, side - has_ink.argmax(axis=1) - has_ink[:, ::-1].argmax(axis=1)])


def is_bright_on_black(images: np.ndarray) -> np.ndarray:
    """A mask (n,) of the images with a black border and ink of at least half the full brightness."""
    if min(images.shape[1:]) < MIN_SIDE:
        return np.ones(len(images), bool)
    return (compute_background(images) <= MAX_BLACK_LEVEL) & (images.max(axis=(1, 2)) >= 128)


def is_normalised(images: np.ndarray) -> np.ndarray:
    """A mask (n,) of the images in MNIST's form: 28x28, bright on black, centred, about 20 pixels long."""
    mask = np.zeros(len(images), bool)
    if images.shape[1:] == (IMAGE_SIZE, IMAGE_SIZE):
        statistics = compute_statistics(images, geometry=True)
        mask[np.ptp(images, axis=(1, 2)) > 0] = (
            (statistics["contrast"] >= 200)
            & (statistics["offset"] <= 1.5)
            & (np.abs(statistics["size"] - 19) <= 3)
        )
        mask &= is_bright_on_black(images)
    return mask
