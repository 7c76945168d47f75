"""Data augmentation: random distortions, so that the network never sees the same image twice."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Augment:
    """Call with (images, rng) to distort each image differently. Zero disables a distortion."""

    rotation: float = 10  # the maximum angle, in degrees
    scale: float = 0.1  # the maximum relative change, sampled separately for width and height
    shear: float = 0.1
    shift: float = 1.0  # the maximum translation, in pixels
    elastic: float = 0.45  # the standard deviation of a smooth displacement field, in pixels
    stroke_width: float = 0.4  # at 1, strokes dilate by up to a pixel a side, or erode by half that

    def __call__(self, images: ArrayLike, rng: np.random.Generator) -> np.ndarray:
        """Distort `images` (n, height, width), or with colour channels last. Floats stay floats."""
        images = np.asarray(images)
        if images.ndim < 3 or images.shape[3:] not in [(), (1,), (3,)] or images.dtype.kind not in "buif":
            raise ValueError(
                f"images must be numbers of shape (n, height, width), got {images.dtype} {images.shape}"
            )
        count, height, width = images.shape[:3]
        if count == 0:
            return images

        def sample_symmetric(limit: float) -> np.ndarray:
            return rng.uniform(-limit, limit, (count, 1)).astype(np.float32)

        # For every output pixel, compute the position in the original to sample from.
        y, x, cosine_basis = _get_grid(height, width)
        angle, shear = sample_symmetric(np.radians(self.rotation)), sample_symmetric(self.shear)
        cos, sin = np.cos(angle), np.sin(angle)
        coefficients = rng.standard_normal((2, count, len(cosine_basis)), np.float32)
        displacement = self.elastic * (coefficients @ cosine_basis)
        rows = (1 + sample_symmetric(self.scale)) * (cos * y + sin * x) + displacement[0]
        columns = (1 + sample_symmetric(self.scale)) * (cos * x + (shear - sin) * y) + displacement[1]
        rows += (height - 1) / 2 + sample_symmetric(self.shift)
        columns += (width - 1) / 2 + sample_symmetric(self.shift)

        channels = np.unstack(images.reshape(count, height, width, -1).astype(np.float32), axis=3)
        if self.stroke_width:
            amount = sample_symmetric(self.stroke_width)[:, :, None]
            channels = tuple(_dilate_or_erode(channel, amount) for channel in channels)
        distorted = np.stack([_sample_bilinear(channel, rows, columns) for channel in channels], axis=2)
        distorted = distorted.reshape(images.shape)
        if images.dtype.kind != "f":
            return np.rint(distorted).astype(images.dtype)
        # Floats that hold integers from 0 to 255 must stay integers, to remain valid pixels.
        is_byte_scale = images.max() > 1 and (images == np.rint(images)).all()
        distorted = (
            np.rint(distorted) if is_byte_scale else distorted.clip(min(images.min(), 0), images.max())
        )
        return distorted.astype(images.dtype)


@cache
def _get_grid(height: int, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's y and x from the centre, and low-frequency cosines whose random sums are smooth."""
    y, x = np.indices((height, width), np.float32).reshape(2, -1)
    frequencies = [(i, j) for i in range(6) for j in range(6) if i + j > 1]
    basis = np.array([np.cos(np.pi * i * y / height) * np.cos(np.pi * j * x / width) for i, j in frequencies])
    basis /= np.sqrt(np.square(basis).sum(axis=0).mean())
    return y - (height - 1) / 2, x - (width - 1) / 2, basis


def _pad_images(images: np.ndarray, padding: int) -> np.ndarray:
    count, height, width = images.shape
    padded = np.zeros((count, height + 2 * padding, width + 2 * padding), np.float32)
    padded[:, padding:-padding, padding:-padding] = images
    return padded


def _dilate_or_erode(images: np.ndarray, amount: np.ndarray) -> np.ndarray:
    """Move each pixel towards its brightest neighbour (amount > 0) or its darkest (amount < 0)."""
    padded = _pad_images(images, 1)
    dilated, eroded = images.copy(), images.copy()
    for neighbour in (padded[:, :-2, 1:-1], padded[:, 2:, 1:-1], padded[:, 1:-1, :-2], padded[:, 1:-1, 2:]):
        np.maximum(dilated, neighbour, out=dilated)
        np.minimum(eroded, neighbour, out=eroded)
    return images + amount.clip(0, 1) * (dilated - images) + (-amount / 2).clip(0, 1) * (eroded - images)


def _sample_bilinear(images: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The values at fractional positions, interpolated from the four surrounding pixels."""
    count, height, width = images.shape
    padded = _pad_images(images, 2)
    rows, columns = rows.clip(-1, height) + 2, columns.clip(-1, width) + 2
    top, left = np.floor(rows), np.floor(columns)
    y_fraction, x_fraction = rows - top, columns - left
    row_stride = width + 4
    index = (top * row_stride + left).astype(np.intp) + np.arange(count)[:, None] * padded[0].size
    flat = padded.ravel()
    upper = flat.take(index) * (1 - x_fraction) + flat[1:].take(index) * x_fraction
    lower = flat[row_stride:].take(index) * (1 - x_fraction) + flat[row_stride + 1 :].take(index) * x_fraction
    return upper + y_fraction * (lower - upper)
