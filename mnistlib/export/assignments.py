"""The course as an nbgrader course directory, with one assignment for each notebook."""

import ast
import importlib.metadata
import io
import pickle
import re
from pathlib import Path
from types import FunctionType
from typing import Any

import nbformat
from nbformat import NotebookNode

from ..course import START_PAGE
from ..exercises.definition import (
    MODULE_NAME,
    Exercise,
    fold_text,
    get_exercise_name,
    get_source_directory,
    is_exercise_definition,
    list_exercise_files,
    read_exercises,
)
from ..exercises.grading import create_answer_key
from ..exercises.marking import KEY_FILE_NAME
from ..runtime.files import PathLike, wrap_file_errors
from .output import create_zip, read_package_files, write_files

POINTS_PER_EXERCISE = 1
NBGRADER_CONFIG = """\
c = get_config()  # noqa: F821
c.CourseDirectory.course_id = "mnistlib"
c.ClearSolutions.code_stub = {"python": "# Your answer goes in this cell."}
c.Execute.timeout = 180  # seconds for each cell; some train a network
"""
INSTRUCTIONS = """\
> **This notebook is an assignment.** Replace each `...` with your own code, using only Python, NumPy \
and your earlier functions. The test below each exercise is marked, on these inputs and on others. Until an \
exercise passes, the cells that use it raise errors. Keep all your assignments side by side in one \
directory, as later ones load the functions that passed in earlier ones."""
TEST_TEMPLATE = 'from mnistlib.exercises.marking import assert_correct\n\nassert_correct("{name}", {name})'
STUDENT_PACKAGE_NAME = "mnistlib-student.zip"
STUDENT_START_TEXT = "# mnistlib for students\n\nOpen the assignments from your teacher."
STUDENT_PYPROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "mnistlib"
version = "{version}+student"
requires-python = "{python_version}"
dependencies = {requirements}
scripts = {{ mnistlib = "mnistlib.cli:main" }}
"""


def export_assignments(
    output_directory: PathLike,
    course_directory: PathLike | None = None,
    *,
    hints: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write nbgrader's configuration and source notebooks, and mnistlib without the solutions.

    course_directory: defaults to the working directory if it has exercises, or else the shipped course.
    hints: keep the folded hint below each exercise. Many give away most of the solution.
    Returns the course directory that was exported.
    """
    default_directory = Path() if list_exercise_files(Path()) else get_source_directory()
    course_directory = Path(course_directory or default_directory).expanduser()
    if not (exercise_paths := list_exercise_files(course_directory)):
        raise ValueError(f"{course_directory} has no exercises directory; `mnistlib lab DIRECTORY` adds it")
    exercises, exported_names = read_exercises(course_directory), set()
    files = {f"exercises/{path.name}": path.read_bytes() for path in exercise_paths}  # for marking
    for path in sorted(course_directory.glob("*.ipynb")):
        if path.name == START_PAGE or ".new-" in path.name:  # self-study only; an unmerged new version
            continue
        with wrap_file_errors(path):
            notebook = nbformat.read(path, 4)
            names = list(filter(None, map(get_exercise_name, notebook.cells)))
            notebook.cells = _convert_cells(notebook.cells, names, exercises, hints)
        files[f"source/{path.stem}/{path.name}"] = nbformat.writes(notebook).encode()
        files[f"source/{path.stem}/{KEY_FILE_NAME}"] = _serialise_keys(names, exercises)
        exported_names.update(names)
    if name := next(iter(exercises.keys() - exported_names), None):
        raise ValueError(f"{exercises[name].path}: no notebook has a cell with `{name} = check({name})`")
    files |= {"nbgrader_config.py": NBGRADER_CONFIG.encode(), STUDENT_PACKAGE_NAME: _create_student_package()}
    write_files(output_directory, files, overwrite)
    return course_directory


