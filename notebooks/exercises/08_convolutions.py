"""The exercises of notebook 8: solutions, cases and hints."""

import numpy as np
from mnistlib.exercises import exercise, sample_arrays


def sample_distinct(rng, *shape):
    return rng.permutation(np.prod(shape)).reshape(shape) / 3 - 10


def observe_pooling_gradient(d_x, x, d_out):
    """Where maxima tie, any division of the gradient among them is correct."""
    if np.ptp(x) or np.shape(d_x) != x.shape:
        return d_x
    return {"the sum over the tied block": np.sum(d_x)}


@exercise(
    hint="Make the result with `np.zeros`. The window at `row, column` is `image[row : row + k, column : "
    "column + k]`. Multiply it by the kernel with `*`, and `.sum()`.",
    cases=lambda rng: [
        (np.arange(12.0).reshape(3, 4), np.array([[1.0, 2.0], [0.0, -1.0]])),
        sample_arrays(rng, (6, 5), (3, 3)),
        (*sample_arrays(rng, (5, 5)), rng.integers(-2, 3, (3, 3))),
        sample_arrays(rng, (7, 8), (5, 5)),
    ],
    mistakes={
        "Multiply element by element with *, not with @.": ("window * kernel", "window @ kernel"),
        "A kernel fits at height - k + 1 rows and width - k + 1 columns.": [
            (" - k + 1", " - k"),
            (" - k + 1", ""),
            ("(height - k + 1, width - k + 1)", "image.shape"),
        ],
        "Use the kernel as it is: do not flip or transpose it.": [
            ("* kernel", "* kernel[::-1, ::-1]"),
            ("* kernel", "* kernel.T"),
        ],
        "The image need not be square: image.shape is (height, width).": [
            ("height, width =", "width, height ="),
            ("= image.shape", "= len(image), len(image)"),
        ],
        "Select a window with one pair of brackets: image[rows, columns].": ("k, column", "k][column"),
    },
)
def convolve(image, kernel):
    k = len(kernel)
    height, width = image.shape
    feature_map = np.zeros((height - k + 1, width - k + 1))
    for row in range(height - k + 1):
        for column in range(width - k + 1):
            window = image[row : row + k, column : column + k]
            feature_map[row, column] = (window * kernel).sum()
    return feature_map


@exercise(
    hint="After the first position, `size + 2 * padding - kernel_size` pixels are left. How many whole "
    "strides fit in them?",
    cases=lambda rng: [
        (28, 3, 1, 0),
        (28, 5, 2, 0),
        (12, 3, 1, 1),
        (7, 3, 2, 0),
        (8, 2, 2, 0),
        (10, 4, 3, 2),
        (9, 5, 4, 3),
        (int(rng.integers(30, 999)), 3, 2, 1),
    ],
    mistakes={
        "You counted the moves. Count the first position too.": (" + 1", ""),
        "Padding is added on both sides.": [("2 * padding", "padding"), ("+ 2 * padding", "- 2 * padding")],
        "A window that only partly fits does not count: use //.": [
            ("//", "/"),
            "return -((kernel_size - size - 2 * padding) // stride) + 1",
        ],
        "Add the 1 after dividing.": [(") // stride + 1", " + 1) // stride"), ("stride + 1", "(stride + 1)")],
    },
)
def compute_output_size(size, kernel_size, stride, padding):
    return (size + 2 * padding - kernel_size) // stride + 1


@exercise(
    hint="The window is `x[:, row : row + k, column : column + k]`, of shape `(batch, k, k, channels)`. "
    "`.reshape(batch, -1)` flattens it.",
    cases=lambda rng: [
        (np.arange(6.0).reshape(1, 2, 3, 1), 2),
        (*sample_arrays(rng, (2, 5, 4, 3)), 3),
        (sample_distinct(rng, 3, 6, 6, 2), 5),
    ],
    mistakes={
        "Flatten each window with reshape alone, with no transpose.": [
            ("k].reshape", "k].swapaxes(1, 2).reshape"),
            ("k].reshape", "k].transpose(0, 3, 1, 2).reshape"),
        ],
        "Flatten each example's window separately: reshape(batch, -1).": [
            ("(batch, -1)", "(-1)"),
            (".reshape(batch, -1)", ""),
        ],
        "Take the windows of the whole batch: the first index is a colon.": [
            ("x[:, ", "x["),
            ("x[:, ", "x[[0] * batch, "),
        ],
        "A window fits at height - k + 1 rows and width - k + 1 columns.": (" - k + 1", " - k"),
    },
)
def im2col(x, k):
    batch, height, width, channels = x.shape
    rows, columns = height - k + 1, width - k + 1
    windows = np.zeros((batch, rows, columns, k * k * channels), x.dtype)
    for row in range(rows):
        for column in range(columns):
            windows[:, row, column] = x[:, row : row + k, column : column + k].reshape(batch, -1)
    return windows


