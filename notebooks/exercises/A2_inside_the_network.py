"""The exercises of appendix A2: solutions, cases and hints."""

import numpy as np
from mnistlib.exercises import exercise, sample_arrays


@exercise(
    cases=lambda rng: [
        (np.array([0.0, 0.5, 0.5, 0.5, 1.0]), np.array([-3.0, 0.02, 0.0, -0.4, 5.0]), 0.1),
        (rng.random(6).round(2), *sample_arrays(rng, 6), 0.2),
        (rng.random((2, 3, 3)), *sample_arrays(rng, (2, 3, 3)), 0.3),
    ],
    mistakes={
        "Use only the sign of the gradient.": [
            ("np.sign(d_x)", "d_x"),
            ("np.sign(d_x)", "np.sign(x)"),
            ("np.sign(d_x)", "(d_x > 0)"),
        ],
        "To raise the loss, move along the gradient.": ("x + epsilon", "x - epsilon"),
        "Clip the result, after the step, to the range 0 to 1.": [
            (", 0, 1)", ", -9, 9)"),
            (", 0, 1)", ", 0, 255)"),
            (", 0, 1)", ", -1, 1)"),
            "return x + np.clip(epsilon * np.sign(d_x), 0, 1)",
        ],
        "A pixel whose gradient is 0 stays as it is: use np.sign.": [
            ("np.sign(d_x)", f"np.where(d_x {test} 0, 1, -1)") for test in (">", ">=")
        ],
    },
)
def perturb_images(x, d_x, epsilon):
    return np.clip(x + epsilon * np.sign(d_x), 0, 1)


def observe_loss(result, outputs, targets):
    assert not isinstance(result, list), "ml.fit needs a tuple: write `return loss, d_outputs`."
    return result


@exercise(
    hint="The derivative of $u^2$ is $2u$. The mean divides each term by `outputs.size`, and so it divides"
    " each gradient too.",
    cases=lambda rng: [sample_arrays(rng, (2, 3), (2, 3)), sample_arrays(rng, (5, 4), (5, 4))],
    mistakes={
        "The mean is over every element, so divide d_outputs by outputs.size.": [
            ("errors.size", "len(errors)"),
            ("errors.size", "errors.shape[1]"),
            (" / errors.size", ""),
        ],
        "The derivative of a square has a factor of 2.": ("2 * errors", "errors"),
        "The loss is the mean over every element.": [
            (".mean()", wrong)
            for wrong in (".sum()", ".sum() / len(errors)", ".mean() / 2", ".mean(axis=1)", "")
        ],
        "Square each error first, and then take the mean.": ("(errors**2).mean()", "errors.mean() ** 2"),
        "For d_outputs, the error is outputs - targets.": ("outputs - targets", "targets - outputs"),
    },
    observe=observe_loss,
)
def squared_error(outputs, targets):
    errors = outputs - targets
    loss = (errors**2).mean()
    d_outputs = 2 * errors / errors.size
    return loss, d_outputs
