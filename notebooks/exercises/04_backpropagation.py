"""The exercises of notebook 4: solutions, cases and hints."""

import numpy as np
from mnistlib.exercises import exercise, sample_arrays


def sample_backward_case(rng, *sizes):
    layers = sample_layers(rng, *sizes)
    x, d_logits = sample_arrays(rng, (5, sizes[0]), (5, sizes[-1]))
    return layers, forward(layers, x + 0.013)[1], d_logits


def sample_epoch_case(rng, count, batch_size, learning_rate, *sizes):
    (x,), labels = sample_arrays(rng, (count, sizes[0])), np.arange(count) % sizes[-1]
    return sample_layers(rng, *sizes), x, labels, batch_size, learning_rate, rng.spawn(1)[0]


@exercise(
    cases=lambda rng: [
        (np.square, 3.0, 0.25),
        (np.exp, 1.0, 0.1),
        (np.sin, round(rng.random(), 3), 0.2),
        (np.log, 3.0, 1e-4),
    ],
    mistakes={
        "The two points are 2 * h apart.": ("(2 * h)", "h"),
        "Put brackets around 2 * h.": ("(2 * h)", "2 * h"),
        "Step both ways: from w - h to w + h.": [
            ("f(w - h)) / (2 * h)", "f(w)) / h"),
            ("f(w - h)", "f(w)"),
            "return (f(w) - f(w - h)) / h",
        ],
        "Put brackets around the whole difference.": "return f(w + h) - f(w - h) / (2 * h)",
    },
)
def estimate_derivative(f, w, h):
    return (f(w + h) - f(w - h)) / (2 * h)


@exercise(
    hint="`error = z - target`, and the loss is `error ** 2`, so `d_z = 2 * error`. Then `z = x * w + b` "
    "is one addition and one multiplication.",
    cases=lambda rng: [
        (2.0, 3.0, 1.0, 10.0),
        (-1.5, 0.7, 4.0, 0.2),
        tuple(sample_arrays(rng, 4)[0].tolist()),
    ],
    mistakes={
        "The derivative of error ** 2 is 2 * error.": [
            ("2 * error", wrong) for wrong in ("error", "error**2", "2 * z", "2 * error**2")
        ],
        "The error is z - target.": ("error = z - target", "error = target - z"),
        "A product passes the gradient on times the other factor: d_w needs x, and d_x needs w.": [
            ("d_w, d_b, d_x", "d_x, d_b, d_w"),
            ("d_z * x", "d_z * w"),
            ("d_z * w", "d_z * x"),
        ],
        "An addition passes the gradient on unchanged, so d_b is d_z.": [
            ("d_b = d_z", f"d_b = {wrong}") for wrong in ("d_z * b", "1", "0")
        ],
        "Those are the local derivatives. The chain rule multiplies each by d_z.": "return x, 1, w",
    },
)
def neuron_backward(x, w, b, target):
    z = x * w + b
    error = z - target
    d_z = 2 * error
    d_w = d_z * x
    d_b = d_z
    d_x = d_z * w
    return d_w, d_b, d_x


@exercise(
    hint="To get (in, out), you need (in, batch) `@` (batch, out), and `x.T` is (in, batch). `d_b` is a "
    "`.sum` along one axis.",
    cases=lambda rng: [
        sample_arrays(rng, (2, 3), (3, 4), (2, 4)),
        sample_arrays(rng, (4, 4), (4, 4), (4, 4)),
        sample_arrays(rng, (1, 3), (3, 2), (1, 2)),
    ],
    mistakes={
        "d_W must have the shape of W; yours is transposed.": ("x.T @ d_z", "d_z.T @ x"),
        "For d_b, sum over the batch: d_z already holds any division.": (".sum(", ".mean("),
        "For d_b, sum over the examples, which are axis 0.": [
            ("axis=0", "axis=1"),
            ("axis=0", ""),
            (".sum(axis=0)", ""),
        ],
        "d_b must have the shape of b, so leave out keepdims.": ("axis=0", "axis=0, keepdims=True"),
        "Do not divide by the batch size: d_z already holds any division.": [
            ("x.T @ d_z", "x.T @ d_z / len(x)"),
            "return x.T @ d_z / len(x), d_z.mean(axis=0), d_z @ W.T",
        ],
        "d_x is (batch, in), so it is (batch, out) @ (out, in).": [
            ("d_z @ W.T", wrong) for wrong in ("W @ d_z.T", "W.T @ d_z", "W @ d_z", "d_z @ W")
        ],
    },
    max_loop_count=1,
)
def dense_backward(x, W, d_z):
    d_W = x.T @ d_z
    d_b = d_z.sum(axis=0)
    d_x = d_z @ W.T
    return d_W, d_b, d_x


