"""The record of a network's training images, and the check that new images lie within its ranges.

A profile maps the name of a statistic (see data/image_statistics.py) to its [minimum, maximum].
"normalised" is 1 for a training set in MNIST's form, and 0 for any other.
"""

import math

import numpy as np

from ..data.image_statistics import compute_geometry, compute_statistics, is_normalised, sample_images

Profile = dict[str, list[float]]

CHUNK_PIXELS = 500_000  # measured at a time, to stay in the cache
SAMPLE_SIZE, GEOMETRY_SAMPLE_SIZE = 64, 16
MIN_BATCH_SIZE = 4  # fewer images may be outliers by chance, so their tolerances are wider
MISMATCH_MESSAGES = {
    "dark_ink": "have the opposite polarity (dark ink against light ink); use 255 - images",
    "contrast": "have another range of pixel values; set max_value (--max-value)",
    "black_level": "have another background level; subtract it",
    "offset": "are far off centre; centre them",
}
MAX_OUTLIER_FRACTIONS = {"dark_ink": 0.1, "contrast": 1 / 3, "black_level": 1 / 3, "offset": 0.5}


def extend_profile(
    profile: Profile | None, images: np.ndarray, augmented: np.ndarray | None = None
) -> Profile:
    """`profile` widened to cover every one of the uint8 `images`, and an `augmented` sample of them."""
    chunks = np.array_split(images, min(images.size // CHUNK_PIXELS + 1, len(images)))
    samples = [sample_images(images), *([] if augmented is None else [augmented])]
    measurements: list[dict] = [profile or {}, {"normalised": [is_normalised(samples[0]).mean() > 0.5]}]
    measurements += map(compute_statistics, chunks + samples[1:])
    measurements += map(compute_geometry, samples)  # too slow for every image
    ranges = {}
    for name in [*MISMATCH_MESSAGES, "normalised"]:
        if len(values := np.concatenate([measurement.get(name, []) for measurement in measurements])):
            ranges[name] = [float(values.min()), float(values.max())]
    return ranges


def validate_images(profile: Profile, batch: np.ndarray, image_shape: tuple[int, ...]) -> None:
    """Raise if many images of the uint8 `batch` are far outside `profile`. Blank images are ignored."""
    images = _reshape_to_images(sample_images(batch, SAMPLE_SIZE), image_shape)
    statistics, is_batch = compute_statistics(images), len(images) >= MIN_BATCH_SIZE
    if is_batch:
        statistics |= compute_geometry(sample_images(images, GEOMETRY_SAMPLE_SIZE))
    for name, problem in MISMATCH_MESSAGES.items():
        if name not in profile or name not in statistics:
            continue
        (low, high), values, ratio = profile[name], statistics[name], 3 if is_batch else 12
        minimum, maximum = {
            "dark_ink": (low, high),
            "contrast": (low / ratio, high * ratio),
            "black_level": (low - 40, high + 40),
            "offset": (0, high + 4.4),  # a shift of 4 pixels lowers the accuracy, but is a fair experiment
        }[name]
        outliers = values[(values < minimum) | (values > maximum)].astype(float)
        if len(outliers) > MAX_OUTLIER_FRACTIONS[name] * len(values):
            can_normalise = profile.get("normalised") == [1, 1]
            raise ValueError(
                f"compared with the network's training images, {len(outliers) / len(values):.0%} of these "
                f"{problem}{', or load them with normalise=True (--normalise)' if can_normalise else ''}. "
                f"({name} {np.median(outliers):.3g} is outside the training range [{low:.3g}, {high:.3g}].) "
                "For a deliberate experiment, pass check_input=False (--no-check-input)"
            )


def _reshape_to_images(batch: np.ndarray, image_shape: tuple[int, ...]) -> np.ndarray:
    """(n, height, width) or (n, height, width, 3). Flat rows become squares, or else images of one row."""
    size = math.prod(image_shape)
    for shape in (image_shape, batch.shape[1:], (math.isqrt(size),) * 2):
        sizes = [side for side in shape if side != 1]
        if len(sizes) >= 2 and math.prod(sizes) == size:
            return batch.reshape(-1, *sizes)
    return batch.reshape(-1, 1, size)
