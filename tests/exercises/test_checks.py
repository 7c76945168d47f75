"""`check` accepts correct solutions, rejects mutated ones, and says where they fail."""

import ast
import copy
import functools
import textwrap

import pytest

from mnistlib.exercises import check, expect
from mnistlib.exercises.definition import get_source_directory, read_exercises
from mnistlib.exercises.grading import create_answer_key, find_problem

EXERCISES = read_exercises(get_source_directory())
OPERATOR_MUTATIONS = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult, ast.FloorDiv: ast.Div,
    ast.Pow: ast.Mult, ast.MatMult: ast.Mult, ast.USub: ast.UAdd,
}  # fmt: skip
COMPARISON_MUTATIONS = {ast.Gt: ast.Lt, ast.GtE: ast.Lt, ast.Eq: ast.NotEq, ast.NotIn: ast.In}
METHOD_MUTATIONS = {
    "max": "min",
    "min": "max",
    "sum": "mean",
    "mean": "sum",
    "maximum": "minimum",
    "T": "real",
}


@functools.cache
def get_answer_key(name):
    return create_answer_key(EXERCISES[name])


def grade_solution(name, answer):
    return find_problem(get_answer_key(name), answer)


def compile_answer(name, source):
    exec(source, namespace := dict(EXERCISES[name].namespace))
    return namespace[name]


def mutate_node(node):
    """Make one small change to `node`. Returns whether there was one to make."""
    if type(getattr(node, "op", None)) in OPERATOR_MUTATIONS:
        node.op = OPERATOR_MUTATIONS[type(node.op)]()
    elif isinstance(node, ast.Compare) and type(node.ops[0]) in COMPARISON_MUTATIONS:
        node.ops = [COMPARISON_MUTATIONS[type(node.ops[0])]()]
    elif isinstance(node, ast.Attribute) and node.attr in METHOD_MUTATIONS:
        node.attr = METHOD_MUTATIONS[node.attr]
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        node.value = not node.value if isinstance(node.value, bool) else node.value + 1
    else:
        return False
    return True


def generate_mutants(name):
    tree = ast.parse(EXERCISES[name].source)
    for index in range(len(list(ast.walk(tree)))):
        mutant = copy.deepcopy(tree)
        node = list(ast.walk(mutant))[index]
        if mutate_node(node):
            yield ast.unparse(node), compile_answer(name, ast.unparse(mutant))


# These mutants compute the same function: reshape reads -2 as it does -1, and zip's strict only checks.
EQUIVALENT_MUTANTS = {
    "compute_bill": ["False"],
    "split_into_weeks": ["2"],
    "im2col": ["2"],
    "conv_forward": ["2"],
    "col2im": ["2"],
    "conv_backward": ["2"] * 3,
    "backpropagate": ["False"],
}


@pytest.mark.parametrize("name", EXERCISES)
def test_the_reference_passes_and_every_mutant_fails(name):
    assert grade_solution(name, EXERCISES[name].solution) is None
    survivors = [text for text, mutant in generate_mutants(name) if grade_solution(name, mutant) is None]
    assert survivors == EQUIVALENT_MUTANTS.get(name, [])


@pytest.mark.parametrize("name", EXERCISES)
def test_each_known_mistake_gets_its_hint(name):
    for hint, source in EXERCISES[name].list_mistakes():
        assert grade_solution(name, compile_answer(name, source)).startswith(f"Not yet. {hint}")
    for wrong in (
        lambda *_: -123.0,
        lambda *_: "text",
        lambda *_: 1 / 0,
        lambda *_: [[1], [1, 2]],
        lambda: 0,
    ):
        assert grade_solution(name, wrong).startswith("Not yet")


