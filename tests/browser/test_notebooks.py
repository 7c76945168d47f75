"""The notebooks in real JupyterLab, in Chromium."""

import nbformat
import pytest

pytest.importorskip("playwright", reason="the browser tests need Playwright")

from playwright.sync_api import expect

from tools.browser import (
    NOTEBOOKS,
    Notebook,
    draw_strokes,
    get_digit_coordinates,
    launch_jupyterlab,
    write_notebook,
)

PROBLEMS = ".ml-error, .jupyter-widgets-error-widget, [data-mime-type*='stderr'], [data-mime-type*='error']"


@pytest.mark.slow
def test_lab_opens_on_the_start_page(browser, lab):
    with browser.new_page() as page:
        page.goto(lab[0].replace("/lab/tree/{}?reset&", "/?"))
        expect(page.get_by_role("link", name="Begin with notebook 0")).to_be_visible()


@pytest.mark.slow
def test_stop_ends_the_cell_and_the_queue_and_a_reload_shows_no_widget_error(browser, lab):
    sources = [
        "import os; os.environ.pop('TQDM_DISABLE', None)\nimport mnistlib as ml\ntest = ml.load_mnist()[1]",
        "for _ in range(100):\n    ml.fit(ml.mlp([784, 10]), test, epochs=100_000)",
        "print('the queue', 'continued')",
    ]
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), lab[1] / "stop.ipynb")
    notebook = Notebook(browser, lab[0], "stop.ipynb")
    notebook.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(notebook.get_cell(1)).to_contain_text("step/s")
    notebook.execute_command("notebook:interrupt-kernel")
    expect(notebook.get_cell(1)).to_contain_text("training stopped after")
    notebook.wait_for_kernel()
    assert notebook.get_content()["cells"][2]["outputs"] == []

    notebook.execute_command("docmanager:save")
    notebook.page.reload()
    notebook.wait_for_kernel()
    expect(notebook.get_cell(1)).to_contain_text("training stopped after")
    expect(notebook.page.get_by_text("Error displaying widget")).to_have_count(0)
    notebook.close()


@pytest.mark.slow
def test_after_a_server_restart_each_widget_gives_instructions_that_restore_it(browser, tmp_path):
    sources = [
        "import ipywidgets\nfrom mnistlib import widgets",
        "ipywidgets.IntSlider()",
        "widgets.DrawingPad()",
    ]
    write_notebook(tmp_path / "restart.ipynb", sources)
    with launch_jupyterlab(tmp_path) as url:
        notebook = Notebook(browser, url, "restart.ipynb")
        notebook.run_all()
        expect(notebook.page.locator("canvas.ml-ink")).to_be_visible()
        notebook.execute_command("docmanager:save")
        notebook.page.close()

    with launch_jupyterlab(tmp_path) as url:
        notebook = Notebook(browser, url, "restart.ipynb")
        page = notebook.page
        instructions = page.get_by_text("choose Run > Run All Above Selected Cell")
        expect(instructions).to_have_count(2)
        expect(page.get_by_text("model not found")).to_have_count(0)

        instructions.last.click()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.get_by_role("menuitem", name="Run All Above Selected Cell").click()
        page.keyboard.press("Shift+Enter")
        draw_strokes(page, get_digit_coordinates(page.locator("canvas.ml-ink"), 3))
        expect(page.locator(".ml-answer")).to_have_text("3")
        expect(instructions).to_have_count(0)
        notebook.close()


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.name for path in NOTEBOOKS.glob("[01A][0-9]_*.ipynb")))
def test_each_notebook_runs_and_its_widgets_respond_after_a_reload(browser, lab, name):
    notebook = Notebook(browser, lab[0], name)
    notebook.run_all()
    page, panels = notebook.page, notebook.page.locator(".ml")
    widget_count = sum(
        "widget-view" in str(cell.get("outputs")) and "to use this widget" in str(cell["outputs"])
        for cell in notebook.get_content()["cells"]
    )
    notebook.execute_command("docmanager:save")
    page.reload()
    notebook.wait_for_kernel()
    expect(panels).to_have_count(widget_count)

    for panel in panels.all()[-1:] if not name.startswith("10") else [panels.first]:
        before = panel.inner_html()
        if panel.locator("canvas.ml-ink").count():
            draw_strokes(page, get_digit_coordinates(panel.locator("canvas.ml-ink"), 3))
        else:
            control = panel.locator(".noUi-handle, button:enabled").first
            control.press(
                "Enter" if control.evaluate("element => element.tagName") == "BUTTON" else "ArrowRight"
            )
        page.wait_for_function(
            "([panel, before]) => panel.innerHTML !== before", arg=[panel.element_handle(), before]
        )
    assert page.locator(PROBLEMS).all_inner_texts() == []
    expect(page.get_by_text("Error displaying widget")).to_have_count(0)
    notebook.close()
