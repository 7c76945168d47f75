"""An answer that passes reaches later notebooks, with everything that it uses."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from mnistlib.exercises import load_solutions


@pytest.fixture(autouse=True)
def enter_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run_cells(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    shell = InteractiveShell(config=Config({"HistoryManager": {"enabled": False}}))

    def run(*cells):
        for cell in ("import numpy as np\nfrom mnistlib.exercises import check", *cells):
            shell.run_cell(cell, store_history=True)

    return run


@pytest.mark.parametrize(
    ("helpers", "answer"),
    [
        ("LIMITS = (0, None)", "def relu(z): return np.clip(z, *LIMITS)"),
        ("HIGH = np.inf", "def relu(z): return np.clip(z, 0, HIGH)"),
        ("LOW = np.float32(0)", "def relu(z, low=LOW): return np.maximum(z, low)"),
        ("from numpy.typing import NDArray", "def relu(z: NDArray) -> NDArray: return z.clip(0)"),
        ("def f(v): return max(v, 0.0)\ng = np.vectorize(f, 'd')", "def relu(z): return g(z)"),
        ("import functools\n@functools.cache\ndef f(): return 0", "def relu(z): return z.clip(f())"),
        ("from functools import partial\nf = partial(np.maximum, 0)", "def relu(z): return f(z)"),
        ("class Limits:\n    low = 0\nf = lambda z: z.clip(Limits.low)", "def relu(z): return f(z)"),
        ("LOW = []\nLOW.append(0)", "def relu(z):\n    return z.clip(LOW[0])  # a comment"),
        ("def softmax(z): return z.clip(0)", "def relu(z): return softmax(z)"),
        ("", "@check\ndef relu(z): return z.clip(0)"),
    ],
)
def test_an_answer_is_saved_with_what_it_uses_from_other_cells(run_cells, capsys, helpers, answer):
    run_cells("def relu(z): return ...", "def f(:", helpers, answer, "relu = check(relu)")
    assert "could not be saved" not in capsys.readouterr().out
    load_solutions("relu")
    assert capsys.readouterr().out == "Running your own: relu\n"


def test_an_answer_that_would_not_load_is_reported_and_keeps_the_earlier_one(run_cells, capsys):
    run_cells("def relu(z): return z.clip(0)\nrelu = check(relu)")
    run_cells("LOW = np.ones(1)", "LOW[0] = 0", "def relu(z): return z.clip(LOW)\nrelu = check(relu)")
    assert "could not be saved for later notebooks: it fails without" in capsys.readouterr().out
    assert Path("my_solutions/relu.py").read_text() == "def relu(z): return z.clip(0)\n"


def test_solutions_that_release_0_2_saved_still_load(capsys):
    Path("my_solutions").mkdir()
    for path in (Path(__file__).parents[1] / "samples" / "solutions-0.2").iterdir():
        Path("my_solutions", path.stem).write_bytes(path.read_bytes())
    load_solutions("dense_forward", "relu", "forward")
    assert capsys.readouterr().out == "Running your own: dense_forward, relu, forward\n"


def test_the_checker_needs_only_numpy_and_the_standard_library():
    code = (
        "import sys, numpy.random; before = set(sys.modules); import mnistlib.exercises as e; "
        "e.load_solutions('relu'); "
        "print({name.split('.')[0] for name in set(sys.modules) - before}"
        " - sys.stdlib_module_names - {'numpy'})"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], text=True)
    assert output.splitlines()[-1] == "{'mnistlib'}"


NOTEBOOK_SOURCE = """
import numpy as np
from numpy import abs as absolute
from mnistlib.exercises import check
HALF = 0.5
def add_magnitude(z):
    return z + absolute(z)
def relu(z):
    return HALF * add_magnitude(z)
def dense_forward(x, W, b):
    return x @ W
def forward(layers, x):
    return ...
relu, dense_forward, forward = check(relu), check(dense_forward), check(forward)
"""


def test_correct_solutions_run_in_later_cells_and_notebooks(tmp_path, capsys):
    (tmp_path / "notebook.py").write_text(NOTEBOOK_SOURCE)
    runpy.run_path("notebook.py")
    output = capsys.readouterr().out
    assert output.count("Correct!") == 1 and output.count("the reference solution stands in") == 2

    relu, forward = load_solutions("relu", "forward")
    assert capsys.readouterr().out == "Running your own: relu\nThe reference stands in for: forward\n"
    assert forward.__globals__["relu"] is relu and "HALF" in relu.__code__.co_names
    assert forward([(np.eye(2), np.ones(2))] * 2, np.array([[-3.0, 3.0]]))[0].tolist() == [[1, 5]]

    (tmp_path / "my_solutions" / "relu.py").write_text("def relu(z) return")
    assert load_solutions("relu")[0](np.array([-1.0])) == 0
    assert "does not pass its check. SyntaxError" in capsys.readouterr().out
