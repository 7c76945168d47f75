"""The pads' logic, without widgets or threads."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import mnistlib as ml
from mnistlib.data.synthetic.forms import load_digit_forms
from mnistlib.data.synthetic.glyphs import get_form_strokes
from mnistlib.widgets.pad.model import create_model
from mnistlib.widgets.pad.state import MAX_POINTS, PadState

DIGITS = [get_form_strokes(digit, next(iter(load_digit_forms()[digit]))) for digit in range(10)]
SYMBOLS = {
    "triangle": [[(0, 100), (50, 0), (100, 100), (0, 100)]],
    "cross": [[(0, 0), (100, 100)], [(100, 0), (0, 100)]],
    "wave": [[(0, 50), (25, 20), (50, 60), (75, 20), (100, 50)]],
}


def synchronise_state(state):
    state.reload_drawings()
    state.learn()
    state.predict()


def draw_strokes(state, strokes, scale=3.5, offset=(20, 20)):
    for stroke in strokes:
        first_point, *points = (np.array(stroke) * scale + offset).tolist()
        state.begin_stroke(*first_point)
        for point in points:
            state.extend_stroke(*point)
        state.end_stroke()


def draw_digits(state, text, scale=2):
    for index, digit in enumerate(text):
        draw_strokes(state, DIGITS[int(digit)], scale, (20 + 165 * index, 60))


def press_keys(state, *keys):
    for key in keys:
        state.press_key(key)
    synchronise_state(state)


def get_answer(state):
    synchronise_state(state)
    assert state.prediction.error is None and state.learning_result.error is None
    names = state.model.class_names
    return "".join(names[segment.reading.answer] for segment in state.prediction.segments)


def get_saved_labels(state):
    return [drawing.label for drawing in state.model.store.all()]


@pytest.fixture
def state():
    return PadState(create_model())


@pytest.fixture(scope="module")
def rotated_digits(mnist):
    """Ten numbered classes that are not MNIST's, as Fashion-MNIST's are not."""
    return ml.Dataset(np.rot90(mnist[0].images[:8000], axes=(1, 2)), mnist[0].labels[:8000])


@pytest.fixture(scope="module")
def rotated_net(rotated_digits):
    net = ml.mlp([784, 64, 10])
    ml.fit(net, rotated_digits[:6000], 3, progress=False)
    return net


def test_the_state_needs_no_widgets_threads_or_pillow():
    code = """
import os, sys, threading
os.cpu_count = lambda: 1  # as under Pyodide
threading.Thread.start = None
sys.modules.update(dict.fromkeys(["ipywidgets", "ipycanvas", "anywidget", "PIL", "scipy", "matplotlib"]))
from mnistlib.widgets.pad.model import create_model
from mnistlib.widgets.pad.state import PadState
state = PadState(create_model())
state.begin_stroke(100, 100), state.extend_stroke(300, 100), state.extend_stroke(180, 400)
print(state.predict().segments[0].reading.answer)
state.press_key("1"), state.reload_drawings(), state.learn(), state.predict()
print(state.prediction.segments[0].reading.answer)
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout.split() == ["7", "1"], result.stderr


