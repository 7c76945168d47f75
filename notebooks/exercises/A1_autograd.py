"""The exercises of appendix A1: solutions, cases and hints."""

import numpy as np
from mnistlib.exercises import exercise, sample_arrays


class GraphNode:
    """Has the attributes of the notebook's Tensor. It is a weighted sum of its inputs."""

    def __init__(self, name, inputs=(), weights=()):
        self.name, self.inputs, self.weights = name, inputs, weights
        self.value = np.asarray(1.0)
        self.backward_rule = self.scale_gradient if inputs else None

    def scale_gradient(self, d_out):
        return tuple(d_out * weight for weight in self.weights)

    def __repr__(self):
        return f"{self.name}({', '.join(map(repr, self.inputs))})" if self.inputs else self.name


def create_graphs(rng):
    a, b = GraphNode("a"), GraphNode("b")
    c = GraphNode("c", (a, b), (2, 3))
    d = GraphNode("d", (c,), (5,))
    nodes = [a, b]
    for name in rng.choice(list("fghijklmnopq"), 3, replace=False).tolist():
        inputs = nodes[-1], nodes[rng.integers(len(nodes))]
        nodes.append(GraphNode(name, inputs, tuple(rng.integers(2, 10, 2).tolist())))
    array_leaf = GraphNode("w")
    array_leaf.value = np.ones(2)
    array_sum = GraphNode("s", (array_leaf, array_leaf), (np.array([2.0, 3.0]), np.array([5.0, 7.0])))
    outputs = [
        d,
        GraphNode("e", (a, a), (2, 7)),
        GraphNode("e", (c, d, a), (7, 11, 13)),
        GraphNode("e", (d, c), (3, 2)),
        nodes[-1],
        array_sum,
    ]
    return [(output,) for output in outputs]


def observe_order(order, output):
    """Any topological order is correct."""
    assert isinstance(order, list), "Return the list of tensors. A set has no order."
    is_sorted = all(source in order[:index] for index, node in enumerate(order) for source in node.inputs)
    return {"the names": " ".join(sorted(node.name for node in order)), "each is after its inputs": is_sorted}


def observe_gradients(gradients, output):
    """The gradients by name, as each run has its own copies of the nodes."""
    assert isinstance(gradients, dict), "Return the dictionary of gradients."
    assert all(isinstance(key, GraphNode) for key in gradients), "Use the tensors themselves as the keys."
    return {node.name: gradient for node, gradient in gradients.items()}


@exercise(
    hint="A multiplication passes the gradient on, multiplied by the other factor.",
    cases=lambda rng: [
        sample_arrays(rng, 3, 3, 3),
        sample_arrays(rng, (2, 3), (2, 3), (2, 3)),
        (np.array(2.0), np.array(-3.0), 1.5),
    ],
    mistakes={
        "Those are the local derivatives. Multiply each by d_out.": ("d_out * ", ""),
        "Each gradient is d_out times the other factor.": [("d_a, d_b", "d_b, d_a"), "return d_out, d_out"],
    },
)
def multiply_backward(a, b, d_out):
    d_a = d_out * b
    d_b = d_out * a
    return d_a, d_b


@exercise(
    hint="`visit` has three lines after `if tensor not in order:`. They are a loop over `tensor.inputs`, a"
    " call of `visit` inside that loop, and an `append` after it.",
    cases=create_graphs,
    mistakes={
        "A tensor that is used twice must be listed once.": ("tensor not in order", "True"),
        "Append a tensor after you have visited its inputs, and do not reverse the list: "
        "output comes last.": ("return order", "return order[::-1]"),
        "Visit the inputs of the inputs too: visit must call itself.": [
            "return [*output.inputs, output]",
            "return [output]",
        ],
        "The leaves belong in the list too.": (
            "return order",
            "return [tensor for tensor in order if tensor.inputs]",
        ),
        "The output belongs in the list too, at its end.": ("return order", "return order[:-1]"),
        "Call visit(output) to start the search.": ("visit(output)", "pass"),
    },
    observe=observe_order,
)
def sort_topologically(output):
    order = []

    def visit(tensor):
        if tensor not in order:
            for source in tensor.inputs:
                visit(source)
            order.append(tensor)

    visit(output)
    return order


@exercise(
    hint="`zip(tensor.inputs, input_gradients)` pairs them up. `gradients.get(source, 0)` is the total so "
    "far, or 0 if there is none yet.",
    cases=create_graphs,
    mistakes={
        "A tensor that is used twice receives the sum of both gradients.": (
            "gradients.get(source, 0) + ",
            "",
        ),
        "A leaf has no backward_rule: skip the tensors that have no inputs.": ("if tensor.inputs", "if True"),
        "Go through the order in reverse, from the output back.": ("reversed", "list"),
        "The gradient of the output with respect to itself is 1.": ("1.0", "0.0"),
        "Give each backward_rule its tensor's own gradient, gradients[tensor].": [
            ("gradients[tensor]", "1.0"),
            ("gradients[tensor]", "tensor.value"),
        ],
    },
    observe=observe_gradients,
)
def backpropagate(output):
    gradients = {output: 1.0}
    for tensor in reversed(sort_topologically(output)):
        if tensor.inputs:
            input_gradients = tensor.backward_rule(gradients[tensor])
            for source, gradient in zip(tensor.inputs, input_gradients, strict=True):
                gradients[source] = gradients.get(source, 0) + gradient
    return gradients
