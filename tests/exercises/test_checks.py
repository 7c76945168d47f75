"""`check` accepts correct solutions, rejects mutated ones, and says where they fail."""

import ast
import copy
import functools
import runpy

import numpy as np
import pytest

from mnistlib.exercises import expect, load_solutions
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


NOTEBOOK_SOURCE = """
import numpy as np
from numpy import abs as absolute
from mnistlib.exercises import check
HALF = 0.5
def add_magnitude(z):
    return z + absolute(z)
def relu(z):
    return HALF * add_magnitude(z)
def dense_forward(x, W, b):
    return x @ W
def forward(layers, x):
    return ...
relu, dense_forward, forward = check(relu), check(dense_forward), check(forward)
"""


def test_correct_solutions_run_in_later_cells_and_notebooks(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notebook.py").write_text(NOTEBOOK_SOURCE)
    runpy.run_path("notebook.py")
    output = capsys.readouterr().out
    assert output.count("Correct!") == 1 and output.count("the reference solution stands in") == 2

    relu, forward = load_solutions("relu", "forward")
    assert capsys.readouterr().out == "Running your own: relu\nThe reference stands in for: forward\n"
    assert forward.__globals__["relu"] is relu and "HALF" in relu.__code__.co_names
    assert forward([(np.eye(2), np.ones(2))] * 2, np.array([[-3.0, 3.0]]))[0].tolist() == [[1, 5]]

    (tmp_path / "my_solutions" / "relu.py").write_text("def relu(z) return")
    assert load_solutions("relu")[0](np.array([-1.0])) == 0
    assert "does not pass its check. SyntaxError" in capsys.readouterr().out


def test_expect_prints_only_when_the_claim_fails(capsys):
    expect(True, "above 90%")
    assert capsys.readouterr().out == ""
    expect(False, "above 90%")
    assert "above 90%" in capsys.readouterr().out
