"""Decoding image files, making images upright, checking their scale, and normalising those that need it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ...preprocessing.image_file import WORKING_SIDE, convert_to_grey, decode_image, normalise_image
from ...preprocessing.normalisation import IMAGE_SIZE
from ...runtime.files import wrap_file_errors
from ..image_statistics import MIN_SIDE, compute_statistics, is_bright_on_black, is_normalised, sample_images
from ..pixels import to_pixels, validate_brightness
from .streams import DECODE_ERRORS, Entry, ReadOptions, validate_size

CHUNK_IMAGES = 1000
MAX_PREPROCESSED_SIDE = 64  # larger images are scans or photos
EMNIST_NAME = re.compile(
    r"emnist-(balanced|byclass|bymerge|digits|letters|mnist)-(train|test)(-images|\.csv)"
)


def prepare_stored_images(images: np.ndarray, file_name: str, options: ReadOptions) -> np.ndarray:
    """The images of a data file, after `colour`, `transpose` and `normalise`."""
    if len(images) == 0:
        raise ValueError("the file holds no images")
    if images.ndim == 4 and not options.colour:
        images = convert_to_grey(images)
    if options.transpose or (options.transpose is None and _is_transposed_emnist(images, file_name.lower())):
        images = np.ascontiguousarray(images.swapaxes(1, 2))
    if options.normalise:
        return np.array([_normalise_stored_image(image, index) for index, image in enumerate(images)])
    if options.max_value is None:
        validate_brightness(images)
    return np.stack([images] * 3, axis=3) if options.colour and images.ndim == 3 else images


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


def decode_image_files(files: list[Entry], options: ReadOptions) -> tuple[np.ndarray, list[int]]:
    """The images, and the index in `files` of each. Files are omitted only with `options.errors`.

    By default, each goes through `from_picture` unless it is in MNIST's form already. The exception is
    a preprocessed data set, such as Fashion-MNIST: small grey images of one size, all bright on black.
    """
    keeps_pixels = options.colour or options.normalise is False
    images: dict[int, np.ndarray] = {}
    stored_indices: list[int] = []  # of the images whose pixels are unchanged so far
    for index, file in enumerate(files):
        with _record_errors(file, options), file.open("rb") as stream:
            colours, _ = decode_image(stream, None if keeps_pixels else WORKING_SIDE)
            colours = to_pixels(colours, min(options.max_value, 255)) if options.max_value else colours
            colours = colours.swapaxes(0, 1) if options.transpose else colours
            size, is_small = colours.shape[:2], max(colours.shape[:2]) <= MAX_PREPROCESSED_SIDE
            if keeps_pixels and images and size != (first_size := images[stored_indices[0]].shape[:2]):
                raise ValueError(f"its size {size} differs from the first image's {first_size}")
            is_grey = is_small and (min(size) < MIN_SIDE or (colours == colours[..., :1]).all())
            if keeps_pixels or (is_grey and not options.normalise):
                images[index] = colours if options.colour else convert_to_grey(colours)
                stored_indices.append(index)
            else:
                images[index] = normalise_image(colours)
        validate_size(len(files), len(files) * images[index].size if index in images else 0)

    if len(stored_indices) == len(images) and len({image.shape for image in images.values()}) == 1:
        stack = np.array(list(images.values()))
        if keeps_pixels:
            return 255 - stack if not options.colour and _has_dark_ink(stack) else stack, stored_indices
        if not options.requires_mnist_form and _is_preprocessed_set(stack, files):
            return stack, stored_indices
    for index in _find_unnormalised(images, stored_indices):
        with _record_errors(files[index], options):
            images[index] = normalise_image(np.dstack([images.pop(index)] * 3))
    if options.errors and not images:
        raise options.errors.pop()
    return np.array([images[index] for index in sorted(images)]), sorted(images)


@contextmanager
def _record_errors(file: Entry, options: ReadOptions) -> Iterator[None]:
    """Name `file` in an error. Append that to `options.errors` if it is a list; otherwise raise it."""
    try:
        with wrap_file_errors(str(file), *DECODE_ERRORS):
            yield
    except ValueError as error:
        if options.errors is None:
            raise
        options.errors.append(ValueError(str(error)))  # without the traceback, which holds the pixels


def _has_dark_ink(images: np.ndarray) -> bool:
    sample = sample_images(images)
    return bool(np.sum(compute_statistics(sample).get("dark_ink", 0)) > len(sample) / 2)


def _find_unnormalised(images: dict[int, np.ndarray], indices: list[int]) -> list[int]:
    """Those `indices` whose images are not in MNIST's form."""
    remaining = set(indices)
    candidates = np.array([index for index in indices if images[index].shape == (IMAGE_SIZE, IMAGE_SIZE)])
    for start in range(0, len(candidates), CHUNK_IMAGES):
        chunk = candidates[start : start + CHUNK_IMAGES]
        remaining.difference_update(chunk[is_normalised(np.array([images[index] for index in chunk]))])
    return sorted(remaining)


def _is_preprocessed_set(images: np.ndarray, files: list[Entry]) -> bool:
    """Raises if all but a few images are preprocessed, in a form other than MNIST's."""
    mask = is_bright_on_black(images) | ~images.any(axis=(1, 2))
    if 0.75 <= mask.mean() < 1 and is_normalised(sample_images(images[mask])).mean() < 0.5:
        raise ValueError(
            f"{files[mask.argmin()]}: unlike most of the images, this is not bright on black; set normalise "
            "to convert all to MNIST's form (--normalise), or to keep all pixels (--no-normalise)"
        )
    return bool(mask.all())
