"""The hidden test of an nbgrader assignment. The students' wheel omits it, with the solutions."""

import contextlib
import inspect
import io
from functools import cache
from typing import Any

from . import solutions
from .answer_key import Function
from .assignment import find_submission_problem
from .grading import create_answer_key
from .specifications import get_exercises

SEEDS = (0, 1)  # the released cases, and others, on which a table of the stored results fails


def assert_correct(name: str, function: Function) -> None:
    """Raise an AssertionError unless `function` solves the exercise `name`.

    Its calls of earlier exercises run the reference solutions, so one mistake costs one mark.
    """
    names = list(get_exercises())
    earlier_names = names[: names.index(name)]
    keys = [create_answer_key(name, seed) for seed in SEEDS]
    namespace = getattr(function, "__globals__", {})
    own_functions = {earlier: namespace[earlier] for earlier in earlier_names if earlier in namespace}
    namespace.update({earlier: _compile_references()[earlier] for earlier in own_functions})
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # nbgrader fails a cell that prints a warning
            problems = [find_submission_problem(key, function) for key in keys]
    finally:
        namespace.update(own_functions)
    if problem := next(filter(None, problems), None):
        raise AssertionError(problem)


@cache
def _compile_references() -> dict[str, Any]:
    """The solutions under another file name, so that a call of one is not taken for a call of mnistlib."""
    namespace: dict[str, Any] = {}
    exec(compile(inspect.getsource(solutions), "<reference>", "exec"), namespace)
    return namespace
