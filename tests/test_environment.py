"""The installed environment is the tested one, and shows a learner readable errors."""

import re
import tomllib
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT_DIRECTORY = Path(__file__).parents[1]
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # what JupyterLab renders as a colour


def read_constraints():
    return (PROJECT_DIRECTORY / "constraints.txt").read_text().splitlines()


def test_a_rendered_traceback_has_no_raw_escape_codes():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("count = 0\nprint(1 / count)")])
    NotebookClient(notebook, allow_errors=True).execute()
    text = COLOUR_CODE.sub("", "\n".join(notebook.cells[0].outputs[0].traceback))
    assert "print(1 / count)" in text and "ZeroDivisionError: division by zero" in text
    assert not re.search(r"\x1b|\u241b|\[[\d;]+m", text), text


def test_constraints_hold_only_names_and_versions():
    assert [
        line for line in read_constraints() if not re.fullmatch(r"[\w.-]+==[\w.]+( ; [^/]*)?", line)
    ] == []


def test_constraints_satisfy_every_declared_dependency():
    configuration = tomllib.loads((PROJECT_DIRECTORY / "pyproject.toml").read_text())
    project = configuration["project"]
    groups = [*project["optional-dependencies"].values(), *configuration["dependency-groups"].values()]
    pins = [line.partition(" ;")[0].split("==") for line in read_constraints()]
    for requirement in map(Requirement, sum(groups, project["dependencies"])):
        versions = [version for name, version in pins if name == canonicalize_name(requirement.name)]
        assert versions and all(version in requirement.specifier for version in versions), (
            f"{requirement}: run `python run.py --refresh-versions`"
        )
