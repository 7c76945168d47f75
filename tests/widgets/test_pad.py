"""The pads' views, driven by the messages that a browser would send."""

import io
import subprocess
import sys
import threading
import time

import ipywidgets
import numpy as np
import pytest
from PIL import Image
from threadpoolctl import threadpool_info, threadpool_limits

import mnistlib as ml
from mnistlib import widgets
from mnistlib.data.synthetic.forms import load_digit_forms
from mnistlib.data.synthetic.glyphs import get_form_strokes

DIGITS = [get_form_strokes(digit, next(iter(load_digit_forms()[digit]))) for digit in range(10)]


def send_canvas_event(pad, event, **content):
    pad.ink.canvas._handle_frontend_event(None, {"event": event, **content}, [])


def send_message(pad, message_type, buffers=(), **content):
    pad.browser_input._handle_custom_msg({"type": message_type, **content}, list(buffers))


def press_keys(pad, *keys):
    for key in keys:
        send_message(pad, "key", key=key)
    pad.wait()


def draw_digit(pad, digit, scale=3.5, offset=20):
    for stroke in DIGITS[digit]:
        for index, (x, y) in enumerate((stroke * scale + offset).tolist()):
            send_canvas_event(pad, "mouse_move" if index else "mouse_down", x=x, y=y)
        send_canvas_event(pad, "mouse_up", x=x, y=y)
    pad.wait()


def upload_file(pad, name, content, size=None):
    send_message(pad, "upload_start", name=name, size=size or len(content))
    for chunk in (content[:10], content[10:]):
        send_message(pad, "upload_chunk", [memoryview(chunk)])
    send_message(pad, "upload_end", name=name, size=size or len(content))
    pad.wait()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def get_saved_labels():
    return [drawing.label for drawing in ml.Drawings().all()]


def iterate_descendants(widget):
    for child in getattr(widget, "children", ()):
        yield child
        yield from iterate_descendants(child)


@pytest.fixture
def pad():
    pad = widgets.DrawingPad()
    yield pad
    pad.wait()


def test_draw_undo_and_clear(pad):
    assert pad.reading is None
    draw_digit(pad, 3)
    draw_digit(pad, 1)
    pad.undo_button.click()
    pad.wait()
    assert pad.reading.answer == 3
    pad.clear_button.click()
    pad.wait()
    assert pad.reading is None
    press_keys(pad, "Backspace")
    assert pad.reading.answer == 3


def test_network_selector_and_normalise_checkbox(pad):
    draw_digit(pad, 3, scale=1)
    pad.network_selector.value = "decay"
    pad.wait()
    assert pad.reading.answer == 3
    np.testing.assert_array_equal(
        pad.state.prediction.classifier.parameters, ml.pretrained("decay").parameters
    )
    pad.normalise_checkbox.value = False
    pad.wait()
    assert not (pad.reading.answer == 3 and pad.reading.sure) and "ml-error" not in pad.status.value


def test_confirm_correct_and_undo(pad):
    draw_digit(pad, 3)
    press_keys(pad, "Enter")
    assert get_saved_labels() == [] and "Is it a 3?" in pad.status.value
    press_keys(pad, "Enter", "Enter")
    assert get_saved_labels() == [3]
    draw_digit(pad, 7)
    press_keys(pad, "2", "1")
    assert get_saved_labels() == [3, 1] and (pad.network_selector.value, pad.reading.answer) == ("yours", 1)
    for expected in ([3, 2], [3], [3], []):  # the third step undoes the 7's stroke
        pad.undo_button.click()
        assert get_saved_labels() == expected
    np.testing.assert_array_equal(pad.yours.parameters, ml.pretrained().parameters)


def test_the_status_line_shows_learning_while_it_lasts(pad):
    statuses = []
    pad.status.observe(lambda change: statuses.append(change["new"]), "value")
    draw_digit(pad, 7)
    press_keys(pad, "1")
    assert any("Learning" in status for status in statuses) and "Learning" not in statuses[-1]


def test_gallery_and_saving(pad):
    for index in range(11):
        ml.Drawings().add(index % 10, DIGITS[index % 10])  # as another notebook would
    pad.wait()
    pad.gallery.older_button.click()
    assert 'data-id="2"' in pad.gallery.cards.value and 'data-id="3"' not in pad.gallery.cards.value
    send_message(pad, "relabel", id=2, value=8)
    assert get_saved_labels()[:3] == [0, 8, 2]
    send_message(pad, "delete", id=2)
    send_message(pad, "delete", id=2)
    assert get_saved_labels()[:3] == [0, 2, 3]
    pad.undo_button.click()
    assert get_saved_labels()[:3] == [0, 8, 2]
    first_path, second_path = pad.save_network(), pad.save_network()
    assert first_path != second_path
    np.testing.assert_array_equal(ml.load_network(first_path).parameters, pad.yours.parameters)


