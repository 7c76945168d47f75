"""Convolution and max pooling, on images of shape (batch, height, width, channels).

`im2col` arranges each window as a column, which turns a convolution into matrix products: one for each
row of the output. It puts the batch axis last, because NumPy is fastest on long contiguous runs and a
window's row is short. Transposing copies nothing, and later layers keep that memory order.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .base import Layer, validate_integers
from .layers import WeightedLayer

TO_BATCH_LAST = (1, 3, 2, 0)  # (batch, height, width, channels) -> (height, channels, width, batch)
TO_BATCH_FIRST = (3, 0, 2, 1)  # the inverse


def compute_output_size(size: int, kernel_size: int, stride: int = 1, padding: int = 0) -> int:
    """The number of window positions along an axis of length `size`."""
    return (size + 2 * padding - kernel_size) // stride + 1


def get_offset_slices(kernel_size: int, stride: int, count: int) -> list[slice]:
    """For each offset in a window, along one axis: the slice that selects it from all `count` windows."""
    return [slice(offset, offset + stride * count, stride) for offset in range(kernel_size)]


def im2col(x: np.ndarray, kernel_size: int, stride: int, padding: int) -> np.ndarray:
    """Every window of `x`, as (rows, kernel_size * kernel_size * channels, columns * batch)."""
    batch, height, width, channels = x.shape
    rows, columns = (compute_output_size(size, kernel_size, stride, padding) for size in (height, width))
    if min(rows, columns) < 1:
        raise ValueError(f"kernel_size={kernel_size} is larger than the padded {height}x{width} input")
    padded = np.zeros((height + 2 * padding, channels, width + 2 * padding, batch), x.dtype)
    padded[padding : padding + height, :, padding : padding + width] = x.transpose(TO_BATCH_LAST)
    # Copy each row of pixels once for each horizontal offset: (height, kernel_size * channels, ...).
    strips = np.concatenate([padded[:, :, j] for j in get_offset_slices(kernel_size, stride, columns)], 1)
    # A row of windows is kernel_size consecutive strips, so a view that overlaps them needs no more copies.
    shape = rows, kernel_size * kernel_size * channels, columns * batch
    return as_strided(strips, shape, (stride * strips.strides[0], shape[2] * x.itemsize, x.itemsize))


def col2im(
    d_windows: np.ndarray, x_shape: tuple[int, ...], kernel_size: int, stride: int, padding: int
) -> np.ndarray:
    """The backward pass of `im2col`: each pixel sums the gradients of all its copies."""
    batch, height, width, channels = x_shape
    d_windows = d_windows.reshape(len(d_windows), kernel_size, kernel_size, channels, -1, batch)
    rows, columns = len(d_windows), d_windows.shape[4]
    d_padded = np.zeros((height + 2 * padding, channels, width + 2 * padding, batch), d_windows.dtype)
    for i, row_slice in enumerate(get_offset_slices(kernel_size, stride, rows)):
        for j, column_slice in enumerate(get_offset_slices(kernel_size, stride, columns)):
            d_padded[row_slice, :, column_slice] += d_windows[:, i, j]
    return d_padded[padding : padding + height, :, padding : padding + width].transpose(TO_BATCH_FIRST)


@dataclass(eq=False)
class Conv2D(WeightedLayer):
    """A 2-D convolution: one small Dense layer, applied to every window of the image.

    It has `out_channels` kernels (filters) of kernel_size x kernel_size x in_channels weights.
    Windows are `stride` pixels apart, and `padding` zeros are first added on every side.
    """

    in_channels: int
    out_channels: int
    kernel_size: int = 3
    stride: int = 1
    padding: int = 0

    def __post_init__(self) -> None:
        validate_integers(self, 1, "in_channels", "out_channels", "kernel_size", "stride")
        validate_integers(self, 0, "padding")
        if self.padding >= self.kernel_size:
            raise ValueError(f"{self}: padding must be less than kernel_size, or some windows hold no pixel")

    @property
    def weight_shape(self) -> tuple[int, ...]:
        return self.kernel_size, self.kernel_size, self.in_channels, self.out_channels

    def forward(self, x: np.ndarray, training: bool = False) -> np.ndarray:
        self.x_shape = x.shape
        self.windows = im2col(x, self.kernel_size, self.stride, self.padding)
        W = self.weights.value.reshape(-1, self.out_channels)
        z = W.T @ self.windows  # Dense, transposed: a column for each window
        z += self.biases.value[:, None]
        return z.reshape(len(z), self.out_channels, -1, len(x)).transpose(TO_BATCH_FIRST)

    def backward(self, d_z: np.ndarray) -> np.ndarray:
        self.set_parameter_gradients(d_z)
        d_windows = self.weights.value.reshape(-1, self.out_channels) @ self._to_columns(d_z)
        return col2im(d_windows, self.x_shape, self.kernel_size, self.stride, self.padding)

    def set_parameter_gradients(self, d_z: np.ndarray) -> None:
        d_z = self._to_columns(d_z)
        self.weights.gradient = (self.windows @ d_z.mT).sum(axis=0).reshape(self.weight_shape)
        self.biases.gradient = np.einsum("rcn->c", d_z)  # d_z.sum(axis=(0, 2)), three times as fast

    def _to_columns(self, d_z: np.ndarray) -> np.ndarray:
        """`d_z` in the layout of the product in `forward`: (rows, out_channels, columns * batch)."""
        return d_z.transpose(TO_BATCH_LAST).reshape(len(self.windows), self.out_channels, -1)


@dataclass(eq=False)
class MaxPool(Layer):
    """Keeps the maximum of each kernel_size x kernel_size block. An incomplete block is dropped."""

    kernel_size: int = 2

    def __post_init__(self) -> None:
        validate_integers(self, 1, "kernel_size")

    def forward(self, x: np.ndarray, training: bool = False) -> np.ndarray:
        size, (_, height, width, _) = self.kernel_size, x.shape
        if min(height, width) < size:
            raise ValueError(f"kernel_size={size} is larger than the {height}x{width} input")
        rows, columns = (get_offset_slices(size, size, length // size) for length in (height, width))
        self.x, self.slices = x, [np.s_[:, i, j] for i in rows for j in columns]
        self.out = x[self.slices[0]].copy(order="K")
        for window_slice in self.slices[1:]:
            np.maximum(self.out, x[window_slice], out=self.out)
        return self.out

    def backward(self, d_out: np.ndarray) -> np.ndarray:
        # Only the maximum of a block affects the output. In a tie, the first takes the gradient.
        d_x = np.zeros_like(self.x)
        unassigned_mask = np.ones_like(self.out, bool)
        for window_slice in self.slices:
            argmax_mask = (self.x[window_slice] == self.out) & unassigned_mask
            unassigned_mask ^= argmax_mask
            np.multiply(d_out, argmax_mask, out=d_x[window_slice])
        return d_x
