"""The test cells of an nbgrader assignment, and its stored answer keys."""

import ast
import contextlib
import io
import os
import pickle
import sys
from pathlib import Path
from typing import Any

from .definition import MODULE_NAME, Function, list_exercise_files, read_exercises
from .grading import AnswerKey, create_answer_key, find_problem
from .saved_solutions import collect_source

KEY_FILE_NAME = "answer_keys.pickle"
MARKING_SEEDS = (0, 1)  # the released cases, and others, on which a table of the stored results fails


def assert_correct(name: str, answer: Function) -> None:
    """Raise an AssertionError unless `answer` solves the exercise `name`.

    Under `nbgrader autograde`, there are hidden cases, and calls of earlier exercises run the reference
    solutions, so that one mistake costs one mark.
    """
    namespace, references = getattr(answer, "__globals__", sys._getframe(1).f_globals), {}
    problem = find_package_use(name, answer, namespace)
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        course_directory = Path.cwd().parents[2]  # it runs in autograded/STUDENT/ASSIGNMENT
        if not list_exercise_files(course_directory):
            raise FileNotFoundError(f"marking needs the exported directory {course_directory / 'exercises'}")
        exercises = read_exercises(course_directory)
        keys: list[Any] = [create_answer_key(exercises[name], seed) for seed in MARKING_SEEDS]
        earlier_names = list(exercises)[: list(exercises).index(name)]
        references = {other: exercises[other].solution for other in earlier_names if other in namespace}
    else:
        keys = [read_answer_keys(Path(KEY_FILE_NAME))[name]]
    own_answers = {other: namespace[other] for other in references}
    namespace.update(references)
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # nbgrader fails a cell that prints a warning
            problem = problem or next(filter(None, (find_problem(key, answer) for key in keys)), None)
    finally:
        namespace.update(own_answers)
    if problem:
        raise AssertionError(problem)


def find_package_use(name: str, answer: Function, namespace: dict[str, Any]) -> str | None:
    """A message if `answer`, or anything that it uses, refers to mnistlib, which has most of the answers."""
    code = ast.unparse(ast.parse(collect_source(name, answer, namespace)))  # without comments
    is_refused = "mnistlib" in f"{code} {getattr(answer, '__module__', '')}"
    return "Not yet. Use only Python, NumPy and your own code, not mnistlib's." if is_refused else None


def read_answer_keys(path: Path) -> dict[str, AnswerKey | None]:
    """Every exercise in course order, with its key if it is in this assignment.

    The file has two pickles: the source of the exercise files' helpers, then the keys, which refer to them.
    """
    helpers: dict[str, Any] = {"__name__": MODULE_NAME}

    class KeyUnpickler(pickle.Unpickler):
        def persistent_load(self, name: str) -> Any:
            return helpers[name]

    with path.open("rb") as file:
        exec(pickle.load(file), helpers)
        return KeyUnpickler(file).load()
