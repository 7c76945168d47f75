"""What the notebooks call: `check`, `load_solutions` and `report_authors`."""

from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from . import solutions
from .answer_key import Function
from .grading import grade_solution
from .saved_solutions import save_solution
from .specifications import get_exercises

STAND_IN_NOTE = "Until it passes, the reference solution stands in for it."
SOLUTION_DIRECTORY = Path("my_solutions")


def check(function: FunctionType) -> Function:
    """Test your solution of the exercise of the same name, and print the outcome.

    Returns `function` if it is correct, and otherwise the reference solution, so that later cells run.
    """
    name = function.__name__
    if name not in get_exercises():
        raise ValueError(f"no exercise is called {name}; keep the function's original name")
    if _is_reference(function):
        print(f"{name} is the reference solution. Run the cell that defines yours, then check it.")
        return function
    if problem := grade_solution(name, function):
        print(f"{problem}\n{STAND_IN_NOTE}")
        return _bind_reference(name, function.__globals__)
    print("Correct! The cells below run your function.")
    try:
        save_solution(function, SOLUTION_DIRECTORY / f"{name}.py", get_exercises())
    except (OSError, ValueError) as error:
        print(f"It could not be saved for later notebooks: {error}")
    return function


def load_solutions(*names: str) -> list[Function]:
    """Your correct solutions from earlier notebooks. The reference stands in for any other."""
    if unknown_names := [name for name in names if name not in get_exercises()]:
        raise ValueError(f"no exercise is called {unknown_names[0]}")
    functions: dict[str, Function] = {}
    for name in get_exercises():  # in course order, as a solution may call earlier ones
        functions[name] = _load_solution(name, {"np": np, **functions}, is_requested=name in names)
    report_authors(*(functions[name] for name in names))
    return [functions[name] for name in names]


def report_authors(*functions: Function) -> None:
    """Print which of these exercise functions are yours, and which are the reference."""
    for label, is_reference in [("Running your own", False), ("The reference stands in for", True)]:
        if names := [function.__name__ for function in functions if _is_reference(function) == is_reference]:
            print(f"{label}: {', '.join(names)}")


def _load_solution(name: str, namespace: dict[str, Any], is_requested: bool) -> Function:
    path = SOLUTION_DIRECTORY / f"{name}.py"
    if path.exists():
        try:
            own_namespace = dict(namespace)
            exec(compile(path.read_bytes(), path, "exec"), own_namespace)
            if not (problem := grade_solution(name, own_namespace[name])):
                return own_namespace[name]
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
        if is_requested:
            print(f"{path} does not pass its check. {problem}")
    return _bind_reference(name, namespace)


def _bind_reference(name: str, namespace: dict[str, Any]) -> Function:
    """The reference solution, calling the other exercises as `namespace` defines them."""
    return FunctionType(getattr(solutions, name).__code__, namespace)


def _is_reference(function: Function) -> bool:
    return getattr(function, "__code__", None) is getattr(solutions, function.__name__).__code__
