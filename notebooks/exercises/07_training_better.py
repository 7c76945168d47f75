"""The exercises of notebook 7: solutions, cases and hints."""

import numpy as np
from mnistlib.exercises import exercise, sample_arrays


def sample_batch_norm_case(rng, *shape):
    z, gamma, d_out = sample_arrays(rng, shape, shape[1], shape)
    return *batch_norm_forward(z, gamma, gamma)[1:], gamma, d_out


def observe_dropout(result, *arguments):
    if isinstance(result, tuple | list) and len(result) == 2 and np.isin(result[1], [0, 1]).all():
        assert np.asarray(result[1]).dtype == bool, "keep_mask must hold True and False, not numbers."
    return result


@exercise(
    hint="Five lines, one for each formula. $\\beta_1^t$ is `0.9**t`.",
    cases=lambda rng: [
        (*sample_arrays(rng, 2, 2), np.zeros(2), np.zeros(2), 1, 0.1),
        (*sample_arrays(rng, 4, 4, 4), rng.random(4) / 50, 7, 0.3),
        (*sample_arrays(rng, (2, 3), (2, 3)), 0, 0, 1, 0.02),
        (np.ones(2), np.array([0, 3e-8]), np.zeros(2), np.zeros(2), 1, 0.1),
    ],
    mistakes={
        "Step with the bias-corrected m_hat and v_hat.": [
            ("m_hat / (np.sqrt(v_hat)", "m / (np.sqrt(v)"),
            ("* m_hat", "* m"),
            ("sqrt(v_hat)", "sqrt(v)"),
        ],
        "Return m and v without the bias correction.": ("return w, m, v", "return w, m_hat, v_hat"),
        "Divide by the square root of v_hat.": ("np.sqrt(v_hat)", "v_hat"),
        "Add 1e-8 to the denominator, after the square root.": [
            (") + 1e-8", " + 1e-8)"),
            (" + 1e-8", ""),
            ("1e-8", "1e-7"),
            ("1e-8", "1e-5"),
            (" + 1e-8)", ") + 1e-8"),
        ],
        "The bias correction divides by 1 - beta ** t, and t already counts from 1.": [
            ("**t", ""),
            ("**t", "**(t + 1)"),
            ("**t", "**(t - 1)"),
            ("**t", " * t"),
            ("**t)", ")**t"),
        ],
        "v averages the square of the gradient.": ("gradient**2", "gradient"),
        "beta1, for m, is 0.9, and beta2, for v, is 0.999.": [
            ("0.9, 0.999", wrong) for wrong in ("0.999, 0.9", "0.9, 0.99", "0.9, 0.9")
        ]
        + [("beta2**t", "beta1**t")],
    },
)
def adam_step(w, gradient, m, v, t, learning_rate):
    beta1, beta2 = 0.9, 0.999
    m = beta1 * m + (1 - beta1) * gradient
    v = beta2 * v + (1 - beta2) * gradient**2
    m_hat = m / (1 - beta1**t)
    v_hat = v / (1 - beta2**t)
    w = w - learning_rate * m_hat / (np.sqrt(v_hat) + 1e-8)
    return w, m, v


@exercise(
    hint="Multiply `a` by the mask, and divide by `1 - probability`.",
    cases=lambda rng: [
        (*sample_arrays(rng, shape), probability, rng.spawn(1)[0])
        for shape, probability in [((2, 4), 0.25), ((6, 9), 0.6), ((3, 3), 0.1), ((2, 2), 0)]
    ],
    mistakes={
        "Scale up the values that are kept: divide by 1 - probability.": [
            (" / (1 - probability)", wrong)
            for wrong in ("", " / probability", " * (1 - probability)", " * probability")
        ],
        "probability is the chance of being dropped: keep where the random number is >= it.": [
            (">=", "<"),
            (">= probability", "< 1 - probability"),
            (">= probability", ">= 1 - probability"),
        ],
        "Draw one random number for each element: rng.random(a.shape).": [
            ("a.shape", wrong) for wrong in ("", "a.shape[1]", "len(a)")
        ],
        "Return the plain mask, with no scale in it.": (
            "out, keep_mask",
            "out, keep_mask / (1 - probability)",
        ),
    },
    observe=observe_dropout,
)
def dropout_forward(a, probability, rng):
    keep_mask = rng.random(a.shape) >= probability
    out = a * keep_mask / (1 - probability)
    return out, keep_mask


@exercise(
    hint="The local derivative of $c \\, u$ is $c$. Multiply `d_out` by the same numbers as in the forward "
    "pass.",
    cases=lambda rng: [
        (np.array([[True, False, True]]), 0.2, *sample_arrays(rng, (1, 3))),
        (rng.random((4, 5)) > 0.6, 0.6, *sample_arrays(rng, (4, 5))),
        (np.ones((2, 2), bool), 0, *sample_arrays(rng, (2, 2))),
    ],
    mistakes={
        "The kept values were divided by 1 - probability, so their gradients are too.": [
            (" / (1 - probability)", wrong)
            for wrong in ("", " / probability", " * (1 - probability)", " * probability")
        ],
        "A dropped value had no effect, so its gradient is 0.": [
            ("d_out * keep_mask", "d_out"),
            ("keep_mask", "~keep_mask"),
        ],
    },
)
def dropout_backward(keep_mask, probability, d_out):
    return d_out * keep_mask / (1 - probability)