def test_a_drawing_deleted_on_one_pad_is_forgotten_by_another(pad):
    draw_digit(pad, 7)
    press_keys(pad, "1")
    other_pad = widgets.DrawingPad()
    send_message(other_pad, "delete", id=1)
    other_pad.wait()
    send_message(pad, "reload")
    wait_until(lambda: pad.reading.answer == 7)


def test_upload_errors_are_shown_as_text_without_the_old_answer(pad, mnist):
    png = io.BytesIO()
    Image.fromarray(255 - mnist[1].images[1]).resize((200, 200)).save(png, "PNG")
    for name, content, size, message in [
        ("<script>.png", b"no", None, "&lt;script&gt;.png: this is not a PNG"),
        ("cut.png", png.getvalue(), 10**6, "of 1,000,000 bytes"),
        ("video.png", b"", 10**9, "1,000 MB exceeds the upload limit"),
    ]:
        upload_file(pad, "two.png", png.getvalue())
        assert pad.reading.answer == 2 and "ml-error" not in pad.status.value
        upload_file(pad, name, content, size)
        assert pad.reading is None and message in pad.status.value


def test_a_damaged_drawings_file_does_not_stop_the_pad(tmp_path):
    (tmp_path / "drawings").write_text("damaged" * 100)
    pad = widgets.DrawingPad(drawings=ml.Drawings(tmp_path / "drawings"))
    draw_digit(pad, 3)
    assert "cannot use this file" in pad.status.value and pad.reading.answer == 3


@pytest.mark.parametrize("seed", range(3))
def test_random_events_leave_the_display_consistent(pad, seed):
    rng = np.random.default_rng(seed)
    for event in rng.choice(["mouse_down", "mouse_up", "client_ready", "key", *["mouse_move"] * 6], 300):
        x, y = rng.uniform(-50, 610, 2).tolist()
        if event == "key":
            send_message(pad, "key", key=rng.choice(["Escape", "Backspace", "ArrowLeft", "x"]))
        else:
            send_canvas_event(pad, event, x=x, y=y)
        assert "ml-error" not in pad.status.value
    pad.wait()
    if strokes := pad.state.sketch.strokes:
        expected = pad.net.predict_proba(ml.from_strokes(strokes))[0]
        np.testing.assert_array_equal(pad.reading.probabilities, expected)
    else:
        assert pad.reading is None


def test_moves_are_accepted_while_a_function_is_still_predicting():
    is_released = threading.Event()
    is_released.set()

    def predict_when_released(images):
        assert is_released.wait(10)
        return np.full((len(images), 2), 0.5)

    pad = widgets.DrawingPad(predict_when_released)
    send_canvas_event(pad, "mouse_down", x=10, y=10)
    pad.wait()
    time.sleep(0.05)  # longer than the minimum interval between predictions
    is_released.clear()
    for y in range(20, 100, 10):
        send_canvas_event(pad, "mouse_move", x=10, y=y)
    is_released.set()
    pad.wait()
    assert pad.state.prediction.sketch.point_count == 9 and "ml-error" not in pad.status.value


def test_a_function_pad_has_no_teaching_controls():
    pad = widgets.DrawingPad(ml.pretrained().predict_proba)
    draw_digit(pad, 3)
    descendants = list(iterate_descendants(pad))
    assert [w.description for w in descendants if isinstance(w, ipywidgets.Button)] == ["Undo", "Clear"]
    assert not any(isinstance(w, ipywidgets.Dropdown | ipywidgets.Tab) for w in descendants)
    assert pad.reading.answer == 3 and "label" not in pad.status.value


@pytest.mark.parametrize("class_count", [2, 26, 47])
def test_any_number_of_classes_is_shown_and_taught_by_name(class_count):
    net = ml.convnet([ml.Stage(4, stride=2)], hidden=16, classes=class_count)
    net.class_names = [f"<b>{label}" for label in range(class_count)]
    pad = widgets.DrawingPad(net)
    draw_digit(pad, 3)
    pad.labels.children[-1].click()  # the last class, or Teach beside a dropdown at the first class
    pad.wait()
    assert [drawing.label for drawing in pad.drawings.all()] == [0 if class_count == 47 else class_count - 1]
    for html in (pad.bars.value, pad.status.value, pad.gallery.cards.value, pad.saliency_view.value):
        assert "&lt;b&gt;" in html and "<b>" not in html and "ml-error" not in html
    assert get_saved_labels() == []


