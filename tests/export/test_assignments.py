"""The exported course, released and marked by real nbgrader. Outside CI, most tests skip without it."""

import inspect
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import nbformat
import numpy as np
import pytest

import mnistlib as ml
from mnistlib.cli import main
from mnistlib.exercises import assignment, marking, solutions
from mnistlib.exercises.comparison import find_difference
from mnistlib.exercises.grading import create_answer_key, create_variant
from mnistlib.exercises.specifications import get_exercises

ASSIGNMENT = "03_forward_pass"  # it loads an earlier solution, and its exercises call each other


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    if not os.environ.get("CI"):
        pytest.importorskip("nbgrader", reason='nbgrader is optional; install the extra "assignments"')
    directory = tmp_path_factory.mktemp("nbgrader")
    assert main(["export", "assignments", str(directory)]) == 0
    return directory


@pytest.fixture(scope="module")
def student_package(course, tmp_path_factory):
    """The directory into which pip has installed the students' wheel."""
    directory = tmp_path_factory.mktemp("student-package")
    options = ["--quiet", "--no-deps", "--no-index", "--no-compile", "--target", directory]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *course.glob("*.whl")], check=True)
    return directory


def run_nbgrader(course, *arguments):
    search_path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])  # it runs alembic
    environment = os.environ | {"JUPYTER_CONFIG_DIR": str(course / ".jupyter"), "PATH": search_path}
    subprocess.run([sys.executable, "-m", "nbgrader", *arguments], cwd=course, env=environment, check=True)


def read_answers(directory):
    """Return the source of each answer cell of the notebook in `directory`, by exercise name."""
    cells = nbformat.read(directory / f"{directory.name}.ipynb", 4).cells
    return {
        c.metadata.nbgrader.grade_id: c.source
        for c in cells
        if c.metadata.get("nbgrader", {}).get("solution")
    }


def write_submission(course, name, directory, answers):
    """Copy the released assignment `name` to `directory`, with `answers` in its answer cells."""
    path = shutil.copytree(course / "release" / name, directory / name) / f"{name}.ipynb"
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        cell.source = answers.get(cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source)
    nbformat.write(notebook, path)
    return path


@pytest.fixture(scope="module")
def released_course(course):
    run_nbgrader(course, "generate_assignment", "*")
    return course


def test_every_exported_answer_passes_its_stored_and_hidden_tests(course, monkeypatch):
    namespace, names = {"np": np, "check": lambda function: function}, []
    for directory in sorted((course / "source").iterdir()):
        monkeypatch.chdir(directory)
        for name, source in read_answers(directory).items():
            exec(source, namespace)
            assignment.assert_correct(name, namespace[name])
            marking.assert_correct(name, namespace[name])
            names.append(name)
    assert names == list(get_exercises())


def test_links_lead_to_other_assignments(course):
    targets = [
        path.parent / link
        for path in course.glob("source/*/*.ipynb")
        for link in re.findall(r"\]\(([\w./]+\.ipynb)", path.read_text(encoding="utf-8"))
    ]
    assert len(targets) > 100 and [target for target in targets if not target.exists()] == []


def test_hints_are_kept_on_request_and_edits_are_not_overwritten(course, tmp_path, capsys):
    assert main(["export", "assignments", str(tmp_path), "--hints"]) == 0
    path = f"source/{ASSIGNMENT}/{ASSIGNMENT}.ipynb"
    assert b"<summary>Hint" not in (course / path).read_bytes()
    assert main(["export", "assignments", str(tmp_path)]) == 1 and "--force" in capsys.readouterr().err
    assert b"<summary>Hint" in (tmp_path / path).read_bytes()
    assert b"<summary>Solution" not in (tmp_path / path).read_bytes()


def test_calling_the_package_is_refused(course, monkeypatch):
    monkeypatch.chdir(course / "source" / ASSIGNMENT)
    for assert_correct in (assignment.assert_correct, marking.assert_correct):
        for function in (solutions.relu, lambda z: solutions.relu(z), lambda z: ml.ReLU().forward(z)):
            with pytest.raises(AssertionError, match="runs code from mnistlib/"):
                assert_correct("relu", function)


