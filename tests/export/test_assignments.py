"""The exported course, released and marked by real nbgrader. Outside CI, most tests skip without it."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import nbformat
import numpy as np
import pytest

from mnistlib.cli import main
from mnistlib.course import copy_course
from mnistlib.exercises import check, load_solutions, marking
from mnistlib.exercises.comparison import find_difference
from mnistlib.exercises.definition import get_source_directory, read_exercises
from mnistlib.exercises.grading import create_answer_key, find_problem
from mnistlib.export.assignments import STUDENT_PACKAGE_NAME, export_assignments

EXERCISES = read_exercises(get_source_directory())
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
    """The directory into which pip has installed the students' package."""
    directory = tmp_path_factory.mktemp("student-package")
    options = ["--quiet", "--no-deps", "--no-compile", "--target", directory]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, course / STUDENT_PACKAGE_NAME], check=True
    )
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


@pytest.fixture
def enter_autograder(course, monkeypatch):
    """A function that sets the working directory and the environment as `nbgrader autograde` does."""

    def enter():
        (directory := course / "autograded" / "mock" / ASSIGNMENT).mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(directory)
        monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")

    yield enter
    shutil.rmtree(course / "autograded" / "mock", ignore_errors=True)


def test_every_exported_answer_passes_its_stored_test(course, monkeypatch):
    namespace, names = {"np": np, "check": lambda function: function}, []
    for directory in sorted((course / "source").iterdir()):
        monkeypatch.chdir(directory)
        for name, source in read_answers(directory).items():
            exec(source, namespace)
            marking.assert_correct(name, namespace[name])
            names.append(name)
    assert names == list(EXERCISES)


def test_links_lead_to_other_assignments(course):
    targets = [
        path.parent / link
        for path in course.glob("source/*/*.ipynb")
        for link in re.findall(r"\]\(([\w./]+\.ipynb)", path.read_text(encoding="utf-8"))
    ]
    assert len(targets) > 100 and [target for target in targets if not target.exists()] == []


def test_hints_are_kept_on_request_and_edits_are_not_overwritten(course, tmp_path, capsys):
    assert b"<summary>Hint" not in (course / f"source/{ASSIGNMENT}/{ASSIGNMENT}.ipynb").read_bytes()
    write_own_course(tmp_path)
    command = ["export", "assignments", str(tmp_path / "out"), "--course", str(tmp_path)]
    assert main([*command, "--hints"]) == 0
    assert main(command) == 1 and "--force" in capsys.readouterr().err
    assert b"<summary>Hint" in (tmp_path / "out/source/11_mine/11_mine.ipynb").read_bytes()


@pytest.mark.parametrize(
    "source",
    [
        "import mnistlib as ml\ndef relu(z): return ml.ReLU().forward(z)",
        "from mnistlib import ReLU\nlayer = ReLU()\ndef relu(z): return layer.forward(z)",
        "def relu(z):\n    from mnistlib import ReLU\n    return ReLU().forward(z)",
    ],
)
def test_calling_the_package_is_refused(course, tmp_path, monkeypatch, source):
    monkeypatch.chdir(course / "source" / ASSIGNMENT)
    (path := tmp_path / "answer.py").write_text(source)
    namespace = {"__name__": "__main__"}
    exec(compile(source, path, "exec"), namespace)
    with pytest.raises(AssertionError, match="not mnistlib's"):
        marking.assert_correct("relu", namespace["relu"])


def test_no_reference_replaces_a_wrong_or_missing_answer(course, monkeypatch, capsys):
    def relu(z):
        return np.abs(z)

    monkeypatch.chdir(course / "source" / ASSIGNMENT)
    assert check(relu) is relu
    assert "Negative elements become 0" in capsys.readouterr().out
    with pytest.raises(NotImplementedError, match="Solve it in its assignment"):
        load_solutions("to_rows")[0](np.zeros((1, 28, 28)))


@pytest.mark.parametrize("name", EXERCISES)
def test_the_hidden_cases_have_other_results_and_accept_the_solution(name):
    stored, hidden = (
        create_answer_key(EXERCISES[name], s, with_mistakes=False) for s in marking.MARKING_SEEDS
    )
    assert not hidden.parameter_names or find_difference(hidden.expected_results, stored.expected_results)
    assert find_problem(hidden, EXERCISES[name].solution) is None


