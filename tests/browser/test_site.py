"""The exported site in Chromium, from a server that has only static files.

The first run downloads the site's runtime. MNISTLIB_TEST_PYTHON names another Python to export with.
"""

import functools
import http.server
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest

pytest.importorskip("playwright", reason="the browser tests need Playwright")

from playwright.sync_api import expect

import mnistlib as ml
from mnistlib.widgets.pad.model import create_model
from mnistlib.widgets.pad.state import PadState
from tools.browser import draw_strokes, get_digit_coordinates

pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


class StaticFileHandler(http.server.SimpleHTTPRequestHandler):
    """Like an old server, it has no MIME type for WebAssembly or for .mjs files."""

    def guess_type(self, path):
        return "application/octet-stream" if path.endswith((".wasm", ".mjs")) else super().guess_type(path)

    def log_message(self, *_):
        pass


def export_site(net, output_directory):
    net.save(network_path := output_directory.with_suffix(".npz"))
    python = os.environ.get("MNISTLIB_TEST_PYTHON", sys.executable)
    command = [python, "-m", "mnistlib", "export", "site", output_directory, "--network", network_path]
    subprocess.run(command, cwd=output_directory.parent, check=True)
    return output_directory


@contextmanager
def open_site(browser, directory, **context_options):
    """Yield a page that has loaded the site from a subdirectory, and fail if it requests another URL."""
    handler = functools.partial(StaticFileHandler, directory=directory.parent)
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        browser.new_context(**context_options) as context,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            url, requests = f"http://127.0.0.1:{server.server_port}/{directory.name}/", []
            context.on("request", lambda request: requests.append(request))
            page = context.new_page()
            page.goto(url)
            yield page
            assert f"{url}runtime/pyodide.asm.wasm" in [request.url for request in requests]
            assert [r.url for r in requests if r.method != "GET" or not r.url.startswith(url)] == []
        finally:
            server.shutdown()


def wait_until_idle(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def draw_by_touch(page, strokes):
    session = page.context.new_cdp_session(page)
    for stroke in strokes:
        for index, (x, y) in enumerate(stroke.tolist()):
            event = {"type": "touchMove" if index else "touchStart", "touchPoints": [{"x": x, "y": y}]}
            session.send("Input.dispatchTouchEvent", event)
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def read_pixels(canvas):
    script = "c => Array.from(c.getContext('2d').getImageData(0, 0, c.width, c.height).data)"
    return np.reshape(canvas.evaluate(script), (-1, 4))


def has_ink(canvas):
    return canvas.evaluate("c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)")


def predict_in_notebook_pad(net, canvas, strokes):
    """Return the segment that the notebook's pad finds for `strokes`, in page coordinates on `canvas`."""
    state, box = PadState(create_model(net)), canvas.bounding_box()
    for stroke in strokes:
        first_point, *points = (stroke - (box["x"], box["y"])) * state.canvas_size[0] / box["width"]
        state.begin_stroke(*first_point)
        for point in points:
            state.extend_stroke(*point)
        state.end_stroke()
    return state.predict().segments[0]


@pytest.fixture(scope="module")
def pretrained_site(tmp_path_factory):
    return export_site(ml.pretrained(), tmp_path_factory.mktemp("sites") / "pretrained")


def test_the_quick_network_reads_touch_on_a_phone_as_the_notebook_pad_does(browser, mnist, tmp_path):
    net, _ = ml.RECIPES["quick"].run(mnist[0])
    with open_site(browser, export_site(net, tmp_path / "quick"), **PHONE) as page:
        expect(page.get_by_role("progressbar")).to_be_visible()
        wait_until_idle(page)
        expect(page.get_by_role("progressbar")).to_have_count(0)
        section = page.locator("[data-mode=symbol]")
        canvas = section.locator(".ml-ink")
        for digit in (3, 4, 0):
            strokes = [stroke.round() for stroke in get_digit_coordinates(canvas, digit)]
            draw_by_touch(page, strokes)
            wait_until_idle(page)
            expect(section.locator(".ml-answer")).to_have_text(str(digit))
            expected = predict_in_notebook_pad(net, canvas, strokes)
            widths = section.locator(".ml-fill").evaluate_all("a => a.map(e => parseFloat(e.style.width))")
            np.testing.assert_allclose(np.divide(widths, 100), expected.reading.probabilities, atol=1e-3)
            pixels = read_pixels(section.locator(".network-input"))[:, 0]
            np.testing.assert_allclose(pixels, expected.image.ravel(), atol=1)
            section.get_by_role("button", name="Clear").tap()
            expect(section).to_contain_text("Draw a digit")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_live_bars_undo_clear_themes_and_whole_numbers(browser, pretrained_site):
    with open_site(browser, pretrained_site) as page:
        section = page.locator("section:visible")
        canvas, answer = section.locator(".ml-ink"), section.locator(".ml-answer")
        draw_strokes(page, get_digit_coordinates(canvas, 3), release=False)  # while it is still loading
        expect(answer).to_have_text("3")
        page.mouse.up()
        section.get_by_role("button", name="Clear").click()
        expect(section).to_contain_text("Draw a digit")
        assert not has_ink(canvas)
        section.get_by_role("button", name="Undo").click()
        expect(answer).to_have_text("3")
        assert has_ink(canvas)

        page.keyboard.press("Escape")
        for digit, x in [(3, 30), (2, 160)]:
            draw_strokes(page, get_digit_coordinates(canvas, digit, size=120, corner=(x, 70)))
        expect(section).to_contain_text("several digits")

        page.get_by_label("Whole number").check()
        for index, digit in enumerate([2, 0, 3]):
            draw_strokes(page, get_digit_coordinates(canvas, digit, size=110, corner=(40 + 110 * index, 40)))
        expect(answer).to_have_text("203")
        expect(section.locator(".ml-boxes button")).to_have_count(3)
        section.get_by_role("button", name=re.compile("Digit 1")).click()
        expect(section.locator(".ml-top > :first-child")).to_have_text("2")

        expect(page.locator("html")).to_have_css("background-color", "rgb(255, 255, 255)")
        page.emulate_media(color_scheme="dark")
        expect(page.locator("html")).to_have_css("background-color", "rgb(13, 17, 23)")


def test_class_names_are_displayed_as_text(browser, mnist, tmp_path):
    examples, class_names = mnist[0][:60], ["<b>ring</b>", "bar & 猫"]
    examples = examples[examples.labels < 2]
    net = ml.train_head(
        ml.pretrained(), ml.Dataset(examples.images, examples.labels, class_names=class_names)
    )
    with open_site(browser, export_site(net, tmp_path / "symbols")) as page:
        draw_strokes(page, get_digit_coordinates(page.locator(".ml-ink").first, 0))
        expect(page.locator(".ml-answer")).to_have_text(class_names[0])
        expect(page.locator(".ml-bar > :first-child")).to_have_text(class_names)
        expect(page.get_by_label("Whole number")).to_be_hidden()


def test_a_missing_file_and_a_file_url_are_reported(browser, tmp_path):
    directory = export_site(ml.pretrained("decay"), tmp_path / "incomplete")
    (directory / "runtime" / "pyodide.asm.wasm").unlink()
    with open_site(browser, directory) as page:
        expect(page.get_by_role("alert")).to_contain_text("pyodide.asm.wasm: HTTP status 404")
    with browser.new_page() as page:
        page.goto((directory / "index.html").as_uri())
        expect(page.get_by_role("alert")).to_contain_text("Serve its directory")