def _convert_cells(
    cells: list[NotebookNode], names: list[str], exercises: dict[str, Exercise], hints: bool
) -> list[NotebookNode]:
    """The cells of the assignment: with tests, and without outputs or folded solutions."""
    converted_cells = []
    for cell in cells:
        if name := get_exercise_name(cell):
            if name not in exercises:
                raise ValueError(f"no file in exercises/ has `@exercise(...)` above a solution of {name}")
            if names.count(name) > 1:
                raise ValueError(f"several cells check {name}; keep one")
            converted_cells += _create_exercise_cells(name, cell.source, exercises[name], hints)
        elif cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
            converted_cells.append(cell)
        elif "solution" not in cell.metadata and "<summary>Solution" not in cell.source:
            source = re.sub(rf"\[([^\]]*)\]\((?:{re.escape(START_PAGE)}|projects/).*?\)", r"\1", cell.source)
            cell.source = re.sub(r"\]\((\w+)\.ipynb", r"](../\1/\1.ipynb", source)
            converted_cells.append(cell)
    if names:
        converted_cells.insert(1, nbformat.v4.new_markdown_cell(INSTRUCTIONS, id="instructions"))
    return converted_cells


def _create_exercise_cells(name: str, stub: str, exercise: Exercise, hints: bool) -> list[NotebookNode]:
    """The answer cell, in which the solution follows the stub and so replaces it, and its test."""
    stub, check_line, rest = stub.rpartition(f"{name} = check({name})")
    if not re.search(r"^[^#\n]*(return|=) \.\.\.", stub, re.MULTILINE):
        raise ValueError(f"the cell of {name} must be a stub with `return ...`, or students get its answer")
    answer = f"{stub}### BEGIN SOLUTION\n{exercise.source}### END SOLUTION\n{check_line}{rest}"
    test = TEST_TEMPLATE.format(name=name)
    cells = [
        _create_nbgrader_cell(name, answer, solution=True),
        _create_nbgrader_cell(f"test_{name}", test, grade=True, locked=True, points=POINTS_PER_EXERCISE),
    ]
    if hints and exercise.hint:
        cells.insert(1, nbformat.v4.new_markdown_cell(fold_text("Hint", exercise.hint), id=f"hint_{name}"))
    return cells


def _create_nbgrader_cell(grade_id: str, source: str, **settings: Any) -> NotebookNode:
    defaults = {"schema_version": 3, "grade": False, "solution": False, "locked": False, "task": False}
    metadata = {"nbgrader": {**defaults, "grade_id": grade_id, **settings}}
    return nbformat.v4.new_code_cell(source, id=grade_id, metadata=metadata)


class _KeyPickler(pickle.Pickler):
    """Stores an exercise file's helper function or class by its name."""

    def persistent_id(self, value: Any) -> str | None:
        if not (isinstance(value, type | FunctionType) and value.__module__ == MODULE_NAME):
            return None
        if "<" in value.__qualname__ or "exercise" in vars(value):
            raise ValueError(f"an assignment cannot store {value.__qualname__}; use a top-level helper")
        return value.__qualname__


def _serialise_keys(names: list[str], exercises: dict[str, Exercise]) -> bytes:
    """The file that `read_answer_keys` reads, for an assignment with the exercises `names`."""
    paths = sorted({exercise.path for exercise in exercises.values()})
    last_index = max((paths.index(exercises[name].path) for name in names), default=-1)
    nodes = [node for path in paths[: last_index + 1] for node in ast.parse(path.read_bytes()).body]
    helper_source = "\n".join(ast.unparse(node) for node in nodes if not is_exercise_definition(node))
    keys = {name: create_answer_key(exercises[name]) if name in names else None for name in exercises}
    buffer = io.BytesIO()
    pickle.dump(helper_source, buffer)
    with wrap_file_errors(paths[last_index]):
        _KeyPickler(buffer).dump(keys)
    return buffer.getvalue()


def _create_student_package() -> bytes:
    """A source archive of the installed mnistlib, without the course, for `pip install`."""
    metadata = importlib.metadata.metadata("mnistlib")
    pyproject = STUDENT_PYPROJECT.format(
        version=metadata["Version"],
        python_version=metadata["Requires-Python"],
        requirements=[item for item in metadata.get_all("Requires-Dist", []) if "extra ==" not in item],
    )
    files = {
        name: content for name, content in read_package_files("**/*").items() if "/notebooks/" not in name
    }
    start_page = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_markdown_cell(STUDENT_START_TEXT, id="start")]
    )
    files[f"mnistlib/notebooks/{START_PAGE}"] = nbformat.writes(start_page).encode()
    files["LICENSE"] = (
        importlib.metadata.distribution("mnistlib").read_text("licenses/LICENSE") or ""
    ).encode()
    return create_zip(files | {"pyproject.toml": pyproject.encode()})
