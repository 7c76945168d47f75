"""The pad's latencies, in real JupyterLab in Chromium.

The mouse scribbles at up to 60 moves a second. Each answer carries the number of points that it was
computed from, so the page can match every move to the frame that first shows an answer including it.
The pads take turns in short rounds, so that a change in the machine's load affects all of them alike.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Locator

import mnistlib as ml
from mnistlib.widgets import DrawingPad
from tools.browser import (
    Notebook,
    draw_strokes,
    launch_chromium,
    launch_jupyterlab,
    to_page_coordinates,
    write_notebook,
)

from .report import Metric, print_header, print_row

ROUND_COUNT, ROUND_SECONDS = 6, 4
LINK_DELAY_MILLISECONDS = 150
# The cost of the browser, JupyterLab and the kernel alone: this draws nothing and classifies nothing.
BASELINE_CELL = """import ipycanvas, ipywidgets
canvas = ipycanvas.Canvas(width=280, height=280, layout={"width": "280px", "height": "280px"})
text, points = ipywidgets.HTML(), []
def count_point(*point):
    if points[-1:] != [point]:
        points.append(point)
    text.value = f'<b data-points="{len(points)}">{len(points)}</b>'
canvas.on_mouse_down(lambda *point: (count_point(*point), canvas.on_mouse_move(count_point)))
ipywidgets.HBox([canvas, text])"""
CELLS = {
    "a bare ipycanvas that counts moves": BASELINE_CELL,
    "`DrawingPad`": "from mnistlib.widgets import DrawingPad\nDrawingPad()",
    "`TrainingPad` at full speed": "from mnistlib.widgets import TrainingPad\nTrainingPad(epochs=1000)",
}
LATENCY_PROBE_JS = """area => {
    const moveTimes = window.moveTimes = [], latencies = window.latencies = [];
    let lastPosition;  // a move within one pixel adds no point
    for (const type of ['pointerdown', 'pointermove'])
        area.querySelector('canvas').addEventListener(type, event => {
            const position = [event.clientX, event.clientY].map(Math.floor).join();
            if (!event.buttons || position === lastPosition) return;
            moveTimes.push(event.timeStamp);
            lastPosition = position;
        });
    const observer = new MutationObserver(() => {
        if (window.latencies !== latencies) return observer.disconnect();
        const pointCount = +area.querySelector('[data-points]')?.dataset.points;
        // A timer set inside an animation frame fires once that frame has been painted.
        requestAnimationFrame(() => setTimeout(() => {
            while (latencies.length < Math.min(pointCount, moveTimes.length))
                latencies.push(performance.now() - moveTimes[latencies.length]);
        }));
    });
    observer.observe(area, {childList: true, subtree: true});
}"""
INK_PROBE_JS = """canvas => {
    window.hasInkInNextFrame = [];
    const context = canvas.getContext('2d'), scale = canvas.width / canvas.clientWidth;
    document.addEventListener('pointermove', event => {
        if (!event.buttons || event.target !== canvas) return;
        const position = [event.offsetX * scale, event.offsetY * scale];
        const hasInk = () => context.getImageData(...position, 1, 1).data.some(Boolean);
        const wasBlank = !hasInk();
        requestAnimationFrame(() => hasInkInNextFrame.push(wasBlank && hasInk()));
    }, {capture: true});
}"""
DELAY_MESSAGES_JS = """milliseconds => {
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) { setTimeout(() => send.call(this, data), milliseconds); };
}"""


def measure_scribble(area: Locator) -> list[float]:
    """Scribble on the canvas in `area` for one round. Return each move's latency in milliseconds."""
    page, canvas = area.page, area.locator("canvas")
    canvas.hover()
    area.evaluate(LATENCY_PROBE_JS)
    box, start_time, step = canvas.bounding_box(), time.monotonic(), 0
    page.mouse.down()
    while time.monotonic() < start_time + ROUND_SECONDS:  # each move waits for the browser to handle it
        step += 1
        time.sleep(max(0, start_time + step / 60 - time.monotonic()))
        page.mouse.move(box["x"] + 140 + 100 * np.sin(step / 9), box["y"] + 140 + 100 * np.sin(step / 14))
    page.wait_for_function("latencies.length === moveTimes.length")
    page.mouse.up()
    return page.evaluate("latencies")


def measure_round(notebook: Notebook, source: str) -> list[float]:
    """Create the pad in `source`, and return the latencies of one scribble on it."""
    area = notebook.run_source(source)
    is_training = "TrainingPad" in source
    if is_training:
        area.get_by_label("Full speed").check()
        area.get_by_role("button", name="Start").click()
    notebook.page.wait_for_timeout(1500)  # start-up work is not part of the measurement
    latencies = measure_scribble(area)
    if is_training:
        area.get_by_role("button", name="Stop").click()  # it is disabled if training has ended early
        area.get_by_text("Test accuracy").wait_for()
    return latencies


