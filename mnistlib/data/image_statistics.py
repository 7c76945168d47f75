"""Per-image statistics that reveal how images were preprocessed: polarity, range and centring."""

import numpy as np

IMAGE_SIZE, DIGIT_BOX_SIZE = 28, 20  # in MNIST, the longer side of a digit is 20 pixels
MIN_SIDE = 8  # in a smaller image, the border is ink as often as background
MAX_BLACK_LEVEL = 16


def sample_images(images: np.ndarray, count: int = 256) -> np.ndarray:
    """At most `count` of the images, the same ones on every call."""
    if len(images) <= count:
        return images
    return images[np.random.default_rng(0).choice(len(images), count, replace=False)]


def compute_statistics(images: np.ndarray) -> dict[str, np.ndarray]:
    """Statistics of those uint8 images, grey or colour, that are not blank.

    contrast: the brightest value minus the darkest.
    black_level: the darkest value.
    dark_ink: whether three quarters of the border are nearer the brightest value than the darkest.
    """
    axes = tuple(range(1, images.ndim))
    minimum, maximum = images.min(axis=axes), images.max(axis=axes)
    statistics = {"contrast": maximum - minimum, "black_level": minimum}
    if min(images.shape[1:3]) >= MIN_SIDE:
        is_bright = _get_border(images) > (minimum + statistics["contrast"] // 2)[:, None]
        statistics["dark_ink"] = is_bright.sum(axis=1, dtype=np.int32) >= 0.75 * is_bright.shape[1]
    return {name: values[maximum > minimum] for name, values in statistics.items()}


def compute_geometry(images: np.ndarray) -> dict[str, np.ndarray]:
    """Where the ink is, in those uint8 images that are not blank.

    size: the longer side of the ink's bounding box.
    offset: the distance from the image's centre to the ink's centre of mass along either axis, in pixels
        of a digit of MNIST's size.
    """
    if min(images.shape[1:3]) < MIN_SIDE:
        return {}
    images = images.max(axis=3) if images.ndim == 4 else images
    contrast = np.ptp(images, axis=(1, 2))
    ink = np.abs(images - _compute_background(images)[:, None, None])
    ink *= ink > contrast[:, None, None] // 5  # removes noise
    offset, size = np.maximum(*(_measure_projection(ink.sum(axis=axis)) for axis in (1, 2)))
    return {"size": size[contrast > 0], "offset": (offset * DIGIT_BOX_SIZE / size)[contrast > 0]}


def is_bright_on_black(images: np.ndarray) -> np.ndarray:
    """A mask (n,) of the grey images with a black border and ink of at least half the full brightness."""
    if min(images.shape[1:]) < MIN_SIDE:
        return np.ones(len(images), bool)
    return (_compute_background(images) <= MAX_BLACK_LEVEL) & (images.max(axis=(1, 2)) >= 128)


def is_normalised(images: np.ndarray) -> np.ndarray:
    """A mask (n,) of the images in MNIST's form: 28x28, bright on black, centred, about 20 pixels long."""
    if images.shape[1:] != (IMAGE_SIZE, IMAGE_SIZE):
        return np.zeros(len(images), bool)
    mask = is_bright_on_black(images) & (np.ptp(images, axis=(1, 2)) >= 200)
    geometry = compute_geometry(images[mask])
    mask[mask] = (geometry["offset"] <= 1.5) & (np.abs(geometry["size"] - 19) <= 3)
    return mask


def _get_border(images: np.ndarray) -> np.ndarray:
    """The values of each image's outermost pixels, as a row."""
    border = np.concatenate([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]], axis=1)
    return border if border.ndim == 2 else np.hstack(np.unstack(border, axis=2))


def _compute_background(images: np.ndarray) -> np.ndarray:
    """The lower quartile (n,) of each image's border."""
    border = _get_border(images)
    return np.sort(border, kind="stable")[:, border.shape[1] // 4].astype(np.int16)


def _measure_projection(ink: np.ndarray) -> np.ndarray:
    """The offset and size (2, n) along one axis, from the ink summed over the other: (n, side)."""
    side, has_ink = ink.shape[1], ink > 0
    offset = np.abs(ink @ np.arange(side) / np.maximum(ink.sum(axis=1), 1) - side / 2)
    return np.array([offset, side - has_ink.argmax(axis=1) - has_ink[:, ::-1].argmax(axis=1)])
