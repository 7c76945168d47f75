"""The course as an nbgrader course directory, with one assignment for each notebook."""

import ast
import pickle
import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from ..course import START_PAGE, get_source_directory
from ..exercises.assignment import KEY_FILE_NAME
from ..exercises.grading import create_answer_key
from ..exercises.specifications import get_exercises
from ..runtime.files import PathLike
from .output import write_files
from .student_wheel import build_student_wheel

POINTS_PER_EXERCISE = 1
NBGRADER_CONFIG = """\
c = get_config()  # noqa: F821
c.CourseDirectory.course_id = "mnistlib"
c.ClearSolutions.code_stub = {"python": "return ...  # YOUR CODE HERE"}
c.Execute.timeout = 180  # seconds for each cell; some train a network
"""
INSTRUCTIONS = """\
> **This notebook is an assignment.** Replace each `return ...` with your own code, using only Python, NumPy \
and your earlier functions. The test below each exercise is marked, on these inputs and on others. Until an \
exercise passes, the cells that use it raise errors. Keep all your assignments side by side in one \
directory, as later ones load the functions that passed in earlier ones."""
# The hidden import replaces the visible one, in the copy that nbgrader marks.
TEST_TEMPLATE = """\
from mnistlib.exercises.assignment import assert_correct
### BEGIN HIDDEN TESTS
from mnistlib.exercises.marking import assert_correct
### END HIDDEN TESTS

assert_correct("{name}", {name})"""


def export_assignments(output_directory: PathLike, *, hints: bool = False, overwrite: bool = False) -> None:
    """Write nbgrader's configuration and source notebooks, and a wheel of mnistlib without the solutions.

    hints: keep the folded hint below each exercise. Many give away most of the solution.
    """
    wheel_name, wheel_content = build_student_wheel()
    files = {"nbgrader_config.py": NBGRADER_CONFIG.encode(), wheel_name: wheel_content}
    for path in sorted(get_source_directory().glob("*.ipynb")):
        if path.name != START_PAGE:  # it describes the self-study edition
            files |= _create_assignment_files(path, hints)
    write_files(output_directory, files, overwrite)


def _create_assignment_files(path: Path, hints: bool) -> dict[str, bytes]:
    notebook = nbformat.read(path, 4)
    solutions = {
        cell.metadata.solution: cell.source for cell in notebook.cells if "solution" in cell.metadata
    }
    cells = []
    for cell in notebook.cells:
        if name := cell.metadata.get("exercise"):
            if name not in solutions:
                raise ValueError(f'{path}: no cell has the metadata "solution": "{name}"')
            cells += _create_exercise_cells(name, cell.source, solutions[name], hints)
        elif "solution" not in cell.metadata:
            cells.append(_convert_cell(cell))
    if solutions:
        cells.insert(1, nbformat.v4.new_markdown_cell(INSTRUCTIONS, id="instructions"))
    notebook.cells = cells
    files = {path.name: nbformat.writes(notebook).encode()}
    if any(cell.cell_type == "code" for cell in cells):
        keys = {name: create_answer_key(name) if name in solutions else None for name in get_exercises()}
        files[KEY_FILE_NAME] = pickle.dumps(keys)
    return {f"source/{path.stem}/{name}": content for name, content in files.items()}


def _convert_cell(cell: NotebookNode) -> NotebookNode:
    """Adapt the imports or links of a cell that is not an exercise, and remove its outputs."""
    if cell.cell_type == "code":
        cell.outputs, cell.execution_count = [], None
        cell.source = cell.source.replace("mnistlib.exercises import", "mnistlib.exercises.assignment import")
    else:
        source = re.sub(rf"\[([^\]]*)\]\({re.escape(START_PAGE)}\)", r"\1", cell.source)
        cell.source = re.sub(r"\]\((\w+)\.ipynb", r"](../\1/\1.ipynb", source)
    return cell


def _create_exercise_cells(name: str, stub: str, folded_text: str, hints: bool) -> list[NotebookNode]:
    """Return the answer cell, with the solution in place of the stub's last statement, and its test."""
    sections = re.findall(r"<details>.*?</details>", folded_text, re.DOTALL)
    *hint_sections, solution_section = sections
    solution = solution_section.partition("```python\n")[2].partition("```")[0]
    solution_body = solution.splitlines()[_find_function(name, solution).lineno :]
    placeholder, lines = _find_function(name, stub).body[-1], stub.splitlines()
    lines[placeholder.lineno - 1 : placeholder.end_lineno] = [
        "    ### BEGIN SOLUTION",
        *solution_body,
        "    ### END SOLUTION",
    ]
    cells = [
        _create_nbgrader_cell(name, "\n".join(lines), solution=True),
        _create_nbgrader_cell(
            f"test_{name}",
            TEST_TEMPLATE.format(name=name),
            grade=True,
            locked=True,
            points=POINTS_PER_EXERCISE,
        ),
    ]
    if hints and hint_sections:
        cells.insert(1, nbformat.v4.new_markdown_cell("\n\n".join(hint_sections), id=f"hint_{name}"))
    return cells


def _find_function(name: str, source: str) -> ast.FunctionDef:
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef) and node.name == name:
            return node
    raise ValueError(f"the exercise cell and the folded solution of {name} must both define that function")


def _create_nbgrader_cell(grade_id: str, source: str, **settings: Any) -> NotebookNode:
    defaults = {"schema_version": 3, "grade": False, "solution": False, "locked": False, "task": False}
    metadata = {"nbgrader": {**defaults, "grade_id": grade_id, **settings}}
    return nbformat.v4.new_code_cell(source, id=grade_id, metadata=metadata)
