"""Execute the notebooks in real JupyterLab, and store their outputs.

    python -m tools.run_notebooks [01 05 ...]

A widget needs a kernel, so a captioned screenshot is stored instead. Each image takes its alt text
from "alt" in the cell's metadata.
"""

import base64
import io
import os
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from PIL import Image, ImageDraw, ImageFont, ImageOps
from playwright.sync_api import Locator

from mnistlib.exercises.expectation import UNEXPECTED_RESULT_NOTE

from .browser import (
    NOTEBOOKS,
    Notebook,
    draw_strokes,
    get_digit_coordinates,
    launch_chromium,
    launch_jupyterlab,
)

WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
CAPTION = "This is a picture. To use the widget, run this cell."
CAPTION_HEIGHT, FRAME_COLOUR = 28, "#ffe9b3"


def operate_widget(output: Locator, source: str) -> None:
    """Draw on a pad, or start a run, so that the screenshot has something to show."""
    page, canvas = output.page, output.locator("canvas").first
    if "TrainingPad()" in source:
        draw_strokes(page, get_digit_coordinates(canvas, 7))
        output.get_by_label("Full speed").check()
        output.get_by_role("button", name="Start").click()
        output.get_by_text("Test accuracy").wait_for()
    elif "NumberPad()" in source:
        for index, (digit, form) in enumerate([(2, "plain"), (0, "oval"), (2, "plain"), (7, "plain")]):
            draw_strokes(page, get_digit_coordinates(canvas, digit, form, 90, (40 + 90 * index, 30)))
    elif "DrawingPad(" in source and "class_names" not in source:
        draw_strokes(page, get_digit_coordinates(canvas, 3))
    elif "Canvas(" in source:
        draw_strokes(page, get_digit_coordinates(canvas, 2, size=130, corner=(55, 35)))
    elif "Playground()" in source:
        output.get_by_role("button", name="Train").click()
        output.get_by_text("Solved").wait_for()


def capture_screenshot(output: Locator) -> bytes:
    """A PNG of a widget, faded, framed and captioned so that nobody mistakes it for the widget."""
    output.evaluate("output => output.scrollIntoView({block: 'center'})")
    output.page.mouse.move(0, 0)
    output.page.wait_for_timeout(1500)
    image = Image.open(io.BytesIO(output.locator(".jupyter-widgets").first.screenshot())).convert("RGB")
    image = Image.blend(image, Image.new("RGB", image.size, "white"), 0.25)
    image = ImageOps.expand(image, (4, CAPTION_HEIGHT, 4, 4), FRAME_COLOUR)
    ImageDraw.Draw(image).text((10, 5), CAPTION, fill="black", font=ImageFont.load_default(15))
    png = io.BytesIO()
    image.save(png, "PNG", optimize=True)
    return png.getvalue()


def execute_notebook(page: Notebook, path: Path) -> None:
    """Run one notebook, and write its outputs back to `path`."""
    start_time = time.monotonic()
    page.run_all()
    print(f"{path.name}: {time.monotonic() - start_time:.1f} s", flush=True)
    notebook = nbformat.read(path, 4)
    for index, (cell, executed_cell) in enumerate(
        zip(notebook.cells, page.get_content()["cells"], strict=True)
    ):
        if cell.cell_type != "code":
            continue
        cell.execution_count = executed_cell["execution_count"]
        cell.outputs = nbformat.from_dict(executed_cell["outputs"])
        for output in cell.outputs:
            if output.output_type == "error" or UNEXPECTED_RESULT_NOTE in "".join(output.get("text", "")):
                raise SystemExit(f"{path.name}, cell {index}: {output.get('evalue') or output.text}")
            data = output.get("data", {})
            if data.pop(WIDGET_MIME_TYPE, None):
                widget = page.get_cell(index).locator(".jp-OutputArea-executeResult")
                operate_widget(widget, cell.source)
                data["image/png"] = base64.b64encode(capture_screenshot(widget)).decode()
                output.metadata = {"image/png": {"alt": f"{cell.metadata['alt']} {CAPTION}"}}
            elif "image/png" in data:
                output.metadata = {"image/png": {"alt": cell.metadata["alt"]}}
    nbformat.write(notebook, path)


def main() -> None:
    """Run the notebooks whose names start with the arguments, or all of them."""
    os.environ["TQDM_DISABLE"] = "1"  # whether a progress bar appears depends on the machine's speed
    with (
        tempfile.TemporaryDirectory() as working_directory,
        launch_jupyterlab(Path(working_directory)) as url,
        launch_chromium() as browser,
    ):
        for path in sorted(NOTEBOOKS.glob("*_*.ipynb")):
            if path.name[1].isdigit() and path.name.startswith(tuple(sys.argv[1:]) or ""):
                page = Notebook(browser, url, path.name, viewport={"width": 1366, "height": 1000})
                execute_notebook(page, path)
                page.close()


if __name__ == "__main__":
    main()