@pytest.mark.parametrize("seed", range(8))
def test_random_actions_match_a_reference_model(seed):
    """The reference keeps a full snapshot per action. Undo must restore the sketch and the store."""
    rng, net, learned = np.random.default_rng(seed), ml.mlp([784, 10]), {}

    def record_learning(base, drawings):
        result = base.copy()
        learned[result] = {drawing.id: drawing.label for drawing in drawings}
        return result

    state = PadState(replace(create_model(net), learn=record_learning))
    strokes, labels, saved_id, is_finished, is_pen_down, history = (), {}, None, False, False, []
    actions = ["down", "move", "up", "undo", "clear", "label", "delete", "relabel", "finish", "synchronise"]
    frequencies = np.array([4, 5, 2, 4, 1, 3, 1, 1, 1, 2])
    for action in rng.choice(actions, 150, p=frequencies / frequencies.sum()):
        snapshot = strokes, labels, saved_id, is_finished
        point, label = tuple(rng.integers(-50, 600, 2).tolist()), int(rng.integers(10))
        drawing_id = int(rng.choice([*labels, 10**6]))
        is_undoable = False
        if action == "down":
            state.begin_stroke(*point)
            if is_finished:
                strokes, saved_id, is_finished = (), None, False
            strokes, is_undoable = (*strokes, (point,)), True
        elif action == "move":
            state.extend_stroke(*point)
            if is_pen_down:
                strokes = (*strokes[:-1], (*strokes[-1], point))
        elif action == "up":
            state.end_stroke()
        elif action == "undo":
            state.undo()
            strokes, labels, saved_id, is_finished = history.pop() if history else snapshot
        elif action == "clear":
            state.clear()
            is_undoable, strokes, saved_id, is_finished = bool(strokes), (), None, False
        elif action == "label":
            state.label_drawing(label)
            if strokes:
                saved_id = saved_id if saved_id in labels else state.model.store.all()[-1].id
                is_undoable, is_finished = labels.get(saved_id) != label, True
                labels = labels | {saved_id: label}
        elif action == "delete":
            state.delete_drawing(drawing_id)
            is_undoable = drawing_id in labels
            labels = {key: value for key, value in labels.items() if key != drawing_id}
        elif action == "relabel":
            state.relabel_drawing(drawing_id, label)
            if is_undoable := labels.get(drawing_id, label) != label:
                labels = labels | {drawing_id: label}
        elif action == "finish" and not state.sketch.awaits_confirmation:
            state.finish()
            is_finished, is_pen_down = bool(strokes), False
        elif action == "synchronise":
            synchronise_state(state)
            assert learned.get(state.yours, {}) == labels and not state.is_learning
            assert len(state.prediction.segments) == bool(strokes)
            for segment in state.prediction.segments:
                np.testing.assert_array_equal(segment.image, ml.from_strokes(strokes))

        if is_undoable:
            history.append(snapshot)
        if is_undoable or action in ("up", "undo", "clear", "label"):
            is_pen_down = action == "down"
        assert (state.sketch.strokes, state.sketch.is_pen_down) == (strokes, is_pen_down)
        assert {drawing.id: drawing.label for drawing in state.model.store.all()} == labels
        if action in ("down", "clear"):
            assert state.get_status() == ""


@pytest.mark.parametrize("seed", range(3))
def test_undoing_random_actions_on_a_number_restores_the_empty_pad(seed):
    rng, state = np.random.default_rng(seed), PadState(create_model(ml.pretrained("decay")), True)
    keys = ["1", "8", "ArrowLeft", "ArrowRight", "Backspace", "Enter", "Escape"]
    for key in rng.choice([*keys, "digit", "digit", "digit", "tap"], 60):
        offset = rng.uniform((0, 40), (1500, 120))
        if key == "digit":
            draw_strokes(state, DIGITS[rng.integers(10)], 2, offset)
        elif key == "tap":
            draw_strokes(state, [[(0, 0)]], offset=offset)
        else:
            state.press_key(key)
        assert state.predict().error is None
        assert set(state.sketch.saved_ids.values()) <= {drawing.id for drawing in state.model.store.all()}
    while state.get_status() != "There is nothing to undo.":
        state.undo()
    assert state.sketch.is_empty and get_saved_labels(state) == []


def test_undo_after_a_wrong_label_removes_the_label_and_keeps_the_ink(state):
    draw_digits(state, "7")
    press_keys(state, "1")
    assert (get_answer(state), state.network_name) == ("1", "yours")
    press_keys(state, "Backspace")
    assert get_answer(state) == "7" and get_saved_labels(state) == []
    np.testing.assert_array_equal(state.yours.parameters, ml.pretrained().parameters)
    state.press_key("2")
    state.press_key("7")
    assert get_saved_labels(state) == [7]


