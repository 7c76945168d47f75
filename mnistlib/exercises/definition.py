"""Defining exercises, and reading their files."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

Function = Callable[..., Any]
Edit = tuple[str, str] | str  # (old text, new text) in the solution's body, or a whole new body
MODULE_NAME = "course_exercises"  # the __name__ of every exercise file


@dataclass
class Exercise:
    """The arguments of `exercise`, and what `read_exercises` adds to them."""

    cases: Callable[[np.random.Generator], list[tuple[Any, ...]]]
    hint: str = ""
    mistakes: dict[str, Edit | list[Edit]] = field(default_factory=dict)
    observe: Function | None = None
    max_loop_count: int | None = None
    path: Path = field(init=False)
    solution: Function = field(init=False)
    source: str = field(init=False)  # of the solution, without the decorator
    namespace: dict[str, Any] = field(init=False, repr=False)  # the globals of its file

    def list_mistakes(self) -> list[tuple[str, str]]:
        """The hint and the source of each known mistake."""
        header, _, body = self.source.partition(":\n")
        mistakes = []
        for hint, edits in self.mistakes.items():
            for edit in edits if isinstance(edits, list) else [edits]:
                if isinstance(edit, str):
                    mistakes.append((hint, f"{header}:\n" + re.sub("(?m)^", "    ", edit)))
                elif isinstance(edit, tuple) and len(edit) == 2 and edit[0] in body:
                    mistakes.append((hint, f"{header}:\n{body.replace(*edit)}"))
                else:
                    raise ValueError(f"the mistake {edit!r} must be (text in the solution's body, new text)")
        return mistakes


def exercise(**settings: Any) -> Function:
    """Declare the decorated function or class to be the solution of the exercise of the same name.

    cases: a function from a random number generator to a list of argument tuples.
    hint: the Markdown of the folded hint.
    mistakes: for each feedback message, an Edit that makes the solution wrong in that way, or a list.
    observe: a function from (result, *arguments) to what is compared. A failed `assert` in it is feedback.
    max_loop_count: the most loops that an answer may have, where more would take hours in later cells.
    """

    def attach_exercise(solution: Any) -> Any:
        solution.exercise = Exercise(**settings)
        return solution

    return attach_exercise


def sample_arrays(rng: np.random.Generator, *shapes: int | tuple[int, ...]) -> tuple[np.ndarray, ...]:
    """For each shape, an array of short decimals of either sign, none of which is 0."""
    return tuple(rng.integers(1, 20, shape) * rng.choice([-0.1, 0.1], shape) for shape in shapes)


def get_source_directory() -> Path:
    """The shipped course: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"


def read_exercises(course_directory: Path) -> dict[str, Exercise]:
    """The exercises in `course_directory`/exercises, or else the shipped ones, by name in course order."""
    exercises: dict[str, Exercise] = {}
    namespace: dict[str, Any] = {"__name__": MODULE_NAME}
    for path in list_exercise_files(course_directory) or list_exercise_files(get_source_directory()):
        namespace, name = dict(namespace), "the file"
        try:
            text = path.read_text(encoding="utf-8")
            tree, lines = ast.parse(text, path), text.splitlines()
            exec(compile(tree, path, "exec"), namespace)
            for node in filter(is_exercise_definition, tree.body):
                name = node.name  # type: ignore[attr-defined]
                if name in exercises:
                    raise ValueError(f"{exercises[name].path.name} already has an exercise of that name")
                exercises[name] = definition = namespace[name].exercise
                definition.path, definition.solution, definition.namespace = path, namespace[name], namespace
                definition.source = "\n".join(lines[node.lineno - 1 : node.end_lineno]) + "\n"
        except Exception as error:
            raise ValueError(f"{path}: {name} is malformed: {type(error).__name__}: {error}") from error
    return exercises


def list_exercise_files(course_directory: Path) -> list[Path]:
    """The files that define exercises. A second dot marks a new version beside an edited file."""
    paths = sorted(course_directory.glob("exercises/*.py"))
    return [path for path in paths if "." not in path.stem and b"@exercise" in path.read_bytes()]


def is_exercise_definition(node: ast.stmt) -> bool:
    """Whether `node` has the decorator `exercise`."""
    decorators = [getattr(item, "func", item) for item in getattr(node, "decorator_list", [])]
    return any(isinstance(item, ast.Name) and item.id == "exercise" for item in decorators)


def get_exercise_name(cell: Any) -> str | None:
    """The name of the exercise that a notebook's `cell` checks, if it checks one."""
    match = re.search(r"^(\w+) = check\(\1\)", cell["source"], re.MULTILINE)
    return match[1] if match and cell["cell_type"] == "code" else None


def fold_text(summary: str, text: str) -> str:
    """Markdown that shows `text` only when the reader clicks on `summary`."""
    return f"<details><summary>{summary}</summary>\n\n{text}\n\n</details>"