@exercise(
    hint="`z > 0` is a mask of True and False, which multiply like 1 and 0.",
    cases=sample_elementwise_cases,
    mistakes={
        "That is the local derivative. The chain rule multiplies it by d_a.": ("d_a * ", ""),
        "The sign of z decides, not the sign of d_a.": ("(z > 0)", "(d_a > 0)"),
        "Where z is positive, ReLU's derivative is 1, not z.": [
            ("(z > 0)", "relu(z)"),
            ("(z > 0)", "z"),
            ("d_a *", "z *"),
        ],
        "Where z is exactly 0, ReLU's output is 0, and no gradient passes: use z > 0.": ("z > 0", "z >= 0"),
        "Where z is negative, the gradient is 0.": [("(z > 0)", "np.sign(z)"), "return d_a"],
        "Keep the shape: multiply by the mask, and do not index with it.": "return d_a[z > 0]",
        "Put brackets around z > 0, or the product is computed first.": ("(z > 0)", "z > 0"),
    },
)
def relu_backward(z, d_a):
    return d_a * (z > 0)


@exercise(
    hint="`targets[np.arange(len(labels)), labels] = 1` sets one element in each row.",
    cases=sample_probability_cases,
    mistakes={
        "The loss is a mean, so divide by the batch size.": (" / len(labels)", ""),
        "The sign is reversed: it is p - targets.": [
            ("p - targets", "targets - p"),
            ("(p - targets) / len(labels)", "targets - p"),
        ],
        "Divide by the number of examples, not of classes or elements.": [
            ("/ len(labels)", "/ p.size"),
            ("/ len(labels)", "/ p.shape[1]"),
        ],
        "Set one element in each row: index with np.arange(len(labels)), labels.": [
            ("np.arange(len(labels)), ", ":, "),
            ("np.arange(len(labels)), ", ""),
        ],
        "Subtract the one-hot targets, not the labels themselves.": [
            ("p - targets", "p - labels"),
            ("p - targets", "p - labels[:, None]"),
        ],
        "p already holds probabilities, so do not apply softmax again.": (
            "p - targets",
            "softmax(p) - targets",
        ),
    },
)
def softmax_cross_entropy_backward(p, labels):
    targets = np.zeros_like(p)
    targets[np.arange(len(labels)), labels] = 1
    return (p - targets) / len(labels)


@exercise(
    hint="In the loop, call `dense_backward(x, W, d_z)` and append `(d_W, d_b)`. Then, if `i > 0`, take "
    "`z` from `cache[i - 1]` and set `d_z = relu_backward(z, d_x)`. You collect the pairs last layer "
    "first, so return `gradients[::-1]`, which reverses the list.",
    cases=lambda rng: [
        sample_backward_case(rng, *sizes) for sizes in [(2, 3, 2), (5, 6, 4, 3), (4, 4, 4, 4, 4)]
    ],
    mistakes={
        "Return the first layer's gradients first.": ("[::-1]", ""),
        "The ReLU before layer i belongs to layer i - 1.": ("cache[i - 1]", "cache[i]"),
        "Between two layers, the gradient passes through ReLU.": ("relu_backward(previous_z, d_x)", "d_x"),
        "Go through the layers from the last to the first.": (
            "reversed(range(len(layers)))",
            "range(len(layers))",
        ),
        "Your loop stops before layer 0.": ("range(len", "range(1, len"),
        "There is no ReLU after the last layer, so d_logits is its d_z as it is.": (
            "d_z = d_logits",
            "d_z = relu_backward(cache[-1][1], d_logits)",
        ),
        "Pass the gradient on: assign the next d_z, and use it in the next pass.": (
            "d_z = relu_backward",
            "relu_backward",
        ),
        "relu_backward takes z first, and then the gradient.": ("previous_z, d_x", "d_x, previous_z"),
        "Keep only (d_W, d_b) for each layer.": ("(d_W, d_b))", "(d_W, d_b, d_x))"),
    },
)
def backward(layers, cache, d_logits):
    gradients = []
    d_z = d_logits
    for i in reversed(range(len(layers))):
        W, _ = layers[i]
        x, _ = cache[i]
        d_W, d_b, d_x = dense_backward(x, W, d_z)
        gradients.append((d_W, d_b))
        if i > 0:
            _, previous_z = cache[i - 1]
            d_z = relu_backward(previous_z, d_x)
    return gradients[::-1]


