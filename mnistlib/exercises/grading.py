"""Grading against the reference solutions, from which each exercise's answer key is computed."""

import ast
import inspect
from functools import cache

from . import solutions
from .answer_key import AnswerKey, Function, find_problem, record_outcomes, run_case
from .specifications import get_exercises


def grade_solution(name: str, function: Function) -> str | None:
    """What is wrong with `function` as a solution of the exercise `name`; None if it is correct."""
    return find_problem(create_answer_key(name), function)


@cache
def create_answer_key(name: str, seed: int = 0) -> AnswerKey:
    """The answer key of the exercise `name`, whose random cases are drawn from `seed`."""
    exercise, reference = get_exercises(seed)[name], getattr(solutions, name)
    cases, observe = exercise.cases, exercise.observe
    return AnswerKey(
        parameter_names=list(inspect.signature(reference).parameters),
        result_names=_get_result_names(reference),
        cases=cases,
        observe=observe,
        expected_results=[run_case(reference, case, observe) for case in cases],
        mistake_outcomes={
            hint: record_outcomes(create_variant(name, *edit), cases, observe)
            for hint, edit in exercise.mistakes.items()
        },
    )


def create_variant(name: str, old_text: str, new_text: str) -> Function:
    """The reference solution with one edit to its body."""
    header, docstring, body = inspect.getsource(getattr(solutions, name)).split('"""')
    if old_text not in body:
        raise ValueError(f"{old_text!r} is not in the body of {name}")
    namespace = dict(vars(solutions))
    exec('"""'.join([header, docstring, body.replace(old_text, new_text)]), namespace)
    return namespace[name]


def _get_result_names(reference: Function) -> list[str]:
    """The variables that `reference` returns, if it returns several."""
    returned = ast.parse(
        inspect.getsource(reference).splitlines()[-1].removeprefix("    return "), mode="eval"
    ).body
    return [ast.unparse(item) for item in returned.elts] if isinstance(returned, ast.Tuple) else []
