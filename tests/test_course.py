"""What nbval cannot see: the notebooks are stored complete, can be solved, and survive being re-run."""

import ast
import re
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from mnistlib.exercises.definition import get_exercise_name, read_exercises
from mnistlib.exercises.expectation import UNEXPECTED_RESULT_NOTE
from mnistlib.exercises.grading import create_answer_key, find_problem
from tools.fold_solutions import update_folded_cells

NOTEBOOK_DIRECTORY = Path(__file__).parents[1] / "notebooks"
PATHS = sorted(NOTEBOOK_DIRECTORY.glob("[01A][0-9]_*.ipynb"))
EXERCISES = read_exercises(NOTEBOOK_DIRECTORY)
ALTERNATIVES = {
    node.name: ast.unparse(node)
    for node in ast.parse((Path(__file__).parent / "exercises" / "alternative_answers.py").read_bytes()).body
    if isinstance(node, ast.FunctionDef)
}
for_each_notebook = pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)


def read_cells(path):
    return nbformat.read(path, 4).cells


def get_solutions(path):
    return {name: exercise.source for name, exercise in EXERCISES.items() if exercise.path.stem == path.stem}


@for_each_notebook
def test_is_stored_executed_and_reads_without_a_kernel(path):
    cells = read_cells(path)
    code_cells = [cell for cell in cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code_cells] == list(range(1, len(code_cells) + 1))
    assert path.stat().st_size < 1_000_000
    assert not any(re.search(r"^\s*assert ", cell.source, re.MULTILINE) for cell in code_cells), "use expect"
    for output in (output for cell in code_cells for output in cell.outputs):
        data = output.get("data", {})
        assert output.output_type != "error" and output.get("name") != "stderr"
        assert not re.search(rf"{UNEXPECTED_RESULT_NOTE}|: +False$", output.get("text", ""), re.MULTILINE)
        assert not any("widget" in mime_type for mime_type in data), "run python -m tools.run_notebooks"
        assert "image/png" not in data or output.metadata["image/png"]["alt"]
    assert any(cell.source.startswith("## Questions") for cell in cells)
    assert "Further reading" in cells[-1].source


def test_links_lead_to_notebooks_and_the_start_page_lists_them_all():
    for path in NOTEBOOK_DIRECTORY.glob("*.ipynb"):
        text = "\n".join(cell.source for cell in read_cells(path))
        targets = {NOTEBOOK_DIRECTORY / name for name in re.findall(r"\]\((\w+\.ipynb)\)", text)}
        assert targets and all(target.exists() for target in targets)
        assert path.stem != "start_here" or targets > set(PATHS)


@for_each_notebook
def test_exercise_cells_and_folded_solutions_match_their_definitions(path):
    assert list(filter(None, map(get_exercise_name, read_cells(path)))) == list(get_solutions(path))
    assert update_folded_cells(path, EXERCISES).cells == read_cells(path), (
        "run python -m tools.fold_solutions"
    )


def test_each_alternative_answer_is_accepted_and_differs_from_the_reference():
    namespace = {"np": np} | {name: exercise.solution for name, exercise in EXERCISES.items()}
    for name, source in ALTERNATIVES.items():
        exec(source, namespace)
        assert (
            find_problem(create_answer_key(EXERCISES[name], with_mistakes=False), namespace[name]) is None
        ), name
        assert ast.dump(ast.parse(source)) != ast.dump(ast.parse(EXERCISES[name].source))


@pytest.mark.slow
@pytest.mark.parametrize("path", list(filter(get_solutions, PATHS)), ids=lambda path: path.stem)
def test_notebook_runs_with_answers_that_differ_from_the_reference(path, tmp_path):
    (tmp_path / "my_solutions").mkdir()
    for name, source in ALTERNATIVES.items():
        (tmp_path / "my_solutions" / f"{name}.py").write_text(source)
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        if name := get_exercise_name(cell):
            cell.source = f"{ALTERNATIVES.get(name, EXERCISES[name].source)}\n{name} = check({name})"
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}, store_widget_state=False).execute()
    text = "".join(summarise_outputs(cell)[0] for cell in notebook.cells if cell.cell_type == "code")
    assert text.count("Correct!") == len(get_solutions(path))
    assert not re.search(rf"stands in|not be saved|{UNEXPECTED_RESULT_NOTE}|agrees?: +False", text), text


def summarise_outputs(cell):
    """The text and images of a cell's outputs. A widget has a new id each time, so only its text counts."""
    text = "".join(output.get("text", "") for output in cell.outputs)
    bundles = [output.data for output in cell.outputs if "data" in output]
    return text, [(data["text/plain"], data.get("image/png")) for data in bundles]


@pytest.fixture(scope="module")
def course_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("course")


@pytest.mark.slow
@for_each_notebook
def test_solved_notebook_runs_the_solutions_and_any_cell_can_be_run_again(path, course_directory):
    (course_directory / "my_solutions").mkdir(exist_ok=True)
    for earlier_path in PATHS[: PATHS.index(path)]:
        for name, source in get_solutions(earlier_path).items():
            if not (solution_path := course_directory / "my_solutions" / f"{name}.py").exists():
                solution_path.write_text(source)  # only when the earlier notebook's test was deselected
    notebook, sources = nbformat.read(path, 4), get_solutions(path)
    for cell in notebook.cells:
        if name := get_exercise_name(cell):
            cell.source = f"{sources[name]}\n{name} = check({name})"
    code_cells = [(index, cell) for index, cell in enumerate(notebook.cells) if cell.cell_type == "code"]

    client = NotebookClient(
        notebook, resources={"metadata": {"path": course_directory}}, store_widget_state=False
    )
    with client.setup_kernel():
        expected = {index: summarise_outputs(client.execute_cell(cell, index)) for index, cell in code_cells}
        text = "".join(text for text, _ in expected.values())
        assert text.count("Correct!") == len(sources)
        assert "stands in" not in text and UNEXPECTED_RESULT_NOTE not in text
        # Backwards, so that each cell runs again after all the cells below it have.
        for index, cell in reversed(code_cells):
            assert summarise_outputs(client.execute_cell(cell, index)) == expected[index], cell.source
