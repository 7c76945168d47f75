"""The course widgets in real JupyterLab."""

import nbformat
import pytest

pytest.importorskip("playwright", reason="the browser tests need Playwright")

from playwright.sync_api import expect

from tools.browser import Notebook

CELLS = [
    "import mnistlib as ml\nfrom mnistlib import widgets\n"
    "widgets.EmbeddingExplorer(ml.pretrained('one-pass'), ml.load_mnist()[1][:100])",
    "widgets.Playground()",
]


@pytest.mark.slow
def test_embedding_responds_to_clicks_and_playground_trains(browser, lab):
    url, working_directory = lab
    cells = [nbformat.v4.new_code_cell(source) for source in CELLS]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata=metadata), working_directory / "widgets.ipynb"
    )
    notebook = Notebook(browser, url, "widgets.ipynb")
    try:
        embedding = notebook.run_cell("EmbeddingExplorer")
        point = embedding.locator("circle").last
        point.click(force=True)  # a class name may cover it
        expect(embedding).to_contain_text(f"Image {point.get_attribute('data-index')}, label")
        expect(point).to_have_attribute("data-selected", "")

        playground = notebook.run_cell("Playground")
        playground.get_by_role("button", name="Train").click()
        expect(playground).to_contain_text("Solved")
        expect(playground).to_contain_text("training accuracy 100.0%")
    finally:
        notebook.close()