@pytest.mark.parametrize("name", get_exercises())
def test_the_hidden_cases_have_other_results_than_the_stored_ones(name):
    stored, hidden = (create_answer_key(name, seed).expected_results for seed in marking.SEEDS)
    assert find_difference(hidden, stored, name)


def test_a_table_of_the_stored_results_fails_the_hidden_test(course, monkeypatch):
    monkeypatch.chdir(course / "source" / ASSIGNMENT)
    key = create_answer_key("relu")
    results = {z.shape: result for (z,), result in zip(key.cases, key.expected_results, strict=True)}
    assignment.assert_correct("relu", lambda z: results[z.shape])
    with pytest.raises(AssertionError, match="should be"):
        marking.assert_correct("relu", lambda z: results[z.shape])


@pytest.mark.parametrize("name", get_exercises())
def test_each_known_mistake_fails_the_hidden_test(name):
    for edit in get_exercises()[name].mistakes.values():
        with pytest.raises(AssertionError, match="Not yet. (?!Your function runs code)"):
            marking.assert_correct(name, create_variant(name, *edit))


def test_the_students_wheel_has_no_solutions(course):
    with zipfile.ZipFile(*course.glob("*.whl")) as wheel:
        names = [name for name in wheel.namelist() if re.search("/(exercises|notebooks)/", name)]
        text = "".join(wheel.read(name).decode() for name in names)
    assert "def assert_correct" in text
    assert [name for name in get_exercises() if f"def {name}(" in text or f'"{name}"' in text] == []


@pytest.mark.slow
def test_the_release_has_no_solutions_or_hidden_tests(released_course):
    names = []
    for directory in (released_course / "release").iterdir():
        text = (directory / f"{directory.name}.ipynb").read_text(encoding="utf-8")
        assert not re.search(r"<summary>Solution|BEGIN SOLUTION|exercises\.marking|exercises import", text)
        for name, source in read_answers(directory).items():
            last_line = inspect.getsource(getattr(solutions, name)).splitlines()[-1]
            assert "return ...  # YOUR CODE HERE" in source and last_line not in source.splitlines()
            names.append(name)
    assert sorted(names) == sorted(get_exercises())


@pytest.mark.slow
def test_nbgrader_gives_full_no_and_partial_marks(released_course):
    from nbgrader.api import Gradebook

    solved = read_answers(released_course / "source" / ASSIGNMENT)
    partly_wrong = solved | {
        "relu": solved["relu"].replace("np.maximum", "np.minimum"),  # forward calls it, and is still correct
        "softmax": "from mnistlib.exercises.solutions import softmax",
    }
    submissions = {"solved": solved, "empty": {}, "partly_wrong": partly_wrong}
    for student, answers in submissions.items():
        write_submission(released_course, ASSIGNMENT, released_course / "submitted" / student, answers)
    run_nbgrader(released_course, "autograde", ASSIGNMENT)

    with Gradebook(f"sqlite:///{released_course / 'gradebook.db'}") as gradebook:
        for student, failed_names in [
            ("solved", []),
            ("empty", solved),
            ("partly_wrong", ["relu", "softmax"]),
        ]:
            grades = gradebook.find_submission_notebook(ASSIGNMENT, ASSIGNMENT, student).grades
            expected = {f"test_{name}": float(name not in failed_names) for name in solved}
            assert {grade.name: grade.score for grade in grades} == expected


@pytest.mark.slow
def test_a_student_with_only_the_wheel_carries_solutions_forward(released_course, student_package, tmp_path):
    from nbclient import NotebookClient

    output = ""
    for name in ("01_loading_mnist", ASSIGNMENT):
        path = write_submission(
            released_course, name, tmp_path, read_answers(released_course / "source" / name)
        )
        notebook = nbformat.read(path, 4)
        notebook.cells.append(nbformat.v4.new_code_cell("print(ml.__file__)"))
        client = NotebookClient(notebook, resources={"metadata": {"path": path.parent}})
        client.execute(env=os.environ | {"PYTHONPATH": str(student_package)})
        output += "".join(o.get("text", "") for cell in notebook.cells for o in cell.get("outputs", []))
    assert str(student_package) in output and "Correct!" in output and "Not " not in output