def test_a_removed_label_has_no_residual_effect():
    net = ml.pretrained("decay")
    state = PadState(create_model(net))
    networks = []
    for digit, key in ["71", "23", "58"]:
        draw_digits(state, digit)
        press_keys(state, key)
        assert get_answer(state) == key
        networks.append(state.yours)
    press_keys(state, "Backspace")
    np.testing.assert_array_equal(state.yours.parameters, networks[1].parameters)
    state.delete_drawing(1)
    synchronise_state(state)
    np.testing.assert_array_equal(state.yours.parameters, ml.teach(net, ml.Drawings().dataset()).parameters)


def test_labelling_an_empty_pad_stores_nothing(state):
    press_keys(state, "5", "Enter", "Enter")
    assert "Draw something first" in state.get_status() and not state.model.store.path.exists()


def test_enter_asks_about_the_displayed_class_and_confirms_it(state):
    draw_digits(state, "7", scale=1)
    state.press_key("Enter")
    assert state.get_status().startswith("Is it a 7?") and get_saved_labels(state) == []
    draw_digits(state, "2", scale=1)
    assert state.get_status() == "" and get_answer(state) == "2"
    state.press_key("Enter")
    state.select_network("decay")
    state.set_normalise(False)
    answer = get_answer(state)
    assert answer != "2" and f" {answer}?" in state.get_status()
    state.press_key("Enter")
    state.press_key("Enter")
    assert get_saved_labels(state) == [int(answer)]


def test_an_upload_error_leaves_no_answer_and_can_be_undone(state):
    draw_digits(state, "3")
    state.begin_upload("notes.png")
    with pytest.raises(ValueError, match="notes.png: this is not a PNG"):
        state.load_upload("notes.png", b"text")
    assert get_answer(state) == ""
    state.undo()
    assert get_answer(state) == "3"


def test_an_uploaded_digit_can_be_labelled(state, mnist, tmp_path):
    Image.fromarray(255 - mnist[1].images[1]).resize((300, 300)).save(tmp_path / "two.jpg")
    state.load_upload("two.jpg", (tmp_path / "two.jpg").read_bytes())
    assert get_answer(state) == "2"
    state.press_key("2")
    np.testing.assert_array_equal(state.model.store.all()[0].image, ml.from_picture(tmp_path / "two.jpg"))


def test_the_point_limit_keeps_the_drawing(state):
    state.begin_stroke(0, 0)
    state.sketch = replace(state.sketch, strokes=(((0, 0),) * MAX_POINTS,))
    with pytest.raises(ValueError, match="50,000 points"):
        state.extend_stroke(1, 1)
    assert state.sketch.point_count == MAX_POINTS


def test_several_digits_are_reported_and_cannot_be_confirmed(state):
    draw_digits(state, "10")
    press_keys(state, "Enter", "Enter")
    assert state.prediction.has_several_digits and not state.prediction.is_confident
    assert get_saved_labels(state) == []


def test_a_digit_of_more_strokes_than_a_number_may_have_is_read(state):
    points = np.r_[np.linspace((0, 0), (60, 0), 150), np.linspace((60, 0), (25, 100), 250)]
    draw_strokes(state, points[:, None])
    assert get_answer(state) == "7"


def test_one_digit_of_a_number_is_selected_and_corrected():
    state = PadState(create_model(), reads_numbers=True)
    draw_digits(state, "0123456789")
    assert get_answer(state) == "0123456789"
    strokes = state.sketch.strokes
    draw_strokes(state, [[(0, 0)]], offset=np.reshape(state.prediction.segments[7].box, (2, 2)).mean(axis=0))
    assert (state.selected_index, state.sketch.strokes) == (7, strokes)
    press_keys(state, "1")
    assert get_answer(state) == "0123456189"
    (drawing,) = state.model.store.all()
    np.testing.assert_array_equal(drawing.image, state.prediction.segments[7].image)