def test_a_table_of_the_stored_results_fails_the_hidden_test(course, monkeypatch, enter_autograder):
    monkeypatch.chdir(course / "source" / ASSIGNMENT)
    key = create_answer_key(EXERCISES["relu"])
    results = {z.shape: result for (z,), result in zip(key.cases, key.expected_results, strict=True)}
    marking.assert_correct("relu", lambda z: results[z.shape])
    enter_autograder()
    marking.assert_correct("relu", lambda z: z.clip(0))
    with pytest.raises(AssertionError, match="should be"):
        marking.assert_correct("relu", lambda z: results[z.shape])


def test_nothing_that_students_get_has_a_solution(course):
    with zipfile.ZipFile(course / STUDENT_PACKAGE_NAME) as archive:
        names = [name for name in archive.namelist() if re.search("/(exercises|notebooks)/", name)]
        content = b"".join(map(archive.read, names))
    content += b"".join(path.read_bytes() for path in course.glob(f"source/*/{marking.KEY_FILE_NAME}"))
    assert b"def assert_correct" in content and b"def observe_order" in content
    assert [name for name in EXERCISES if re.search(rf"(def|class) {name}\b".encode(), content)] == []
    assert not any("teachers" in path.parts for path in course.rglob("*"))


OWN_EXERCISE = """
from mnistlib.exercises import exercise

def observe_counter(counter, start):
    return counter.add(2)

@exercise(cases=lambda rng: [(0,), (int(rng.integers(99)),)], observe=observe_counter, hint="Use self.")
class Counter:
    def __init__(self, start):
        self.total = start

    def add(self, amount):
        return self.total + amount
"""
OWN_STUB = "class Counter:\n    def add(self, amount):\n        return ...\n\nCounter = check(Counter)"


def write_own_course(directory, definition=OWN_EXERCISE, stub=OWN_STUB):
    (directory / "exercises").mkdir(parents=True, exist_ok=True)
    (directory / "exercises" / "11_mine.py").write_text(definition)
    cells = [nbformat.v4.new_code_cell(source) for source in ("from mnistlib.exercises import check", stub)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), directory / "11_mine.ipynb")


def test_a_teacher_adds_an_exercise_to_their_own_copy_and_exports_it(course, tmp_path, monkeypatch, capsys):
    copy_course(get_source_directory(), tmp_path / "copy")
    write_own_course(tmp_path / "copy")
    assert main(["export", "assignments", str(tmp_path / "out"), "--course", str(tmp_path / "copy")]) == 0
    monkeypatch.chdir(tmp_path / "out" / "source" / "11_mine")
    (tmp_path / "answer.py").write_text(read_answers(Path.cwd())["Counter"])
    runpy.run_path(tmp_path / "answer.py", {"check": check})
    assert capsys.readouterr().out.endswith("Correct! The cells below run your function.\n")
    assert load_solutions("Counter")[0](5).add(1) == 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stub": "print(1)"}, "11_mine.py: no notebook has a cell with `Counter = check"),
        ({"stub": OWN_STUB.replace("Counter", "Other")}, "11_mine.ipynb: no file in exercises/ .* of Other"),
        ({"stub": OWN_STUB.replace("...", "amount")}, "11_mine.ipynb: the cell of Counter must be a stub"),
        ({"definition": OWN_EXERCISE.replace("=observe_counter", "=lambda c, s: c.add(2)")}, "top-level"),
    ],
)
def test_a_malformed_course_is_refused_before_anything_is_written(tmp_path, monkeypatch, settings, message):
    write_own_course(tmp_path, **settings)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=message):
        export_assignments("out")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_release_has_no_solutions(released_course):
    names = []
    for directory in (released_course / "release").iterdir():
        text = (directory / f"{directory.name}.ipynb").read_text(encoding="utf-8")
        assert not re.search("<summary>Solution|BEGIN SOLUTION", text)
        for name, source in read_answers(directory).items():
            assert "..." in source and EXERCISES[name].source not in source
            names.append(name)
    assert sorted(names) == sorted(EXERCISES)


@pytest.mark.slow
def test_nbgrader_gives_full_no_and_partial_marks(released_course):
    from nbgrader.api import Gradebook

    solved = read_answers(released_course / "source" / ASSIGNMENT)
    partly_wrong = solved | {
        "relu": solved["relu"].replace("np.maximum", "np.minimum"),  # forward calls it, and is still correct
        "softmax": "from mnistlib import softmax",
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
def test_a_student_with_only_the_student_package_carries_solutions_forward(
    released_course, student_package, tmp_path
):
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
