"""The exercises of notebook 3: solutions, cases and hints."""

import numpy as np
from mnistlib.exercises import exercise, sample_arrays


def sample_layers(rng, *sizes):
    return [sample_arrays(rng, sizes[i - 1 : i + 1], sizes[i]) for i in range(1, len(sizes))]


def sample_elementwise_cases(rng):
    """Pairs (z, d_a). The notebooks pass float64, and the package's layers pass float32."""
    small = np.array([[-1.0, 2.0, 0.5, 0.0]]), np.array([[3.0, -4.0, 5.0, 2.0]])
    narrow = tuple(array.astype(np.float32) for array in sample_arrays(rng, (3, 3), (3, 3)))
    return [small, tuple(4 * array for array in sample_arrays(rng, (4, 5), (4, 5))), narrow]


def sample_probability_cases(rng):
    """Pairs (p, labels). The product of 400 probabilities underflows, and rounding loses a tiny loss."""
    return [
        (np.array([[0.7, 0.2, 0.1], [0.1, 0.5, 0.4]]), np.array([0, 2])),
        (rng.dirichlet([9] * 4, 5), np.array([3, 1, 1, 0, 2])),
        (rng.dirichlet([9] * 10, 400), rng.integers(10, size=400)),
        (np.array([[0.9998765, 0.0001235]]), np.array([0])),
    ]


@exercise(
    cases=lambda rng: [
        sample_arrays(rng, (2, 3), (3, 2), 2),
        sample_arrays(rng, (4, 6), (6, 5), 5),
        sample_arrays(rng, (1, 3), (3, 3), 3),
    ],
    mistakes={
        "Remember the biases.": (" + b", ""),
        "* multiplies element by element. The matrix product is @.": ("x @ W", "x * W"),
        "The order matters in a matrix product: each row of x is an example, so x comes "
        "first, untransposed.": [
            ("x @ W", "x.T @ W"),
            ("x @ W", "W @ x"),
            ("x @ W", "W.T @ x"),
            ("x @ W", "W.T @ x.T"),
        ],
        "W already has one row for each input feature, so no transpose is needed.": ("x @ W", "x @ W.T"),
        "Add b after the product.": ("W + b", "(W + b)"),
        "Return z itself, with no activation function.": "return np.maximum(x @ W + b, 0)",
    },
    max_loop_count=1,
)
def dense_forward(x, W, b):
    return x @ W + b


@exercise(
    hint="Thanks to broadcasting, `v` may be a single number.",
    cases=lambda rng: [case[:1] for case in sample_elementwise_cases(rng)],
    mistakes={
        "np.max reduces an array to its largest values. np.maximum compares element by element.": [
            ("np.maximum", "np.max"),
            "return np.max(0, z)",
            "return z.max()",
        ],
        "Python's max and if take single numbers. Use np.maximum.": ("np.maximum", "max"),
        "Negative elements become 0, not positive.": "return np.abs(z)",
        "Positive elements keep their values, however large.": [
            "return z > 0",
            "return z >= 0",
            "return np.clip(z, 0, 1)",
        ],
        "Keep the shape: replace the negative elements, and do not remove them.": [
            "return z[z > 0]",
            "return z[z >= 0]",
        ],
    },
)
def relu(z):
    return np.maximum(z, 0)


@exercise(
    hint="Inside the loop: compute `z`, append `(x, z)` to the cache, and then set `x = relu(z)` for the "
    "next layer. After the loop, `z` still holds the last layer's weighted sums.",
    cases=lambda rng: [
        (sample_layers(rng, *sizes), *sample_arrays(rng, (batch, sizes[0])))
        for batch, sizes in [(2, (2, 3, 2)), (3, (5, 6, 4, 3)), (1, (3, 4)), (4, (3, 3, 3, 3, 3))]
    ],
    mistakes={
        "Put ReLU between the layers.": ("x = relu(z)", "x = z"),
        "Logits may be negative: there is no ReLU after the last layer.": ("logits = z", "logits = x"),
        "Cache the layer's input x, before you replace it.": [
            ("append((x, z))", "append((relu(z), z))"),
            ("append((x, z))", "append((z, z))"),
            ("append((x, z))", "append((relu(z) if W is not layers[-1][0] else z, z))"),
            ("append((x, z))", "append((cache[0][0] if cache else x, z))"),
        ],
        "Cache z as it is before ReLU.": [
            ("append((x, z))", "append((x, relu(z)))"),
            ("append((x, z))", "append((x, relu(z) if W is not layers[-1][0] else z))"),
        ],
        "Each layer's output is the next layer's input: assign relu(z) to x.": ("x = relu(z)", "relu(z)"),
        "The last layer needs its pair in the cache too.": ("logits, cache", "logits, cache[:-1]"),
        "Each item of the cache is the pair (x, z), in that order.": [
            ("(x, z))", "(z, x))"),
            ("(x, z))", "z)"),
            ("(x, z))", "(W, b))"),
            ("append(", "extend("),
        ],
        "Return the logits and the cache.": ("logits, cache", "logits"),
    },
)
def forward(layers, x):
    cache = []
    for W, b in layers:
        z = dense_forward(x, W, b)
        cache.append((x, z))
        x = relu(z)
    logits = z  # the last layer has no ReLU
    return logits, cache