@exercise(
    hint="Take means along `axis=0`, the batch. Broadcasting then applies each column's statistics to "
    "every row.",
    cases=lambda rng: [
        sample_arrays(rng, (3, 2), 2, 2),
        sample_arrays(rng, (4, 4), 4, 4),
        (np.array([[1.0, 2.0], [1.0, 2.004]]), *sample_arrays(rng, 2, 2)),
    ],
    mistakes={
        "Add 1e-5 to the variance, inside the square root.": [
            (" + 1e-5", ""),
            (" + 1e-5)", ") + 1e-5"),
            ("1e-5", "1e-8"),
            ("1e-5", "1e-3"),
        ],
        "Each feature has its own mean and variance: use axis=0.": [
            ("axis=0", ""),
            ("axis=0", "axis=1"),
            ("axis=0", "axis=1, keepdims=True"),
        ],
        "The variance is a plain mean: divide by n, not by n - 1.": (
            "((z - mean) ** 2).mean(axis=0)",
            "z.var(axis=0, ddof=1)",
        ),
        "std has the shape (features,), so leave out keepdims.": ("axis=0", "axis=0, keepdims=True"),
        "Divide by the standard deviation, and return it: it is the square root of the variance.": [
            ("/ std", "/ variance"),
            ("/ std", "/ std**2"),
            ("z_hat, std", "z_hat, variance"),
        ],
        "gamma scales z_hat, and then beta shifts it.": [
            ("gamma * z_hat + beta", wrong)
            for wrong in ("z_hat", "gamma * z + beta", "beta * z_hat + gamma", "gamma * (z_hat + beta)")
        ],
    },
)
def batch_norm_forward(z, gamma, beta):
    mean = z.mean(axis=0)
    variance = ((z - mean) ** 2).mean(axis=0)
    std = np.sqrt(variance + 1e-5)
    z_hat = (z - mean) / std
    out = gamma * z_hat + beta
    return out, z_hat, std


@exercise(
    hint="Call $g$ `d_z_hat`. Then $\\text{mean}(g \\hat z)$ is `(d_z_hat * z_hat).mean(axis=0)`.",
    cases=lambda rng: [sample_batch_norm_case(rng, 3, 2), sample_batch_norm_case(rng, 5, 5)],
    mistakes={
        "z also affects the loss through the mean and the std.": (" - through_mean - through_std", ""),
        "The path through the std is missing.": (" - through_std", ""),
        "The path through the mean is missing.": (" - through_mean", ""),
        "d_z_hat is d_out times gamma.": ("d_out * gamma", "d_out"),
        "d_gamma and d_beta are sums over the batch, not means.": (".sum(", ".mean("),
        "The two terms that d_z subtracts are means over the batch, not sums.": (".mean(", ".sum("),
        "Every sum and mean is over the batch, which is axis 0.": [
            ("axis=0", ""),
            ("axis=0", "axis=1"),
            ("mean(axis=0)", "mean()"),
            ("sum(axis=0)", "sum()"),
            (".sum(axis=0)", ""),
        ],
    },
)
def batch_norm_backward(z_hat, std, gamma, d_out):
    d_gamma = (d_out * z_hat).sum(axis=0)
    d_beta = d_out.sum(axis=0)
    d_z_hat = d_out * gamma
    through_mean = d_z_hat.mean(axis=0)
    through_std = z_hat * (d_z_hat * z_hat).mean(axis=0)
    d_z = (d_z_hat - through_mean - through_std) / std
    return d_gamma, d_beta, d_z


@exercise(
    hint="The columns from `pixel_count` on receive all but the last `pixel_count` columns of `image`.",
    cases=lambda rng: [
        (*sample_arrays(rng, (2, 4)), 1),
        (*sample_arrays(rng, (6, 6)), 2),
        (rng.integers(256, size=(7, 9), dtype=np.uint8), 5),
    ],
    mistakes={
        "The first columns should be 0.": ("np.zeros_like(image)", "image.copy()"),
        "Ink wraps round. The first columns should be 0.": [
            "return np.roll(image, pixel_count, 1)",
            "return np.roll(image, pixel_count)",
        ],
        "That moves the image left.": (
            "[:, pixel_count:] = image[:, :-pixel_count]",
            "[:, :-pixel_count] = image[:, pixel_count:]",
        ),
        "That moves the rows. Columns are the second index, as in image[:, 2:].": ("[:, ", "["),
        "That only blanks the first columns. Copy from the columns that are pixel_count further left.": (
            ":-pixel_count",
            "pixel_count:",
        ),
        "Keep the image's shape: start from np.zeros_like(image).": [
            "return image[:, :-pixel_count]",
            "return np.pad(image, ((0, 0), (pixel_count, 0)))",
        ],
    },
)
def shift_right(image, pixel_count):
    shifted = np.zeros_like(image)
    shifted[:, pixel_count:] = image[:, :-pixel_count]
    return shifted
