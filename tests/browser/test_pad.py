"""The pads in real JupyterLab and Voila, in Chromium, with real input events.

The JupyterLab tests share one page and one kernel. Each replaces the source of its only cell.
"""

import io
import re
import time

import nbformat
import numpy as np
import pytest
from PIL import Image

pytest.importorskip("playwright", reason="the browser tests need Playwright")

from playwright.sync_api import expect

import mnistlib as ml
from tools.browser import (
    Notebook,
    draw_strokes,
    get_digit_coordinates,
    launch_voila,
    to_page_coordinates,
    write_notebook,
)

IMPORTS = "import mnistlib as ml\nfrom mnistlib.widgets import DrawingPad, NumberPad, TrainingPad\n"
HAS_INK_JS = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
SYMBOLS = {
    "triangle": [[(40, 220), (140, 50), (240, 220), (40, 220)]],
    "cross": [[(50, 50), (230, 230)], [(230, 50), (50, 230)]],
    "wave": [[(30, 150), (80, 90), (140, 170), (200, 90), (250, 150)]],
}


class Pad:
    def __init__(self, area):
        self.area, self.page = area, area.page
        self.canvas, self.answer = area.locator("canvas"), area.locator(".ml-answer")
        self.status = area.locator(".ml-status")

    def draw_digit(self, digit, release=True, **placement):
        draw_strokes(self.page, get_digit_coordinates(self.canvas, digit, **placement), release)

    def touch_digit(self, digit, **placement):
        session = self.page.context.new_cdp_session(self.page)
        for index, (x, y) in enumerate(get_digit_coordinates(self.canvas, digit, **placement)[0][::2]):
            event_type = "touchMove" if index else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [{"x": x, "y": y}]})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def get_button(self, name):
        return self.area.get_by_role("button", name=name, exact=True)

    def upload_file(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.get_button("Upload").click()
        chooser.value.set_files(path)

    def count_ink_pixels(self):
        """Count the bright pixels that the user can see on the canvas."""
        pixels = np.asarray(Image.open(io.BytesIO(self.canvas.screenshot())).convert("L"))
        return int((pixels[9:-9, 9:-9] > 200).sum())


@pytest.fixture(scope="module")
def notebook(browser, lab):
    write_notebook(lab[1] / "pad.ipynb", [""])
    notebook = Notebook(browser, lab[0], "pad.ipynb", has_touch=True)
    yield notebook
    notebook.close()


@pytest.fixture
def drawings(lab):
    drawings = ml.Drawings(lab[1] / ".mnistlib_data_dir" / "drawings.sqlite")
    yield drawings
    drawings.path.unlink(missing_ok=True)


@pytest.fixture
def create_pad(notebook, drawings):
    def create(expression):
        notebook.page.mouse.up()  # in case an earlier test failed in mid-stroke
        return Pad(notebook.run_source(IMPORTS + expression).locator(".ml-pad.ml-connected"))

    return create


@pytest.fixture
def pad(create_pad):
    return create_pad("DrawingPad()")


@pytest.fixture(scope="module")
def large_photo(mnist, tmp_path_factory):
    """A 2 on noisy paper, as a JPEG of over 30 MB."""
    paper = Image.fromarray(220 - mnist[1].images[1] // 3 * 2).resize((5000, 4000), Image.Resampling.BILINEAR)
    noise = np.random.default_rng(0).integers(30, size=(4000, 5000, 3), dtype=np.uint8)
    path = tmp_path_factory.mktemp("photo") / "two.jpg"
    Image.fromarray(np.asarray(paper)[..., None] + noise).save(path, quality=100, subsampling=0)
    assert path.stat().st_size > 30e6
    return path


def test_a_corner_3_that_crosses_the_edge_is_read_before_the_pen_lifts(pad):
    expect(pad.answer).to_have_text("")
    assert pad.count_ink_pixels() == 0
    (stroke,) = get_digit_coordinates(pad.canvas, 3, size=90, corner=(232, 180))
    box = pad.canvas.bounding_box()
    assert stroke[:, 0].max() > box["x"] + box["width"] + 2
    draw_strokes(pad.page, [stroke], release=False)
    expect(pad.answer).to_have_text("3")
    pad.page.mouse.up()
    expect(pad.area.get_by_alt_text("Blue ink raises the probability of 3")).to_be_visible()
    assert pad.count_ink_pixels() > 1000
    assert pad.area.bounding_box()["height"] < 640  # what a 1366x768 window leaves for a notebook

    pad.page.keyboard.press("Escape")
    expect(pad.answer).to_have_text("")
    assert pad.count_ink_pixels() == 0


@pytest.mark.slow
def test_releasing_outside_the_canvas_ends_the_stroke(pad):
    (stroke,) = get_digit_coordinates(pad.canvas, 1, size=300)  # runs off the bottom
    draw_strokes(pad.page, [stroke])
    expect(pad.answer).to_have_text("1")
    ink_count = pad.count_ink_pixels()
    pad.page.mouse.move(*(stroke[0] + (60, 0)), steps=10)
    assert pad.count_ink_pixels() == pytest.approx(ink_count, rel=0.05) and ink_count > 1000


@pytest.mark.slow
def test_ink_appears_while_the_kernel_is_busy(notebook, pad, lab):
    signal_path = lab[1] / "release-kernel"
    notebook.execute_in_kernel(
        f"import os, time\nwhile not os.path.exists({str(signal_path)!r}): time.sleep(0.05)"
    )
    try:
        pad.draw_digit(7)
        ink_count = pad.count_ink_pixels()
        assert ink_count > 2000 and pad.answer.inner_text() == ""
    finally:
        signal_path.touch()
    expect(pad.answer).to_have_text("7")
    assert pad.count_ink_pixels() == pytest.approx(ink_count, rel=0.1)


@pytest.mark.slow
def test_touch_at_phone_width(notebook, pad):
    notebook.execute_command("application:toggle-left-area")
    pad.page.set_viewport_size({"width": 390, "height": 700})
    try:
        pad.touch_digit(2)
        expect(pad.answer).to_have_text("2")
        assert pad.count_ink_pixels() > 2000
        for control in (pad.answer, pad.canvas, pad.get_button("Clear"), pad.get_button("9")):
            expect(control).to_be_in_viewport(ratio=0.99)
    finally:
        pad.page.set_viewport_size({"width": 1366, "height": 768})
        notebook.execute_command("application:toggle-left-area")


@pytest.mark.slow
def test_a_tap_just_after_a_fast_stroke_is_not_dropped(pad):
    pad.canvas.scroll_into_view_if_needed()
    canvas, button = pad.canvas.bounding_box(), pad.get_button("Clear").bounding_box()
    stroke = [{"x": canvas["x"] + 140, "y": canvas["y"] + y} for y in range(20, 260, 40)]
    tap = {"x": button["x"] + 10, "y": button["y"] + 10}
    events = [("touchStart", stroke[:1]), *(("touchMove", [point]) for point in stroke[1:]), ("touchEnd", [])]
    session, start_time = pad.page.context.new_cdp_session(pad.page), time.time()
    pad.get_button("Clear").evaluate(
        "button => button.addEventListener('click', () => window.wasTapped = true)"
    )
    # The timestamps make the stroke fast enough to be a fling, however slowly the events are sent.
    for index, (event_type, points) in enumerate([*events, ("touchStart", [tap]), ("touchEnd", [])]):
        event = {"type": event_type, "touchPoints": points, "timestamp": start_time + 0.01 * index}
        session.send("Input.dispatchTouchEvent", event)
    pad.page.wait_for_function("window.wasTapped", timeout=10_000)


@pytest.mark.slow
def test_keyboard_and_accessible_name(notebook, pad, drawings):
    expect(pad.area.get_by_role("application", name="Drawing area")).to_be_visible()
    pad.draw_digit(3)
    pad.page.keyboard.press("Tab")
    expect(pad.get_button("Undo")).to_be_focused()
    for key in ["Tab"] * 6 + ["Enter"]:  # past Clear, Upload, 0, 1 and 2
        pad.page.keyboard.press(key)
    expect(pad.status).to_contain_text("Saved as a 3")
    pad.get_button("5").click()
    pad.page.keyboard.press("1")  # after a click on a button
    expect(pad.status).to_contain_text("Relabelled as a 1")
    for expected in ("the new label", "the new label", "the label"):
        pad.page.keyboard.press("Control+z")
        expect(pad.status).to_contain_text(f"Undid {expected}")
    assert drawings.all() == [] and pad.count_ink_pixels() > 2000
    assert [cell["cell_type"] for cell in notebook.get_content()["cells"]] == ["code"]
    pad.get_button("Clear").press("Space")
    expect(pad.answer).to_have_text("")


@pytest.mark.slow
def test_a_double_click_deletes_one_drawing_on_every_pad(notebook, drawings):
    drawings.add(0, SYMBOLS["triangle"])
    area = notebook.run_source(IMPORTS + "display(DrawingPad(), DrawingPad())")
    first, second = (Pad(area.locator(".ml-pad").nth(index)) for index in range(2))
    first.draw_digit(7)
    first.page.keyboard.press("1")
    expect(first.answer).to_have_text("1")
    second.area.get_by_text("Your drawings", exact=True).click()
    expect(second.area).to_contain_text("2 saved")
    second.area.get_by_title("Delete this drawing").first.dblclick(delay=150)
    expect(first.answer).to_have_text("7")
    assert [drawing.label for drawing in drawings.all()] == [0]
    second.area.get_by_label("Label", exact=True).select_option("4")
    expect(second.status).to_contain_text("Relabelled as a 4")


@pytest.mark.slow
def test_a_large_photo_and_an_invalid_file_are_uploaded(pad, large_photo, tmp_path):
    (tmp_path / "broken.png").write_text("not an image")
    for _ in range(2):
        pad.upload_file(large_photo)
        expect(pad.answer).to_have_text("2")
        pad.upload_file(tmp_path / "broken.png")
        expect(pad.area.get_by_role("alert")).to_contain_text("broken.png")
        expect(pad.answer).to_have_text("")


def test_number_pad_reads_2027_and_takes_a_correction(create_pad, drawings):
    pad = create_pad("NumberPad()")
    for index, digit in enumerate([2, 0, 2, 7]):
        pad.draw_digit(digit, size=110, corner=(30 + 100 * index, 45))
    expect(pad.answer).to_have_text("2027")
    boxes = pad.area.locator(".ml-boxes button")
    expect(boxes).to_have_count(4)
    boxes.nth(1).click(force=True)  # the click passes through to the canvas
    expect(pad.area.locator(".ml-top")).to_have_text(re.compile(r"^0\d+%$"))
    pad.page.keyboard.press("6")
    expect(pad.answer).to_have_text("2627")
    assert [drawing.label for drawing in drawings.all()] == [6]
    assert pad.area.bounding_box()["height"] < 640


def test_a_function_drives_the_pad(create_pad):
    pad = create_pad("net = ml.pretrained('decay')\nDrawingPad(lambda images: net.predict_proba(images))")
    pad.draw_digit(3)
    expect(pad.answer).to_have_text("3")
    expect(pad.area.get_by_role("button")).to_have_text(["Undo", "Clear", "Upload"])


@pytest.mark.slow
def test_drawing_while_it_trains(create_pad):
    pad = create_pad("TrainingPad()")
    pad.draw_digit(7)
    expect(pad.answer).to_have_text("not sure")
    pad.get_button("Start").click()
    expect(pad.answer).to_have_text("7")
    pad.get_button("Clear").click()
    pad.draw_digit(2)
    expect(pad.answer).to_have_text("2")
    for name, state in [("Pause", "Paused"), ("Resume", "Running"), ("Stop", "Test accuracy")]:
        pad.get_button(name).click()
        expect(pad.area).to_contain_text(state)


@pytest.mark.slow
def test_new_symbols_and_corrections_survive_a_kernel_restart(notebook, create_pad):
    pad = create_pad("DrawingPad()")
    pad.draw_digit(7)
    pad.page.keyboard.press("1")
    expect(pad.answer).to_have_text("1")
    pad = create_pad(f"DrawingPad(class_names={list(SYMBOLS)})")
    for name, strokes in SYMBOLS.items():
        draw_strokes(pad.page, to_page_coordinates(pad.canvas, strokes))
        pad.get_button(name).click()
        expect(pad.status).to_contain_text(f'Saved as "{name}"')

    notebook.restart_kernel()
    pad = create_pad(f"DrawingPad(class_names={list(SYMBOLS)})")
    for name, strokes in SYMBOLS.items():
        pad.get_button("Clear").click()
        draw_strokes(pad.page, to_page_coordinates(pad.canvas, [np.multiply(s, (0.6, 0.7)) for s in strokes]))
        expect(pad.answer).to_have_text(name)
    pad = create_pad("DrawingPad()")
    pad.draw_digit(7)
    expect(pad.answer).to_have_text("1")


@pytest.mark.slow
def test_reloading_the_page(notebook, pad):
    pad.draw_digit(7)
    expect(pad.answer).to_have_text("7")
    ink_count = pad.count_ink_pixels()
    notebook.execute_command("docmanager:save")
    notebook.page.reload()
    expect(pad.answer).to_have_text("7")
    pad.page.wait_for_function(HAS_INK_JS, arg=pad.canvas.element_handle())
    assert pad.count_ink_pixels() == pytest.approx(ink_count, rel=0.1)
    pad.get_button("Clear").click()
    pad.draw_digit(2)
    expect(pad.answer).to_have_text("2")
    assert pad.count_ink_pixels() > 2000


@pytest.mark.slow
def test_drawing_and_uploading_under_voila(browser, large_photo, tmp_path):
    path = tmp_path / "pad.ipynb"
    write_notebook(path, [IMPORTS + "DrawingPad()", "print('Run the cell')"])
    content = nbformat.read(path, 4)
    content.cells[1].metadata.tags = ["notebook-only"]
    nbformat.write(content, path)
    with launch_voila(path) as url, browser.new_page() as page:
        page.goto(url, timeout=120_000)
        pad = Pad(page.locator(".ml-pad"))
        pad.draw_digit(3)
        expect(pad.answer).to_have_text("3")
        assert pad.count_ink_pixels() > 2000
        expect(page.get_by_text("Run the cell")).to_be_attached()
        expect(page.get_by_text("Run the cell")).to_be_hidden()
        pad.upload_file(large_photo)
        expect(pad.answer).to_have_text("2")