@exercise(
    hint="`k` is `W.shape[0]`. With `window_size = k * k * in_channels`, the two matrices are "
    "`windows.reshape(-1, window_size)` and `W.reshape(window_size, -1)`. No transpose is needed.",
    cases=lambda rng: [
        sample_arrays(rng, (1, 2, 3, 1), (2, 2, 1, 2), 2),
        sample_arrays(rng, (2, 6, 5, 4), (3, 3, 4, 5), 5),
        (*sample_arrays(rng, (1, 4, 4, 1)), rng.integers(-2, 3, (3, 3, 1, 2)), np.zeros(2)),
    ],
    mistakes={
        "Reshape z to (batch, rows, columns, out_channels).": [
            ("z.reshape(batch, rows, columns, out_channels)", "z"),
            ("(batch, rows, columns, out_channels)", "(batch, out_channels, rows, columns)"),
            ("(batch, rows, columns, out_channels)", "(batch, columns, rows, out_channels)"),
        ],
        "Reshape W to (window_size, out_channels), with no transpose.": [
            ("(window_size, out_channels)", "(out_channels, window_size).T"),
            ("(window_size, out_channels)", "(out_channels, window_size)"),
            (".reshape(window_size, out_channels)", ""),
        ],
        "Remember the biases.": (", b)", ", 0)"),
    },
)
def conv_forward(x, W, b):
    k, _, _, out_channels = W.shape
    windows = im2col(x, k)
    batch, rows, columns, window_size = windows.shape
    z = dense_forward(windows.reshape(-1, window_size), W.reshape(window_size, out_channels), b)
    return z.reshape(batch, rows, columns, out_channels)


@exercise(
    hint="`d_windows[:, row, column].reshape(batch, k, k, -1)` goes onto `d_x[:, row : row + k, column : "
    "column + k]`, with `+=`.",
    cases=lambda rng: [
        (*sample_arrays(rng, (1, 1, 2, 4)), (1, 2, 3, 1), 2),
        (*sample_arrays(rng, (2, 3, 2, 27)), (2, 5, 4, 3), 3),
        (sample_distinct(rng, 3, 2, 2, 50), (3, 6, 6, 2), 5),
    ],
    mistakes={
        "Windows overlap, so their gradients add up: use +=.": ("+=", "="),
        "Reshape each position's gradient to (batch, k, k, channels), with no transpose.": [
            (".reshape(batch, k, k, -1)", ""),
            ("k, k, -1)", "-1, k, k).transpose(0, 2, 3, 1)"),
            ("k, k, -1)", "-1, k, k)"),
        ],
        "Loop over the windows' positions, which d_windows.shape gives, not over the pixels.": (
            "= d_windows.shape",
            "= x_shape",
        ),
    },
)
def col2im(d_windows, x_shape, k):
    batch, rows, columns, _ = d_windows.shape
    d_x = np.zeros(x_shape, d_windows.dtype)
    for row in range(rows):
        for column in range(columns):
            d_x[:, row : row + k, column : column + k] += d_windows[:, row, column].reshape(batch, k, k, -1)
    return d_x


