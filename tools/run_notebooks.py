"""Execute the notebooks in real JupyterLab, and store their outputs.

    python -m tools.run_notebooks [01 05 projects ...]

Each argument is a prefix of paths under notebooks/. The default is the numbered notebooks and appendices.
A widget needs a kernel, so a captioned screenshot is stored instead. Each image takes its alt text
from "alt" in the cell's metadata.
"""

import base64
import io
import os
import shutil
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
OUTPUT_SELECTOR = ".jp-Cell-outputArea > .jp-OutputArea-child"  # not those nested in an Output widget
CAPTION = (
    "This is a picture. To use the widget, click this cell, choose\n"
    "Run > Run All Above Selected Cell in the menu, then run this cell."
)
CAPTION_HEIGHT, CAPTION_WIDTH, FRAME_COLOUR = 48, 480, "#ffe9b3"
DEFAULT_PREFIXES = ("0", "1", "A")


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
    image = ImageOps.expand(image, (0, 0, max(CAPTION_WIDTH - image.width, 0), 0), "white")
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
        for output_index, output in enumerate(cell.outputs):
            if output.output_type == "error" or UNEXPECTED_RESULT_NOTE in "".join(output.get("text", "")):
                raise SystemExit(f"{path.name}, cell {index}: {output.get('evalue') or output.text}")
            data = output.get("data", {})
            is_widget = data.pop(WIDGET_MIME_TYPE, None) is not None
            if not is_widget and "image/png" not in data:
                continue
            if not (alt_text := cell.metadata.get("alt")):
                raise SystemExit(f'{path.name}, cell {index}: a figure or widget needs "alt" metadata')
            if is_widget:
                widget = page.get_cell(index).locator(OUTPUT_SELECTOR).nth(output_index)
                if output.output_type == "execute_result":  # the widget on the cell's last line
                    operate_widget(widget, cell.source)
                data["image/png"] = base64.b64encode(capture_screenshot(widget)).decode()
                alt_text = " ".join([alt_text, *CAPTION.splitlines()])
            output.metadata = {"image/png": {"alt": alt_text}}
    nbformat.write(notebook, path)


def find_notebooks(prefixes: tuple[str, ...]) -> list[str]:
    """Return the notebook paths, relative to NOTEBOOKS, that start with one of `prefixes`."""
    names = sorted(path.relative_to(NOTEBOOKS).as_posix() for path in NOTEBOOKS.rglob("*.ipynb"))
    return [name for name in names if name.startswith(prefixes) and ".ipynb_checkpoints" not in name]


def main() -> None:
    """Run the notebooks whose paths start with the arguments."""
    if not (names := find_notebooks(tuple(sys.argv[1:]) or DEFAULT_PREFIXES)):
        raise SystemExit(f"no notebook path under {NOTEBOOKS} starts with any of {sys.argv[1:]}")
    os.environ["TQDM_DISABLE"] = "1"  # whether a progress bar appears depends on the machine's speed
    with tempfile.TemporaryDirectory() as working_directory:
        # Stored outputs show unsolved exercises, so the author's own solutions are excluded.
        ignore = shutil.ignore_patterns("my_solutions", ".*")
        shutil.copytree(NOTEBOOKS, working_directory, ignore=ignore, dirs_exist_ok=True)
        with launch_jupyterlab(Path(working_directory)) as url, launch_chromium() as browser:
            for name in names:
                page = Notebook(browser, url, name, viewport={"width": 1366, "height": 1000})
                execute_notebook(page, NOTEBOOKS / name)
                page.close()


if __name__ == "__main__":
    main()