@exercise(
    hint="Three lines: subtract each row's maximum; apply `np.exp`; divide by each row's sum. Use `axis=1,"
    " keepdims=True` twice.",
    cases=lambda rng: [
        (np.array([[1.0, 2.0, 3.0], [0.0, 0.0, 1.0]]),),
        sample_arrays(rng, (4, 5)),
        sample_arrays(rng, (3, 3)),
        (np.array([[1000.0, 999.0, -2000.0]]),),
        (np.array([[1000.0, 1001.0], [-1000.0, -1002.0]]),),
    ],
    mistakes={
        "Large logits overflow. Subtract each row's maximum first.": [
            ("np.exp(shifted)", "np.exp(logits)"),
            ("np.exp(shifted)", "np.exp(logits.clip(-500, 500))"),
        ],
        "Subtract the maximum, not the minimum or the mean, or exp can still overflow.": [
            (".max(", ".min("),
            (".max(", ".mean("),
        ],
        "Each row needs its own maximum.": (".max(axis=1, keepdims=True)", ".max()"),
        "Divide each row by its own sum: use axis=1, keepdims=True.": [
            (".sum(axis=1, keepdims=True)", ".sum()"),
            ("axis=1, keepdims=True", ""),
        ],
        "Each row is one example, so take the maximum and the sum along axis 1.": [
            ("axis=1", "axis=0"),
            "return np.exp(logits) / np.exp(logits).sum(axis=0)",
        ],
        "Add keepdims=True, so that each row's value broadcasts along that row.": (", keepdims=True", ""),
        "Divide by the sum of the exponentials, not of the logits.": [
            ("exponentials.sum", "logits.sum"),
            ("exponentials.sum", "shifted.sum"),
            "return logits / logits.sum(axis=1, keepdims=True)",
        ],
        "Use the shifted logits in the sum too.": ("exponentials.sum", "np.exp(logits).sum"),
    },
)
def softmax(logits):
    shifted = logits - logits.max(axis=1, keepdims=True)
    exponentials = np.exp(shifted)
    return exponentials / exponentials.sum(axis=1, keepdims=True)


@exercise(
    hint="`p[np.arange(len(labels)), labels]` is the probability that each example gives to its own label.",
    cases=sample_probability_cases,
    mistakes={
        "Remember the minus sign: this loss is never negative.": ("-np.log", "np.log"),
        "Take the mean over the batch, not the sum.": (".mean()", ".sum()"),
        "Return one number: the mean of the examples' losses.": (".mean()", ""),
        "The batch size varies: index with np.arange(len(labels)).": ("len(labels)", "3"),
        "Use the natural logarithm, np.log.": [("np.log", "np.log10"), ("np.log", "np.log2")],
        "Pair each row with its own label: index with np.arange(len(labels)), not with a colon.": (
            "np.arange(len(labels)), labels",
            ":, labels",
        ),
        "Use only the probability of each example's label: p[np.arange(len(labels)), labels].": [
            ("[np.arange(len(labels)), labels]", index) for index in ("", "[labels]", ".max(axis=1)")
        ],
        "Take the logarithms first, and then their mean.": (").mean()", ".mean())"),
        "A product of many probabilities underflows to 0. Add their logarithms instead.": (
            ").mean()",
            ".prod()) / len(labels)",
        ),
        "Divide by the number of examples, not of classes or elements.": [
            (".mean()", ".sum() / p.size"),
            (".mean()", ".sum() / p.shape[1]"),
        ],
        "p already holds probabilities, so do not apply softmax again.": ("p[np", "softmax(p)[np"),
    },
)
def cross_entropy(p, labels):
    label_probabilities = p[np.arange(len(labels)), labels]
    return -np.log(label_probabilities).mean()


@exercise(
    hint="As in `count_parameters`, loop with `for i in range(1, len(sizes))`. Then `fan_in` is `sizes[i -"
    " 1]` and `fan_out` is `sizes[i]`. Append each `(W, b)` to a list.",
    cases=lambda rng: [(sizes, rng.spawn(1)[0]) for sizes in ([3, 2], [5, 4, 3], [7, 3, 3, 6, 2])],
    mistakes={
        "2 / fan_in is the variance. rng.normal takes its square root.": ("np.sqrt(2", "(2"),
        "The scale depends on the number of inputs, not outputs.": [
            ("2 / fan_in", "2 / fan_out"),
            ("2 / fan_in", "2 / (fan_in + fan_out)"),
        ],
        "The standard deviation is np.sqrt(2 / fan_in), for each layer's own fan_in.": [
            ("np.sqrt(2 / fan_in)", std)
            for std in (
                "1",
                "0.1",
                "0.01",
                "fan_in**-0.5",
                "2 / fan_in**0.5",
                "2**0.5 / fan_in",
                "(2 / sizes[0]) ** 0.5",
            )
        ],
        "W has the shape (fan_in, fan_out).": ("(fan_in, fan_out))", "(fan_out, fan_in))"),
        "Each neuron has one bias: np.zeros(fan_out).": [
            ("zeros(fan_out)", "zeros(fan_in)"),
            ("zeros(fan_out)", "zeros((1, fan_out))"),
            ("np.zeros(fan_out)", "0"),
        ],
        "The biases start at 0.": [
            ("zeros(", "ones("),
            ("np.zeros(", "rng.normal(0, 1, "),
            ("np.zeros(", "rng.normal(0, np.sqrt(2 / fan_in), "),
        ],
        "Draw the weights with rng.normal: they must be random, and of either sign.": [
            ("rng.normal(0, np.sqrt(2 / fan_in), ", draw)
            for draw in ("np.zeros(", "np.sqrt(2 / fan_in) * rng.random(")
        ],
        "Start at i = 1: with i = 0, sizes[i - 1] is the last size.": ("range(1, ", "range("),
    },
)
def initialise_network(sizes, rng):
    layers = []
    for i in range(1, len(sizes)):
        fan_in, fan_out = sizes[i - 1], sizes[i]
        W = rng.normal(0, np.sqrt(2 / fan_in), (fan_in, fan_out))
        b = np.zeros(fan_out)
        layers.append((W, b))
    return layers