@exercise(
    hint="Call `im2col(x, k)` again for the windows. `dense_backward` returns three things, and the third "
    "is the windows' gradient as a matrix.",
    cases=lambda rng: [
        sample_arrays(rng, (1, 2, 3, 1), (2, 2, 1, 2), (1, 1, 2, 2)),
        sample_arrays(rng, (2, 6, 5, 4), (3, 3, 4, 5), (2, 4, 3, 5)),
    ],
    mistakes={
        "Reshape d_W to the shape of W, with no transpose.": [
            ("d_W.reshape(W.shape)", "d_W"),
            ("d_W.reshape", "d_W.T.reshape"),
        ],
        "Reshape the windows' gradient to windows.shape before col2im.": (
            "d_windows.reshape(windows.shape)",
            "d_windows",
        ),
        "The windows' gradient is not yet d_x: send it through col2im.": [
            ("d_b, d_x", "d_b, d_windows"),
            ("d_b, d_x", "d_b, d_windows.reshape(windows.shape)"),
        ],
        "Each bias is used at every position of every example, so d_b sums over all of those.": [
            ("d_b, d_x", f"d_z.{wrong}, d_x") for wrong in ("sum(axis=0)", "sum()", "mean(axis=(0, 1, 2))")
        ],
    },
)
def conv_backward(x, W, d_z):
    k, _, _, out_channels = W.shape
    windows = im2col(x, k)
    flat_windows = windows.reshape(-1, windows.shape[3])
    flat_W, flat_d_z = W.reshape(-1, out_channels), d_z.reshape(-1, out_channels)
    d_W, d_b, d_windows = dense_backward(flat_windows, flat_W, flat_d_z)
    d_W = d_W.reshape(W.shape)
    d_x = col2im(d_windows.reshape(windows.shape), x.shape, k)
    return d_W, d_b, d_x


@exercise(
    hint='Reshape to `(batch, height // 2, 2, width // 2, 2, channels)`. The "where" axes are now 2 and 4.',
    cases=lambda rng: [
        (sample_distinct(rng, *shape),) for shape in [(1, 2, 4, 1), (2, 4, 6, 3), (3, 8, 8, 2)]
    ],
    mistakes={
        "Keep the maximum of each block, not its mean.": (".max(", ".mean("),
        "Split each axis as (size // 2, 2), so that a block holds neighbours, and take "
        "the maximum over axes 2 and 4.": [
            ("axis=(2, 4)", "axis=(1, 3)"),
            ("axis=(2, 4)", "axis=(3, 4)"),
            ("axis=(2, 4)", "axis=2"),
            "b, h, w, c = x.shape\nreturn x.reshape(b, 2, h // 2, 2, w // 2, c).max(axis=(1, 3))",
            "b, h, w, c = x.shape\nreturn x.reshape(b, h // 2, w // 2, 4, c).max(axis=3)",
        ],
        "That keeps one corner of each block. Keep its maximum.": "return x[:, ::2, ::2]",
    },
)
def max_pool_forward(x):
    batch, height, width, channels = x.shape
    blocks = x.reshape(batch, height // 2, 2, width // 2, 2, channels)
    return blocks.max(axis=(2, 4))


@exercise(
    hint="`is_maximum = blocks == blocks.max(axis=(2, 4), keepdims=True)`. Summing that over the same "
    "axes, with `keepdims`, counts the ties. Divide by that count. Finally, reshape to `x.shape`.",
    cases=lambda rng: [
        (sample_distinct(rng, 1, 2, 4, 1), *sample_arrays(rng, (1, 1, 2, 1))),
        (np.ones((1, 2, 2, 1)), *sample_arrays(rng, (1, 1, 1, 1))),
        (sample_distinct(rng, 2, 4, 6, 3), *sample_arrays(rng, (2, 2, 3, 3))),
    ],
    mistakes={
        "Where maxima tie, divide the gradient among them.": (" / tie_count", ""),
        "Only the maximum of each block gets a gradient.": [
            ("/ tie_count * is_maximum", "* np.ones(blocks.shape)"),
            ("/ tie_count * is_maximum", "* np.ones(blocks.shape) / 4"),
        ],
        "Divide by the number of tied maxima, not by the size of the block.": ("/ tie_count", "/ 4"),
        "That is the local derivative. The chain rule multiplies it by d_out.": [
            ("d_out.reshape(tie_count.shape)", "1"),
            ("d_out.reshape(tie_count.shape) / tie_count", "1"),
        ],
        "Reshape the blocks back to x.shape.": (".reshape(x.shape)", ""),
    },
    observe=observe_pooling_gradient,
)
def max_pool_backward(x, d_out):
    batch, height, width, channels = x.shape
    blocks = x.reshape(batch, height // 2, 2, width // 2, 2, channels)
    is_maximum = blocks == blocks.max(axis=(2, 4), keepdims=True)
    tie_count = is_maximum.sum(axis=(2, 4), keepdims=True)
    d_blocks = d_out.reshape(tie_count.shape) / tie_count * is_maximum
    return d_blocks.reshape(x.shape)
