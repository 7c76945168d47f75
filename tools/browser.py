"""Drive real JupyterLab in Chromium, for the browser tests, the pad benchmark and the notebook runner."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
from numpy.typing import ArrayLike
from playwright.sync_api import Browser, Locator, Page, sync_playwright

from mnistlib.data.synthetic.forms import load_digit_forms
from mnistlib.data.synthetic.glyphs import get_form_strokes

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
NOTEBOOK_PANEL_JS = "window.jupyterapp.shell.currentWidget"
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    """Launch the Chromium on PATH, headless."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@contextmanager
def launch_server(
    arguments: Sequence[str], working_directory: Path, python: str = sys.executable
) -> Iterator[int]:
    """Run `python -m <arguments>` on a free loopback port, with isolated settings and data."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    isolated_variables = ["MNISTLIB_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"]
    environment = os.environ | {
        name: str(working_directory / f".{name.lower()}") for name in isolated_variables
    }
    with tempfile.TemporaryFile("w+") as log:
        command = [python, "-m", *arguments, f"--port={port}", "--no-browser"]
        server = subprocess.Popen(command, cwd=working_directory, env=environment, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 120
            while not _is_port_open(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"the server did not start:\n{log.read()}")
                time.sleep(0.1)
            yield port
        finally:
            server.terminate()
            server.wait(60)


def _is_port_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def launch_jupyterlab(working_directory: Path, python: str = sys.executable) -> Iterator[str]:
    """Run `mnistlib lab` in `working_directory`. Yields a URL template with {} for the notebook name."""
    token = secrets.token_hex(16)
    options = [
        "--ip=127.0.0.1",
        f"--IdentityProvider.token={token}",
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        *(["--allow-root"] if IS_ROOT else []),
    ]
    settings = working_directory / ".jupyter_config_dir/lab/user-settings/@jupyterlab"
    for plugin, text in {
        "apputils-extension/notification": '{"fetchNews": "false"}',
        "notebook-extension/tracker": '{"windowingMode": "none"}',  # so that every cell is in the DOM
    }.items():
        file = settings / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    with launch_server(
        ["mnistlib", "lab", str(working_directory), *options], working_directory, python
    ) as port:
        yield f"http://127.0.0.1:{port}/lab/tree/{{}}?reset&token={token}"


@contextmanager
def launch_voila(path: Path, *options: str, python: str = sys.executable) -> Iterator[str]:
    """Serve the notebook at `path` with Voila. Yields its URL."""
    with launch_server(["voila", path.name, "--Voila.ip=127.0.0.1", *options], path.parent, python) as port:
        yield f"http://127.0.0.1:{port}"


def write_notebook(path: Path, sources: Sequence[str]) -> None:
    """Write a notebook with one code cell for each of `sources`."""
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernelspec}), path)


class Notebook:
    """One notebook, open in its own browser page."""

    def __init__(self, browser: Browser, url: str, name: str, **page_options: Any) -> None:
        self.page: Page = browser.new_page(**{"viewport": {"width": 1366, "height": 768}, **page_options})
        self.page.set_default_timeout(60_000)
        self.page.goto(url.format(name))
        self.wait_for_kernel()

    def wait_for_kernel(self) -> None:
        """Block until the kernel is connected and idle."""
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(
            f"{kernel}?.status === 'idle' && {kernel}.connectionStatus === 'connected'"
        )

    def execute_command(self, name: str, **arguments: Any) -> None:
        """Execute a JupyterLab command and wait for it to complete."""
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )

    def run_all(self) -> None:
        """Run every cell."""
        self.execute_command("notebook:clear-all-cell-outputs")
        self.execute_command("notebook:run-all-cells")

    def run_cell(self, containing: str) -> Locator:
        """Run the first code cell whose source includes `containing`, and return its output area."""
        cells = self.get_content()["cells"]
        index = next(
            i for i, c in enumerate(cells) if c["cell_type"] == "code" and containing in "".join(c["source"])
        )
        self.page.evaluate(f"{NOTEBOOK_PANEL_JS}.content.activeCellIndex = {index}")
        self.execute_command("notebook:run-cell")
        return self.get_cell(index).locator(".jp-OutputArea").first

    def run_source(self, source: str) -> Locator:
        """Replace the first cell's source, run it, and return its output area."""
        script = f"source => {NOTEBOOK_PANEL_JS}.model.cells.get(0).sharedModel.setSource(source)"
        self.page.evaluate(script, source)
        return self.run_cell(source)

    def execute_in_kernel(self, code: str) -> None:
        """Send `code` to the kernel, without waiting for it to finish."""
        kernel = f"{NOTEBOOK_PANEL_JS}.sessionContext.session.kernel"
        self.page.evaluate(f"code => {{ {kernel}.requestExecute({{code}}) }}", code)

    def get_cell(self, index: int) -> Locator:
        """Return the cell at the zero-based `index`."""
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def get_content(self) -> dict[str, Any]:
        """Return the notebook model as nbformat JSON."""
        return self.page.evaluate(f"{NOTEBOOK_PANEL_JS}.model.toJSON()")

    def restart_kernel(self) -> None:
        """Restart the kernel."""
        self.page.evaluate(f"{NOTEBOOK_PANEL_JS}.sessionContext.restartKernel()")
        self.wait_for_kernel()

    def close(self) -> None:
        """Shut the kernel down and close the page."""
        self.page.evaluate(f"{NOTEBOOK_PANEL_JS}.sessionContext.shutdown()")
        self.page.close()


def get_digit_coordinates(
    canvas: Locator,
    digit: int,
    form: str | None = None,
    size: float = 170,
    corner: tuple[float, float] = (85, 55),
) -> list[np.ndarray]:
    """Return a digit's strokes in page coordinates, `size` pixels high, at canvas offset `corner`."""
    strokes = get_form_strokes(digit, form or next(iter(load_digit_forms()[digit])))
    return to_page_coordinates(canvas, [stroke * size / 100 + corner for stroke in strokes])


def to_page_coordinates(canvas: Locator, strokes: Sequence[ArrayLike]) -> list[np.ndarray]:
    """Scroll `canvas` into view, and offset `strokes`, given in CSS pixels, by its position."""
    canvas.evaluate("canvas => canvas.scrollIntoView({block: 'center'})")
    canvas.hover(position={"x": 9, "y": 9})  # waits until the layout is stable and the pad is connected
    box = canvas.bounding_box()
    return [np.add(stroke, (box["x"], box["y"]), dtype=float) for stroke in strokes]


def draw_strokes(page: Page, strokes: list[np.ndarray], release: bool = True) -> None:
    """Draw with real mouse events. With `release=False` the button stays down after the last stroke."""
    for stroke in strokes:
        page.mouse.move(*stroke[0])
        page.mouse.down()
        for point in stroke[1:]:
            page.mouse.move(*point)
        if release or stroke is not strokes[-1]:
            page.mouse.up()