def test_a_failure_shows_the_input_the_returned_value_and_the_element():
    def dense_backward(x, W, d_z):
        d_x = d_z @ W.T
        d_x[1, 2] *= 1.001
        return x.T @ d_z, d_z.sum(axis=0), d_x

    *_, last_line = message = grade_solution("dense_backward", dense_backward).splitlines()
    assert message[2].startswith("    x = array([[") and last_line.startswith("d_x[1, 2] should be ")
    expected, actual = last_line.removeprefix("d_x[1, 2] should be ").removesuffix(".").split(", but is ")
    assert float(actual) == pytest.approx(1.001 * float(expected), rel=1e-6)


def test_changing_an_argument_in_place_is_refused():
    def relu(z):
        z[z < 0] = 0
        return z

    assert "changed its argument z in place" in grade_solution("relu", relu)


def test_another_correct_tie_rule_is_accepted():
    import mnistlib as ml

    def max_pool_backward(x, d_out):
        pool = ml.MaxPool()
        pool.forward(x)
        return pool.backward(d_out)

    assert grade_solution("max_pool_backward", max_pool_backward) is None


# An exercise, a wrong body, part of its feedback, and the edit that the feedback asks for.
FOLLOWED_HINTS = [
    (
        "squared_error",
        "e = outputs - targets; return list(((e**2).mean(), 2 * e / e.size))",
        "needs a tuple",
        ("list", ""),
    ),
    ("to_rows", "return (images.reshape(-1, 784) / 255).tolist()", "array is needed", (".tolist()", "")),
    ("relu", "return [[max(v, 0) for v in r] for r in z]", "np.array(", ("return", "return 0 * z +")),
    ("relu", "print(z.clip(0))", "in place of `print`", ("print", "return ")),
    ("relu", "z.clip(0)", "returns None", ("z.", "return z.")),
    ("relu", "z[z < 0] = 0; return z", "a.copy()", ("z[", "z = z.copy(); z[")),
    ("relu", "return z if z > 0 else 0", "np.maximum", ("z if z > 0 else 0", "np.maximum(z, 0)")),
    ("relu", "return z.clip(0).T", "transposed", (".T", "")),
    ("relu", "return z.clip(0).astype(int)", "cut off", (".astype(int)", "")),
    ("relu", "return -z.clip(0)", "sign", ("-z", "z")),
    ("relu", "return z.clip(0) * 3", "3 times", (" * 3", "")),
    ("relu", "return z.clip(0) + 1", "off by +1", (" + 1", "")),
    ("relu", "return z.clip(0).astype('f')", "float32", (".astype('f')", "")),
    ("sigmoid", "import math; return 1 / (1 + math.exp(-z))", "np.exp", ("math.exp", "np.exp")),
    ("compute_accuracy", "return (predictions == labels).mean", "brackets", ("mean", "mean()")),
    (
        "compute_layer",
        "zs = biases[:]\nfor j, w in enumerate(all_weights): zs[j] += np.dot(x, w)\nreturn zs",
        "changed its argument biases",
        ("biases[:]", "np.array(biases)"),
    ),
    (
        "cross_entropy",
        "return -np.log(np.prod(p[range(len(p)), labels])) / len(p)",
        "underflows",
        ("np.log(np.prod(", "np.sum(np.log("),
    ),
    (
        "initialise_network",
        "rng = np.random.default_rng()\n"
        "return [(rng.normal(0, (2 / m) ** 0.5, (m, n)), np.zeros(n)) for m, n in zip(sizes, sizes[1:])]",
        "ignores its argument rng",
        ("rng = np.random.default_rng()\n", ""),
    ),
    (
        "sgd_step",
        "return [(W - 0.1 * d, b - 0.1 * e) for (W, b), (d, e) in zip(layers, gradients)]",
        "ignores its argument learning_rate",
        ("0.1", "learning_rate"),
    ),
    (
        "sgd_step",
        "new = []\nfor (W, b), (d, e) in zip(layers, gradients):\n"
        "    W -= learning_rate * d; new.append((W, b - learning_rate * e))\nreturn new",
        "`a = a - b`",
        ("W -= ", "W = W - "),
    ),
    (
        "momentum_step",
        "v = velocity.copy(); v = momentum * v + gradient; return w - learning_rate * v, v",
        "needs no copy",
        (".copy()", ""),
    ),
    (
        "momentum_step",
        "v = momentum * velocity + gradient; return v, w - learning_rate * v",
        "wrong order",
        ("v, w - learning_rate * v", "w - learning_rate * v, v"),
    ),
    (
        "find_best_epoch",
        "best, epoch = 1, 1\nfor i, loss in enumerate(validation_losses):\n"
        "    if loss < best: best, epoch = loss, i + 1\nreturn epoch",
        "np.inf",
        ("1, 1", "np.inf, 1"),
    ),
    (
        "dense_forward",
        "return np.array([[sum(u * v for u, v in zip(r, c)) for c in W.T] for r in x]) + b",
        "too slow",
        ("np.array([[sum(u * v for u, v in zip(r, c)) for c in W.T] for r in x])", "x @ W"),
    ),
]