def test_new_symbols_are_learned_stored_and_saved():
    state = PadState(create_model(class_names=list(SYMBOLS)))
    with pytest.raises(ValueError, match="no network to save yet"):
        state.save_network()
    for label, strokes in enumerate(SYMBOLS.values()):
        draw_strokes(state, strokes)
        press_keys(state, str(label))
    saved_net = ml.load_network(state.save_network())
    assert saved_net.class_names == list(SYMBOLS) and ml.Drawings().all() == []

    for model in (create_model(class_names=sorted(SYMBOLS)), create_model(saved_net)):
        state = PadState(model)
        for name, strokes in SYMBOLS.items():
            state.clear()
            draw_strokes(state, strokes, scale=(2, 2.4))
            assert get_answer(state) == name
    press_keys(state, "1")  # the saved network can be taught further
    assert get_saved_labels(state) == [0, 1, 2, 1] and state.learning_result.error is None


@pytest.mark.parametrize("has_replay", [False, True])
def test_a_network_for_other_data_is_taught_without_forgetting(rotated_net, rotated_digits, has_replay):
    state = PadState(create_model(rotated_net, replay=rotated_digits[:6000] if has_replay else None))
    draw_strokes(state, SYMBOLS["triangle"])
    label = str((int(get_answer(state)) + 1) % 10)
    press_keys(state, label)
    assert get_answer(state) == label
    assert state.yours.accuracy(rotated_digits[6000:]) > rotated_net.accuracy(rotated_digits[6000:]) - 0.015
    assert ml.Drawings().all() == [] and "pretrained" not in state.model.alternatives
    assert len(create_model(ml.load_network(state.save_network())).store.all()) == 1


def test_a_network_without_an_origin_does_not_share_the_digits(rotated_net):
    net = rotated_net.copy()
    net.origins = []  # as in a version 1 file
    assert not create_model(net).reads_digits
    assert create_model(ml.pretrained("decay")).reads_digits


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"net": ["cat", "house"]}, r"pass names as class_names=\[...\]"),
        ({"net": ml.mlp([15, 10])}, "28x28 images"),
        ({"net": ml.mlp([784, 1])}, "2 or more classes"),
        ({"class_names": ["cat"]}, "at least 2"),
        ({"net": ml.mlp([784, 2]), "class_names": ["cat", "house"]}, "set net.class_names"),
        ({"drawings": "file.sqlite"}, "must be a mnistlib.Drawings"),
        ({"replay": "mnist"}, "expected a Dataset"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, message):
    with pytest.raises(ValueError, match=message):
        create_model(**arguments)


def test_a_function_classifies_and_cannot_be_taught():
    state = PadState(create_model(ml.pretrained().predict_proba))
    draw_digits(state, "3")
    press_keys(state, "5", "Enter", "Enter")
    assert get_answer(state) == "3" and "?" not in state.get_status()
    assert state.model.store is None and not ml.Drawings().path.exists()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda images: None, "return statement"),
        (lambda images: images @ np.ones((784, 10)), "raised ValueError at `.*images @"),
        (lambda: None, "raised TypeError.*one argument"),
        (lambda images: np.zeros(len(images)), r"returned shape \(3,\)"),
        (lambda images: np.full((10, len(images)), 0.1), r"returned shape \(10, 3\)"),
        (lambda images: np.full((len(images), 10), 0.1).squeeze(), r"returned shape \(10,\)"),
        (lambda images: (images, np.ones((len(images), 10))), "returned a tuple"),
        (lambda images: np.full((len(images), 10), np.nan), "NaN"),
        (lambda images: np.tile([-2.0, 3.0], (len(images), 1)), "logits, apply softmax"),
        (lambda images: np.full((len(images), 10), 1 / len(images)), "sums to 3.33.*axis=1"),
    ],
)
def test_a_faulty_function_is_rejected_with_the_cause(function, message):
    with pytest.raises(ValueError, match=message):
        create_model(function)


def test_a_later_error_in_a_function_lasts_as_long_as_its_drawing():
    probabilities = np.array([0.9, 0.1])
    state = PadState(create_model(lambda images: np.tile(probabilities, (len(images), 1))))
    probabilities[0] = np.nan
    draw_digits(state, "3")
    assert "NaN" in str(state.predict().error) and state.prediction.segments == ()
    state.clear()
    assert state.predict().error is None
