"""The paths through the project notebooks that nbval does not take: final tests, real drawings and errors."""

import re
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from scipy import stats

ROOT = Path(__file__).parents[1]
PROJECT_NAMES = sorted(path.stem for path in (ROOT / "notebooks" / "projects").glob("*.ipynb"))


@pytest.fixture(autouse=True)
def enter_project_copy(tmp_path, monkeypatch):
    ignore = shutil.ignore_patterns("my_drawings")
    directory = shutil.copytree(ROOT / "notebooks" / "projects", tmp_path / "projects", ignore=ignore)
    monkeypatch.chdir(directory)
    monkeypatch.syspath_prepend(directory)
    monkeypatch.setattr(plt, "show", lambda: None)
    yield
    plt.close("all")


def read_code_cells(name):
    cells = nbformat.read(f"{name}.ipynb", 4).cells
    return [cell for cell in cells if cell.cell_type == "code" and "DrawingPad(" not in cell.source]


def run_cells(cells):
    """Run the cells with the final test enabled and one seed, and return their namespace."""
    namespace = {}
    for cell in cells:
        source = cell.source.replace("IS_FINAL = False", "IS_FINAL = True")
        exec(source.replace("SEEDS = [0, 1, 2]", "SEEDS = [0]"), namespace)
    return namespace


def run_until_defined(name, function_name):
    cells = read_code_cells(name)
    index = next(index for index, cell in enumerate(cells) if f"def {function_name}(" in cell.source)
    return run_cells(cells[: index + 1])


def test_paired_difference_matches_a_paired_t_test_on_the_means_of_the_runs():
    from comparison import compute_paired_difference

    baseline_scores, your_scores = np.random.default_rng(0).normal(size=(2, 3, 20))
    difference, margin = compute_paired_difference(baseline_scores, your_scores)
    expected = stats.ttest_rel(your_scores.mean(axis=0), baseline_scores.mean(axis=0)).confidence_interval()
    assert (difference - margin, difference + margin) == pytest.approx(tuple(expected))


def test_fashion_costs_follow_the_brief_and_invalid_decisions_are_refused():
    project = run_until_defined("fashion", "compute_costs")
    data, compute_costs = project["validation"], project["compute_costs"]
    sandals = data[data.labels == 5][:4]
    assert compute_costs([lambda images: [5, project["ASK"], 7, 8]], sandals).tolist() == [[0, 25, 100, 500]]
    for decisions in ([5, 5, 5, -1], [5, 5, 5, 11], [5.0] * 4, [5], np.zeros((4, 10), int)):
        with pytest.raises(ValueError, match="one integer from 0 to 10"):
            compute_costs([lambda images, decisions=decisions: decisions], sandals)


def test_compression_enforces_the_size_limit():
    project = run_until_defined("compression", "compute_scores")
    data, compute_scores = project["validation"][:5], project["compute_scores"]
    assert compute_scores([bytes(2048)], lambda file: lambda images: data.labels, data).mean() == 100
    with pytest.raises(ValueError, match="2,049 bytes"):
        compute_scores([bytes(2049)], None, data)
    with pytest.raises(ValueError, match="must return bytes, got ndarray"):
        compute_scores([np.zeros(2048)], None, data)


def test_stored_drawings_replace_the_synthetic_alphabet(capsys):
    project = run_until_defined("own_handwriting", "load_rounds")
    assert project["is_synthetic"] and not Path("my_drawings").exists()
    for session in ("train", "validation"):
        for drawings in project["generate_rounds"](session):
            for label, strokes in enumerate(drawings):
                project["open_session"](session).add(label, [stroke + 1 for stroke in strokes])
    capsys.readouterr()

    project = run_cells(read_code_cells("own_handwriting"))
    output = capsys.readouterr().out
    assert "SYNTHETIC" not in output and 'Session "test" needs 5 drawings' in output
    expected = np.array(project["generate_rounds"]("validation")) + 1
    np.testing.assert_allclose(project["validation_rounds"], expected)

    store = project["open_session"]("train")
    store.delete(store.all()[-1].id)
    assert project["load_rounds"]("train") is None
    assert capsys.readouterr().out.endswith("Draw more of: j2\n")


@pytest.mark.slow
@pytest.mark.parametrize("name", PROJECT_NAMES)
def test_model_solution_beats_the_baseline_on_the_test_set(name, capsys):
    notes = (ROOT / "teachers" / "projects" / f"{name}.md").read_text(encoding="utf-8")
    cells = read_code_cells(name)
    (method_cell,) = [cell for cell in cells if "method" in cell.metadata.get("tags", [])]
    method_cell.source = re.search(r"```python\n(.*?)```", notes, re.DOTALL)[1]
    run_cells(cells)
    directions = re.findall(r"Yours is (\w+)", capsys.readouterr().out)
    assert directions == ["lower" if name == "fashion" else "higher"] * 2