def measure_ink_percentage(notebook: Notebook, is_kernel_busy: bool) -> float:
    """The percentage of moves with ink in the next frame, with a busy kernel or else delayed messages."""
    page, canvas = notebook.page, notebook.run_source(CELLS["`DrawingPad`"]).locator("canvas")
    # The moves are further apart than the line's width, so each lands on a blank pixel.
    lines = [[(x, y) for x in range(20, 261, 20)] for y in range(20, 261, 40)]
    strokes = to_page_coordinates(canvas, lines)
    canvas.evaluate(INK_PROBE_JS)
    if is_kernel_busy:
        notebook.execute_in_kernel("import time\nend = time.time() + 10\nwhile time.time() < end: pass")
    else:
        page.evaluate(DELAY_MESSAGES_JS, LINK_DELAY_MILLISECONDS)
    draw_strokes(page, strokes)
    page.wait_for_timeout(500)
    notebook.wait_for_kernel()
    has_ink = page.evaluate("hasInkInNextFrame")
    return 100 * sum(has_ink) / len(has_ink)


def measure_latencies(working_directory: Path) -> list[Metric]:
    """Print the time from a pointer move to the painted answer, and measure the ink's latency."""
    latencies: dict[str, list[float]] = {name: [] for name in CELLS}
    with launch_jupyterlab(working_directory) as url, launch_chromium() as browser:
        write_notebook(working_directory / "benchmark.ipynb", [""])
        notebook = Notebook(browser, url, "benchmark.ipynb")
        for _ in range(ROUND_COUNT):
            for name, source in CELLS.items():
                latencies[name] += measure_round(notebook, source)
        busy_ink = measure_ink_percentage(notebook, is_kernel_busy=True)
        delayed_ink = measure_ink_percentage(notebook, is_kernel_busy=False)
    medians = [np.median(values) for values in latencies.values()]
    _, idle, training = ratios = [median / medians[0] for median in medians]
    print_header("Pad", "Moves a second", "Median", "95th percentile", "Median, against bare")
    for (name, values), ratio in zip(latencies.items(), ratios, strict=True):
        percentiles = (f"{value:.0f} ms" for value in np.percentile(values, [50, 95]))
        print_row(name, round(len(values) / ROUND_COUNT / ROUND_SECONDS), *percentiles, f"{ratio:.2f}x")
    return [
        Metric(
            "Move to painted answer, over a bare ipycanvas", idle, "x", requirement=1.2, is_upper_bound=True
        ),
        Metric("The same, while training", training, "x", requirement=1.5, is_upper_bound=True),
        Metric("Moves with ink in the next frame, kernel busy", busy_ink, "%", requirement=100),
        Metric(f"The same, kernel {LINK_DELAY_MILLISECONDS} ms away", delayed_ink, "%", requirement=100),
    ]


def measure_corrections(working_directory: Path, saved_count: int = 1000) -> list[Metric]:
    """Print the time from labelling a misread drawing to the updated answer, with many drawings stored."""
    drawings, digits = ml.Drawings(working_directory / "drawings.sqlite"), ml.synthetic_digits(saved_count)
    for image, label in zip(digits.images, digits.labels, strict=True):
        drawings.add(label, image=image)
    pad = DrawingPad(drawings=drawings)
    candidates = ml.synthetic_digits(5000, seed=1)
    label_probabilities = pad.yours.predict_proba(candidates)[np.arange(5000), candidates.labels]
    hardest = candidates[np.argsort(label_probabilities, kind="stable")[:20]]
    durations, correct_count = [], 0
    for image, label in zip(hardest.images, hardest.labels, strict=True):
        start_time = time.perf_counter()
        drawings.add(label, image=image)
        correct_count += pad.yours.predict(image)[0] == label  # `yours` blocks until learning is done
        durations.append(time.perf_counter() - start_time)
    print(
        f"\nOne correction with {saved_count:,} drawings stored: median {np.median(durations):.2f} s, "
        f"slowest {max(durations):.2f} s; {correct_count} of {len(hardest)} then read correctly"
    )
    name = f"One correction with {saved_count:,} drawings stored, median"
    return [Metric(name, np.median(durations), " s", requirement=0.5, is_upper_bound=True)]


def measure_pads() -> list[Metric]:
    """Print every metric of the pads."""
    with tempfile.TemporaryDirectory() as directory:
        return measure_latencies(Path(directory)) + measure_corrections(Path(directory))