@pytest.mark.parametrize(("name", "body", "hint", "edit"), FOLLOWED_HINTS)
def test_following_a_hint_leads_to_a_pass(name, body, hint, edit):
    def grade_body(text):
        header = EXERCISES[name].source.splitlines()[0]
        return grade_solution(name, compile_answer(name, f"{header}\n{textwrap.indent(text, '    ')}"))

    assert hint in grade_body(body).splitlines()[0]
    assert grade_body(body.replace(*edit)) is None


def test_a_shape_error_gives_the_shapes_of_the_operands():
    def dense_backward(x, W, d_z):
        return x.T @ d_z, d_z.sum(axis=0), W.T @ d_z.T

    message = grade_solution("dense_backward", dense_backward)
    assert "W.T has shape (4, 3), d_z.T has shape (4, 2)" in message and "gufunc" not in message


def test_only_a_parameter_that_later_cells_may_name_must_keep_its_name():
    assert grade_solution("relu", lambda x: x.clip(0)) is None
    answer = compile_answer("sgd_step", EXERCISES["sgd_step"].source.replace("learning_rate", "rate"))
    assert "rename rate to learning_rate" in grade_solution("sgd_step", answer)


VALID_DEFINITION = """
from mnistlib.exercises import exercise
@exercise(cases=lambda rng: [(1,), (2,)], mistakes={"Twice, not thrice.": ("2", "3")})
def double(x):
    return 2 * x
"""


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("(1,), (2,)", "1, 2"), "list of argument tuples"),
        (("lambda rng: ", ""), "cases must be a function"),
        (("cases=", "case="), "'case'"),
        (("(1,)", "(1, 2)"), "positional argument"),
        (('("2", "3")', '("4", "3")'), "text in the solution's body"),
        (('("2", "3")', '("2",)'), "text in the solution's body"),
        (("return 2 * x", "2 * x"), "returns None"),
        (("return 2 * x", "return 2 * object().__sizeof__(), object()"), "cannot be compared"),
        (("def double(x):", "def double(x)"), "SyntaxError"),
        (("@exercise(", "@exercise\n@exercise("), "positional argument"),
    ],
)
def test_a_malformed_exercise_names_its_file_and_its_fault(tmp_path, monkeypatch, capsys, edit, message):
    def double(x):
        return 3 * x

    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "exercises" / "11_mine.py").parent.mkdir()
    path.write_text(VALID_DEFINITION)
    assert check(double)(4) == 8 and "Twice, not thrice." in capsys.readouterr().out
    path.write_text(VALID_DEFINITION.replace(*edit))
    with pytest.raises(ValueError, match=f"11_mine.py: .* is malformed: .*{message}"):
        check(double)


def test_expect_prints_only_when_the_claim_fails(capsys):
    expect(True, "above 90%")
    assert capsys.readouterr().out == ""
    expect(False, "above 90%")
    assert "above 90%" in capsys.readouterr().out
