"""Appendix A3 where PyTorch is not installed."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

APPENDIX_PATH = Path(__file__).parents[1] / "notebooks" / "A3_to_pytorch.ipynb"


def test_run_all_without_torch_shows_install_commands_and_every_stored_result(tmp_path):
    notebook = nbformat.read(APPENDIX_PATH, 4)
    code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    stored_texts = [
        output.text.rstrip() for cell in code_cells for output in cell.outputs if "text" in output
    ]
    for cell in code_cells:
        cell.outputs = []  # as JupyterLab's Run All does, before the first cell runs
    notebook.cells.insert(0, nbformat.v4.new_code_cell("import sys\nsys.modules['torch'] = None"))

    with pytest.raises(CellExecutionError, match="install torch"):
        NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    markdown = "".join(output.data["text/markdown"] for output in code_cells[0].outputs if "data" in output)
    assert "run.py --with torch" in markdown and "pip install torch" in markdown
    assert stored_texts and [text for text in stored_texts if text not in markdown] == []
