"""The exercises of notebook 5: solutions, cases and hints."""

import numpy as np
from mnistlib.exercises import exercise, sample_arrays


@exercise(
    hint="`np.argmin` gives the index of the smallest element, counting from 0.",
    cases=lambda rng: [
        ([0.9, 0.5, 0.4, 0.45, 0.6],),
        ([0.3, 0.4],),
        ([0.9, 0.5, 0.6, 0.2],),
        ([2.3, 1.7, 1.9],),
        ([250.0, 120.0, 130.0],),
        ((rng.permutation(20) / 20).tolist(),),
    ],
    mistakes={
        "Indices count from 0, but epochs count from 1.": (" + 1", ""),
        "The best epoch has the lowest loss, not the highest.": [
            ("argmin", "argmax"),
            "return np.argmax(validation_losses)",
        ],
        "Return the epoch's number, not its loss.": [
            "return min(validation_losses)",
            "return min(validation_losses) + 1",
        ],
        "A loss can be any size. Start your search from the first loss, or from np.inf.": [
            f"return np.argmin(validation_losses) + 1 if min(validation_losses) < {start} else {epoch}"
            for start in (0, 1, 10, 100)
            for epoch in (0, 1)
        ],
        "The loss can rise and then fall again. Look at every epoch.": (
            "np.argmin(validation_losses)",
            "np.argmax(np.diff([*validation_losses, np.inf]) > 0)",
        ),
    },
)
def find_best_epoch(validation_losses):
    return int(np.argmin(validation_losses)) + 1


@exercise(
    cases=lambda rng: [
        (*sample_arrays(rng, 3, 3), 0.1, 0.5),
        (*sample_arrays(rng, (2, 3), (2, 3)), 0.3, 0.2),
        (*sample_arrays(rng, 4, 4), 0.05, 0),
    ],
    mistakes={
        "The learning rate multiplies the penalty's gradient too.": (
            "decay * w",
            "decay * w / learning_rate",
        ),
        "The penalty's 1/2 cancels the 2 from the derivative.": [
            ("weight_decay * w", "2 * weight_decay * w"),
            ("weight_decay * w", "weight_decay * w / 2"),
        ],
        "The penalty's gradient is weight_decay * w.": [
            ("weight_decay * w", wrong)
            for wrong in (
                "weight_decay",
                "weight_decay * w**2",
                "weight_decay * w**2 / 2",
                "weight_decay * gradient",
                "weight_decay * np.sign(w)",
            )
        ],
        "The penalty shrinks w: its gradient is added to the loss's, and the sum is subtracted.": (
            "+ weight_decay",
            "- weight_decay",
        ),
    },
)
def weight_decay_step(w, gradient, learning_rate, weight_decay):
    total_gradient = gradient + weight_decay * w
    return w - learning_rate * total_gradient


@exercise(
    cases=lambda rng: [
        (*sample_arrays(rng, 2, 2, 2), 0.1, 0.9),
        (*sample_arrays(rng, (2, 3), (2, 3), (2, 3)), 0.3, 0.5),
        (*sample_arrays(rng, 2, 2), 0, 0.2, 0.7),
        (*sample_arrays(rng, 3, 3, 3), 1, 0),
    ],
    mistakes={
        "Step along the new velocity, not the gradient.": ("rate * velocity", "rate * gradient"),
        "Add the whole gradient to the velocity.": ("+ gradient", "+ (1 - momentum) * gradient"),
        "Update the velocity first, and step along the new one.": [
            "return w - learning_rate * velocity, momentum * velocity + gradient",
        ],
        "Return the new velocity, not the old one.": [
            "return w - learning_rate * (momentum * velocity + gradient), velocity",
        ],
        "Here the velocity sums plain gradients, and the learning rate multiplies it only in the step.": [
            f"v = momentum * velocity {sign} learning_rate * gradient\nreturn w {step}v, v"
            for sign, step in [("-", "+ "), ("+", "- "), ("+", "- learning_rate * ")]
        ],
        "momentum multiplies the old velocity only.": [
            ("momentum * velocity + gradient", "velocity + momentum * gradient"),
            ("momentum * velocity + gradient", "momentum * (velocity + gradient)"),
        ],
    },
)
def momentum_step(w, gradient, velocity, learning_rate, momentum):
    velocity = momentum * velocity + gradient
    w = w - learning_rate * velocity
    return w, velocity


@exercise(
    cases=lambda rng: [case[:1] for case in sample_elementwise_cases(rng)],
    mistakes={
        "The exponent is -z.": [("-z", "z"), ("np.exp(-z)", "-np.exp(z)")],
        "Put brackets around the whole denominator.": "return 1 / 1 + np.exp(-z)",
    },
)
def sigmoid(z):
    return 1 / (1 + np.exp(-z))


@exercise(
    hint="Compute `a` with your `sigmoid`. Then multiply the upstream gradient by the local derivative.",
    cases=sample_elementwise_cases,
    mistakes={
        "That is the local derivative. The chain rule multiplies it by d_a.": ("d_a * a", "a"),
        "The derivative uses a, which is sigmoid(z), not z itself.": [
            ("a * (1 - a)", "z * (1 - z)"),
            ("(1 - a)", "(1 - z)"),
            ("(1 - a)", "sigmoid(1 - z)"),
        ],
        "The local derivative depends on z, not on d_a.": [
            ("sigmoid(z)", "sigmoid(d_a)"),
            "return d_a * (1 - d_a)",
        ],
        "The local derivative is a * (1 - a).": [(" * (1 - a)", ""), ("a * (1 - a)", "(1 - a**2)")],
    },
)
def sigmoid_backward(z, d_a):
    a = sigmoid(z)
    return d_a * a * (1 - a)