def test_number_pad_shows_a_box_per_digit_and_applies_corrections():
    pad = widgets.NumberPad()
    for index, digit in enumerate([0, 4, 2]):
        draw_digit(pad, digit, 2, (40 + 170 * index, 80))
    assert pad.text == "042" and pad.boxes.value.count("<button") == 3
    send_message(pad, "select", id=1)
    press_keys(pad, "9")
    assert pad.text == "092" and get_saved_labels() == [9]
    with pytest.raises(ValueError, match="digits 0 to 9"):
        widgets.NumberPad(ml.mlp([784, 3]))


def test_training_pauses_resumes_and_learns_corrections(mnist):
    pad = widgets.TrainingPad(None, mnist[0][:9600], mnist[1], epochs=2)
    draw_digit(pad, 3)
    pad.start()
    wait_until(lambda: pad.trainer.step)
    pad.pause_or_resume()
    snapshot = pad.yours
    step_count = len(pad.trainer.history.losses)
    weights = snapshot.parameters.copy()
    press_keys(pad, "5")
    pad.learning_rate_slider.value, pad.full_speed_checkbox.value = 0.05, True
    assert len(pad.trainer.history.losses) == step_count

    pad.pause_or_resume()
    pad.training_worker.wait()
    pad.wait()
    assert np.array_equal(snapshot.parameters, weights)
    assert pad.trainer.history.learning_rates[step_count] == pytest.approx(0.05)
    assert pad.trainer.net.accuracy(pad.drawings.dataset()) == 1
    assert pad.reading.answer == 5 and pad.trainer.test_accuracy > 0.85
    assert "Test accuracy" in pad.progress.value and "epoch 2" in pad.progress.value


def test_a_label_given_while_paused_is_learned_on_stop_and_survives_a_second_pad(mnist):
    def pause_after_one_epoch(elapsed_epochs, epoch_count):  # so that the weights do not depend on timing
        if elapsed_epochs > 1:
            pad.pause_or_resume()
        return 1

    pad = widgets.TrainingPad(None, mnist[0][:9600], mnist[1][:500], epochs=2, schedule=pause_after_one_epoch)
    pad.full_speed_checkbox.value = True
    pad.start()
    wait_until(lambda: pad.trainer.state == "paused" and len(pad.trainer.history.losses) > 300)
    draw_digit(pad, 7)
    assert pad.reading.answer == 7
    press_keys(pad, "1")
    pad.stop_button.click()
    taught = pad.yours
    assert pad.reading.answer == 1
    widgets.TrainingPad(None, *mnist).wait()
    assert pad.yours is taught and pad.reading.answer == 1


def test_training_pad_replays_its_own_training_set(mnist):
    examples = mnist[0][mnist[0].labels < 3][:3000]
    train = ml.Dataset(np.rot90(examples.images, axes=(1, 2)), examples.labels, class_names=["a", "b", "c"])
    pad = widgets.TrainingPad(train=train, epochs=2)
    pad.full_speed_checkbox.value = True
    pad.start()
    pad.training_worker.wait()
    draw_digit(pad, 4)
    label = (pad.reading.answer + 1) % 3
    press_keys(pad, "abc"[label])
    assert pad.reading.answer == label and get_saved_labels() == []
    assert pad.yours.accuracy(pad.trainer.test) > pad.trainer.test_accuracy - 0.02 > 0.9


def test_one_trainer_runs_at_a_time_and_divergence_is_shown(mnist):
    first = widgets.TrainingPad(None, *mnist)
    first.start()
    assert first.trainer.state == "running"
    second = widgets.TrainingPad(None, *mnist, optimizer=ml.SGD(10, momentum=0.9))
    assert first.trainer.state == "stopped" and not first.start_button.disabled
    second.full_speed_checkbox.value = True
    second.start()
    second.training_worker.wait()
    second.wait()
    assert "diverged" in second.status.value


def test_a_paused_pad_holds_no_thread_and_no_blas_limit(mnist):
    initial_threads = set(threading.enumerate())
    with threadpool_limits(2, "blas"):
        expected = threadpool_info()
        pad = widgets.TrainingPad(None, mnist[0], mnist[1][:100])
        pad.start()
        wait_until(lambda: pad.trainer.step)
        pad.pause_or_resume()
        pad.wait()
        wait_until(lambda: set(threading.enumerate()) <= initial_threads)
        assert pad.trainer.state == "paused" and threadpool_info() == expected
        pad.stop()


@pytest.mark.parametrize("statements", ["", "pad.start()", "pad.start(); pad.pause_or_resume()"])
def test_a_script_that_creates_a_training_pad_exits(statements):
    code = f"from mnistlib.widgets import TrainingPad\npad = TrainingPad()\n{statements}"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
