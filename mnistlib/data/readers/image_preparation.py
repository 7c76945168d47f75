"""Making loaded images upright, checking their scale, and normalising those that need it."""

import re
from collections.abc import Iterable

import numpy as np

from ...preprocessing.image_file import convert_to_grey, normalise_image
from ...preprocessing.normalisation import IMAGE_SIZE
from ...runtime.files import wrap_file_errors
from ..image_statistics import MIN_SIDE, compute_statistics, is_bright_on_black, is_normalised, sample_images
from ..pixels import to_pixels
from .streams import ReadOptions

MIN_PEAK = 128  # of 255; a dimmer data set may have another scale, such as 0 to 16 or 0 to 100
CHUNK_IMAGES = 1000
MAX_PREPROCESSED_SIDE = 64  # larger images are scans or photos
EMNIST_NAME = re.compile(
    r"emnist-(balanced|byclass|bymerge|digits|letters|mnist)-(train|test)(-images|\.csv)"
)


def prepare_stored_images(images: np.ndarray, file_name: str, options: ReadOptions) -> np.ndarray:
    """The images (n, height, width) of a data file, after `transpose` and `normalise`."""
    if len(images) == 0:
        raise ValueError("the file holds no images")
    if options.transpose or (options.transpose is None and _is_transposed_emnist(images, file_name.lower())):
        images = np.ascontiguousarray(images.swapaxes(1, 2))
    if options.normalise:
        return np.array([_normalise_stored_image(image, index) for index, image in enumerate(images)])
    if options.max_value is None and images[0].max() < MIN_PEAK and 0 < (peak := images.max()) < MIN_PEAK:
        raise ValueError(
            f"the brightest pixel is only {peak} of 255, so the scale is ambiguous; "
            "set max_value (--max-value) to the value of a fully inked pixel"
        )
    return images


def _normalise_stored_image(image: np.ndarray, index: int) -> np.ndarray:
    with wrap_file_errors(f"image {index}"):
        return normalise_image(np.dstack([to_pixels(image, int(image.max()) or 255)] * 3))


def _is_transposed_emnist(images: np.ndarray, file_name: str) -> bool:
    """EMNIST's own files are column-major. The pixels must agree: upright, ink is taller than wide."""
    if not file_name.startswith("emnist-"):
        return False
    sample = sample_images(images)
    height, width = ((np.ptp(sample, axis=axis) > np.ptp(sample) // 2).sum() for axis in (2, 1))
    if (width > height) != bool(EMNIST_NAME.match(file_name)):
        raise ValueError("it may be column-major, as EMNIST is; set transpose (--transpose, --no-transpose)")
    return bool(width > height)


def prepare_decoded_images(decoded: Iterable[tuple[str, np.ndarray]], options: ReadOptions) -> np.ndarray:
    """Images (n, height, width) from the name and the RGB pixels of each image file.

    By default, each goes through `from_picture` unless it is in MNIST's form already. The exception is
    a preprocessed data set, such as Fashion-MNIST: small grey images of one size, all bright on black.
    """
    names, images, stored_indices = [], [], []  # stored: with its pixels unchanged so far
    for index, (name, colours) in enumerate(decoded):
        is_small = options.normalise is None and max(colours.shape[:2]) <= MAX_PREPROCESSED_SIDE
        is_grey = is_small and (min(colours.shape[:2]) < MIN_SIDE or _is_grey(colours))
        with wrap_file_errors(name):
            if is_grey or options.normalise is False:
                stored_indices.append(index)
                images.append(colours[..., 0].copy() if is_grey else convert_to_grey(colours))
            else:
                images.append(normalise_image(colours))
            if options.normalise is False and images[-1].shape != images[0].shape:
                raise ValueError(
                    f"its size {images[-1].shape} differs from the first image's {images[0].shape}"
                )
        names.append(name)

    if len(stored_indices) == len(images) and len({image.shape for image in images}) == 1:
        stack = np.array(images)
        if options.normalise is False:
            return 255 - stack if _has_dark_ink(stack) else stack
        if not options.requires_mnist_form and _is_preprocessed_set(stack, names):
            return stack
    for index in _find_unnormalised(images, stored_indices):
        with wrap_file_errors(names[index]):
            images[index] = normalise_image(np.dstack([images[index]] * 3))
    return np.array(images)


def _is_grey(colours: np.ndarray) -> bool:
    pixels = colours.tobytes()  # for small images, several times faster than comparing arrays
    return pixels[0::3] == pixels[1::3] == pixels[2::3]


def _has_dark_ink(images: np.ndarray) -> bool:
    sample = sample_images(images)
    return bool(np.sum(compute_statistics(sample).get("dark_ink", 0)) > len(sample) / 2)


def _find_unnormalised(images: list[np.ndarray], indices: list[int]) -> list[int]:
    """Those `indices` whose images are not in MNIST's form."""
    remaining = set(indices)
    candidates = np.array([index for index in indices if images[index].shape == (IMAGE_SIZE, IMAGE_SIZE)])
    for start in range(0, len(candidates), CHUNK_IMAGES):
        chunk = candidates[start : start + CHUNK_IMAGES]
        remaining.difference_update(chunk[is_normalised(np.array([images[index] for index in chunk]))])
    return sorted(remaining)


def _is_preprocessed_set(images: np.ndarray, names: list[str]) -> bool:
    """Raises if all but a few images are preprocessed, in a form other than MNIST's."""
    mask = is_bright_on_black(images) | ~images.any(axis=(1, 2))
    if 0.75 <= mask.mean() < 1 and is_normalised(sample_images(images[mask])).mean() < 0.5:
        raise ValueError(
            f"{names[mask.argmin()]}: unlike most of the images, this is not bright on black; set normalise "
            "to convert all to MNIST's form (--normalise), or to keep all pixels (--no-normalise)"
        )
    return bool(mask.all())
