"""The exercises of notebook 2: solutions, cases and hints."""

from mnistlib.exercises import exercise, sample_arrays


def sample_lists(rng, *shapes):
    return tuple(array.tolist() for array in sample_arrays(rng, *shapes))


@exercise(
    hint="Start `z` at the bias. Then, `for i in range(len(x))`, add one term to it.",
    cases=lambda rng: [
        ([1.0, 0.0, 0.5], [2.0, -1.0, 3.0], -0.5),
        (*sample_lists(rng, 15, 15), -20.0),
        ([1, 0, 1, 1], [1, -1, 3, 1], 2),
        (*sample_lists(rng, 5), *sample_arrays(rng, 5), 0.25),
    ],
    mistakes={
        "Remember the bias.": ("z = bias", "z = 0"),
        "Add the bias once, not to every term.": ("z = bias", "z = bias * len(x)"),
        "Return the weighted sum itself, with no activation function.": [
            ("return z", "return int(z > 0)"),
            ("return z", "return max(z, 0)"),
            ("return z", "return 1 / (1 + np.exp(-z))"),
        ],
        "Add to z in each pass of the loop, and set it to the bias only once, before the loop.": (
            "z +=",
            "z = bias +",
        ),
        "Add up the products: z is one number.": [
            "return np.multiply(x, weights) + bias",
            "return [a * w + bias for a, w in zip(x, weights)]",
        ],
        "Use one loop: input i has only the weight i.": "return sum(x) * sum(weights) + bias",
        "The bias is added, not subtracted or multiplied.": [
            ("z = bias", "z = -bias"),
            "return np.dot(x, weights) * bias",
        ],
    },
)
def compute_neuron(x, weights, bias):
    z = bias
    for i in range(len(x)):
        z += weights[i] * x[i]
    return z


@exercise(
    hint="Compute `prediction`, then `error`. Start with `new_weights = []`, and append one new weight for"
    " each `i`. End with `return new_weights, new_bias`.",
    cases=lambda rng: (
        [
            ([1.0, 0.0, 0.5], target, [2.0, -1.0, 4.0], bias, 0.25)
            for target, bias in [(1, -5.0), (0, -3.5), (1, 0.0), (0, -5.0), (1, -4.0)]
        ]
        + [(x, target, weights, 0.013, 0.5) for x, weights in [sample_lists(rng, 4, 4)] for target in (0, 1)]
    ),
    mistakes={
        "The sign is reversed: the error is target - prediction, and the change is added.": (
            "target - prediction",
            "prediction - target",
        ),
        "The bias learns too.": ("bias + learning_rate * error", "bias"),
        "Each weight's change is multiplied by its own input.": [
            (" * x[i]", ""),
            (" * x[i]", " * weights[i]"),
        ],
        "The neuron fires only when z is greater than 0.": [("> 0", ">= 0"), ("> 0", "> 0.5")],
        "The prediction is 0 or 1, not the weighted sum: test whether the sum is greater than 0.": (
            "1 if compute_neuron(x, weights, bias) > 0 else 0",
            "compute_neuron(x, weights, bias)",
        ),
        "The prediction is 0, not -1, when the neuron does not fire.": ("else 0", "else -1"),
        "Add each change to the old weight.": ("weights[i] + ", ""),
        "Multiply the bias's change by the learning rate too.": (
            "bias + learning_rate * error",
            "bias + error",
        ),
        "Update the bias once, outside the loop.": ("bias + learning_rate", "bias + len(x) * learning_rate"),
    },
)
def update_perceptron(x, target, weights, bias, learning_rate):
    prediction = 1 if compute_neuron(x, weights, bias) > 0 else 0
    error = target - prediction
    new_weights = []
    for i in range(len(x)):
        new_weights.append(weights[i] + learning_rate * error * x[i])
    new_bias = bias + learning_rate * error
    return new_weights, new_bias


@exercise(
    hint="Loop over `j`, and call your `compute_neuron` once for each.",
    cases=lambda rng: [
        ([1.0, 2.0], [[1.0, 0.0], [-1.0, -3.0], [0.5, 0.5]], [0.5, 1.0, -1.0]),
        sample_lists(rng, 3, (2, 3), 2),
        (*sample_lists(rng, 4), *sample_arrays(rng, (4, 4), 4)),
        ([0, 1], [[1, -1]], [-0.5]),
    ],
    mistakes={
        "Each neuron has its own bias, biases[j].": [
            ("biases[j]", "biases[0]"),
            ("biases[j]", "0"),
            ("biases[j]", "sum(biases)"),
            ("biases[j]", "biases"),
        ],
        "Each neuron has its own weights, all_weights[j].": [
            ("all_weights[j]", "all_weights[0]"),
            ("all_weights[j]", "all_weights"),
        ],
        "Loop over the neurons, not the inputs: there are len(biases) of them.": ("len(biases)", "len(x)"),
        "Every neuron gets the whole of x.": ("(x,", "(x[j],"),
        "Return the list of weighted sums, not their total.": ("return zs", "return sum(zs)"),
        "Return the weighted sums themselves, with no activation function.": [
            ("return zs", "return [int(z > 0) for z in zs]"),
            ("return zs", "return [max(z, 0) for z in zs]"),
        ],
        "Start each neuron's sum afresh: yours carries on from the previous neuron's.": [
            ("return zs", "return list(np.cumsum(zs))"),
            ("return zs", "return list(np.cumsum(np.subtract(zs, biases)) + biases)"),
        ],
    },
)
def compute_layer(x, all_weights, biases):
    zs = []
    for j in range(len(biases)):
        zs.append(compute_neuron(x, all_weights[j], biases[j]))
    return zs


@exercise(
    hint="Layer `i` has `sizes[i]` neurons. Each has one bias, and one weight for each of the `sizes[i - "
    "1]` outputs before it.",
    cases=lambda rng: [([4, 3],), ([15, 70, 30, 10],), (rng.integers(2, 99, 3).tolist(),)],
    mistakes={
        "Those are the weights. Each neuron has a bias too.": (" + sizes[i]", ""),
        "The inputs are not neurons, so they have no bias.": [
            ("count = 0", "count = sizes[0]"),
            (" + sizes[i]", " + sizes[i - 1]"),
        ],
        "There is one bias for each neuron, not one for each layer.": (" + sizes[i]", " + 1"),
        "Start at i = 1: with i = 0, sizes[i - 1] is the last size.": ("range(1, ", "range("),
        "Your loop misses the last layer.": ("len(sizes)", "len(sizes) - 1"),
        "Each layer has inputs times neurons weights. Count them one layer at a time.": [
            "return sum(sizes)",
            "return sum(sizes[1:])",
            "return np.prod(sizes)",
            "return np.prod(sizes) + sum(sizes[1:])",
        ],
    },
)
def count_parameters(sizes):
    count = 0
    for i in range(1, len(sizes)):
        count += sizes[i - 1] * sizes[i] + sizes[i]
    return count
