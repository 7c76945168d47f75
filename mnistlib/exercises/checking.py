"""What the notebooks call: `check`, `load_solutions` and `report_authors`.

In self-study, the reference solution replaces an answer that fails. An assignment has stored answer keys
in place of the exercise files, so it has no reference solutions.
"""

import inspect
import os
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np

from ..runtime.files import atomic_write
from .definition import Function, read_exercises
from .grading import create_answer_key, find_problem
from .marking import KEY_FILE_NAME, find_package_use, read_answer_keys
from .saved_solutions import collect_source

FALLBACK_MESSAGE = "Until it passes, the reference solution stands in for it."


class Course:
    """The exercises of the notebook in the working directory, and the learner's saved solutions."""

    def __init__(self) -> None:
        self.is_assignment = Path(KEY_FILE_NAME).exists()
        self.stored_keys = read_answer_keys(Path(KEY_FILE_NAME)) if self.is_assignment else {}
        self.exercises = {} if self.is_assignment else read_exercises(Path())
        self.names = list(self.stored_keys or self.exercises)
        # Assignments share a directory. It is hidden, or nbgrader would list it as an assignment.
        self.solution_directory = Path("../.my_solutions" if self.is_assignment else "my_solutions")

    def validate_name(self, name: str) -> None:
        """Raise a ValueError unless there is an exercise `name`."""
        if name not in self.names:
            raise ValueError(
                f"no exercise is called {name}; keep the function's original name, and keep the notebook "
                f"beside its exercises directory, or its {KEY_FILE_NAME} if it is an assignment"
            )

    def grade(self, name: str, answer: Function) -> str | None:
        """What is wrong with `answer`; None if it is correct, or if it belongs to another assignment."""
        if self.is_assignment:
            return find_problem(key, answer) if (key := self.stored_keys[name]) else None
        exercise = self.exercises[name]  # the mistakes take time, and only a wrong answer needs them
        is_wrong = find_problem(create_answer_key(exercise, with_mistakes=False), answer)
        return find_problem(create_answer_key(exercise), answer) if is_wrong else None

    def create_fallback(self, name: str, namespace: dict[str, Any]) -> Function:
        """The reference, calling other exercises as `namespace` defines them. In an assignment, it raises."""
        message = f"{name} is not available. Solve it in its assignment, then run this one again."
        placeholder = f"def {name}(*args, **kwargs): raise NotImplementedError({message!r})"
        definitions: dict[str, Any] = {}
        exec(placeholder if self.is_assignment else self.exercises[name].source, namespace, definitions)
        definitions[name].is_fallback = True
        return definitions[name]

    def list_dependencies(self, names: tuple[str, ...], new_sources: dict[str, str]) -> list[str]:
        """`names`, and the earlier exercises that their saved or reference solutions mention, in order."""
        words = set(names)
        for name in filter(words.__contains__, reversed(self.names)):
            path = self.solution_directory / f"{name}.py"
            source = new_sources.get(name) or (path.read_text("utf-8", "replace") if path.is_file() else "")
            reference = "" if self.is_assignment else self.exercises[name].source
            words.update(re.findall(r"\w+", f"{source} {reference}"))
        return [name for name in self.names if name in words]

    def load(
        self, names: tuple[str, ...], new_sources: dict[str, str]
    ) -> tuple[dict[str, Any], dict[str, str]]:
        """The answers, with those that `names` need loaded, and the problem of each saved one that fails."""
        answers: dict[str, Any] = {"__name__": "my_solutions", "np": np, "check": lambda answer: answer}
        for name in self.names:  # in order, as a class may derive from an earlier one
            answers[name] = self.create_fallback(name, answers)
        problems = {}
        for name in self.list_dependencies(names, new_sources):
            path, namespace = self.solution_directory / f"{name}.py", dict(answers)
            if name in new_sources or path.exists():
                try:
                    del namespace[name]
                    exec(compile(new_sources.get(name) or path.read_bytes(), path, "exec"), namespace)
                    problem = self.grade(name, namespace[name])
                except Exception as error:
                    problem = f"{type(error).__name__}: {error}"
                if problem:
                    problems[name] = problem
                else:
                    answers[name] = namespace[name]
        return answers, problems

    def save(self, name: str, source: str) -> None:
        """Save `source` as the solution of `name`, if it passes when it is loaded."""
        if problem := self.load((name,), {name: source})[1].get(name):
            raise ValueError(
                f"it fails without the rest of this notebook. Define what it uses inside it.\n{problem}"
            )
        self.solution_directory.mkdir(exist_ok=True)
        with atomic_write(self.solution_directory / f"{name}.py") as file:
            file.write(source.encode())


def check(function: Function) -> Function:
    """Test your answer to the exercise of the same name, print the outcome, and save a correct answer.

    Returns `function` if it is correct, and otherwise the reference solution, so that later cells run.
    """
    course, name = Course(), getattr(function, "__name__", repr(function))
    course.validate_name(name)
    if _is_fallback(function):
        print(f"{name} is the reference solution. Run the cell that defines yours, then check it.")
        return function
    namespace = getattr(inspect.unwrap(function), "__globals__", sys._getframe(1).f_globals)
    problem = course.grade(name, function)
    if course.is_assignment and (problem := problem or find_package_use(name, function, namespace)):
        print(f"{problem}\nCells that use {name} will fail until it passes.")
        return function
    if problem:
        print(f"{problem}\n{FALLBACK_MESSAGE}")
        return course.create_fallback(name, namespace)
    print("Correct! The cells below run your function.")
    if "NBGRADER_EXECUTION" not in os.environ:
        try:
            course.save(name, collect_source(name, function, namespace))
        except (OSError, ValueError) as error:
            print(f"It could not be saved for later notebooks: {error}")
    return function


def load_solutions(*names: str) -> list[Function]:
    """Your correct solutions from earlier notebooks. The reference stands in for any other."""
    course = Course()
    for name in names:
        course.validate_name(name)
    answers, problems = course.load(names, {})
    for name in filter(problems.__contains__, names):
        print(f"{course.solution_directory / name}.py does not pass its check. {problems[name]}")
    report_authors(*(answers[name] for name in names))
    return [answers[name] for name in names]


def report_authors(*functions: Function) -> None:
    """Print which of these exercise functions are yours, and which are not."""
    is_assignment = Path(KEY_FILE_NAME).exists()
    fallback_label = "Solve in an earlier assignment" if is_assignment else "The reference stands in for"
    for label, is_fallback in [("Running your own", False), (fallback_label, True)]:
        if names := [function.__name__ for function in functions if _is_fallback(function) == is_fallback]:
            print(f"{label}: {', '.join(names)}")


def _is_fallback(function: Function) -> bool:
    return "is_fallback" in getattr(function, "__dict__", {})  # not inherited from a base class