@exercise(
    hint="For each `i`, append `(W - learning_rate * d_W, ...)` to a new list.",
    cases=lambda rng: [
        (sample_layers(rng, *sizes), sample_layers(rng, *sizes), rate)
        for sizes, rate in [((2, 2), 0.1), ((4, 3, 2), 0.35), ((3, 3, 3, 3), 0.02)]
    ],
    mistakes={
        "The gradient points uphill, so subtract it.": (" - learning_rate", " + learning_rate"),
        "Update the biases too.": ("b - learning_rate * d_b", "b"),
        "Multiply both gradients by the learning rate.": [
            ("learning_rate * d_b", "d_b"),
            ("learning_rate * d_W", "d_W"),
        ],
        "Return the new list, with the new arrays in it.": "return layers",
        "Each layer has its own gradients, in the same order as the layers.": [
            ("gradients[i]", "gradients[0]"),
            ("gradients[i]", "gradients[-1 - i]"),
        ],
    },
)
def sgd_step(layers, gradients, learning_rate):
    new_layers = []
    for i in range(len(layers)):
        W, b = layers[i]
        d_W, d_b = gradients[i]
        new_layers.append((W - learning_rate * d_W, b - learning_rate * d_b))
    return new_layers


@exercise(
    hint="Each stage is one line, and uses the result of the line before. The last is `layers = "
    "sgd_step(layers, gradients, learning_rate)`. Return `layers` after the loop.",
    cases=lambda rng: [
        sample_epoch_case(rng, 6, 2, 0.1, 3, 4, 3),
        sample_epoch_case(rng, 7, 3, 0.25, 3, 4, 3),
        sample_epoch_case(rng, 40, 16, 0.05, 4, 5, 3, 2),
    ],
    mistakes={
        "Shuffle with one call of rng.permutation(len(x)), and index with it.": [
            ("rng.permutation", "np.arange"),
            ("order[start", "(rng.permutation(len(x)) if start else order)[start"),
        ],
        "Include the last mini-batch, even if it is short.": (
            "len(x), batch",
            "len(x) - batch_size + 1, batch",
        ),
        "sgd_step returns new layers: assign them to `layers`.": ("layers = sgd_step", "sgd_step"),
        "The backward rule takes probabilities: apply softmax first.": ("softmax(logits)", "logits"),
        "Select the examples and their labels with the same indices: x[batch] and labels[batch].": [
            ("labels[batch]", "labels[start : start + batch_size]"),
            ("labels[batch]", "labels"),
            ("x[batch]", "x"),
            ("[batch]", ""),
            ("x[batch]", "x[start : start + batch_size]"),
        ],
        "Update the layers after every mini-batch, inside the loop.": [
            ("    layers = sgd_step", "layers = sgd_step"),
            (
                "layers = sgd_step(layers, gradients, learning_rate)\n    return layers",
                "new = sgd_step(layers, gradients, learning_rate)\n    return new",
            ),
        ],
    },
)
def train_epoch(layers, x, labels, batch_size, learning_rate, rng):
    order = rng.permutation(len(x))
    for start in range(0, len(x), batch_size):
        batch = order[start : start + batch_size]
        logits, cache = forward(layers, x[batch])
        d_logits = softmax_cross_entropy_backward(softmax(logits), labels[batch])
        gradients = backward(layers, cache, d_logits)
        layers = sgd_step(layers, gradients, learning_rate)
    return layers
