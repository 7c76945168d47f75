"""Every control of every explorer changes its view."""

import base64
import io
import re

import ipywidgets
import numpy as np
import pytest
from PIL import Image

import mnistlib as ml
from mnistlib import widgets
from mnistlib.widgets.base import Explorer
from mnistlib.widgets.clickable import ClickableHTML


def iterate_descendants(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from iterate_descendants(child)


def get_view(explorer):
    plots = [child.value for child in iterate_descendants(explorer) if isinstance(child, ClickableHTML)]
    return explorer.view.value, *plots


def read_first_image(html):
    return Image.open(io.BytesIO(base64.b64decode(re.search(r"base64,([^\"]+)", html)[1])))


def advance_stepper(stepper):
    stepper.next_button.click()  # so that Previous has an effect
    return stepper


def find_ineffective_controls(explorer):
    """Operate each control alone, through all its options or to both limits."""
    ineffective_controls = []
    for control in iterate_descendants(explorer):
        views = [get_view(explorer)]
        if isinstance(control, ipywidgets.Button):
            if control.disabled or control is getattr(explorer, "train_button", None):
                continue  # training has its own tests
            control.click()
            views.append(get_view(explorer))
        elif isinstance(control, ClickableHTML):
            control._handle_custom_msg({"index": 5}, [])
            views.append(get_view(explorer))
        elif isinstance(control, ipywidgets.ValueWidget) and not isinstance(
            control, ipywidgets.HTML | ipywidgets.Label
        ):
            if isinstance(control, ipywidgets.Dropdown):
                trait, values = "index", range(len(control.options))
            else:
                trait = "value"
                values = (control.min, control.max) if hasattr(control, "min") else (False, True)
            initial_value = getattr(control, trait)
            for value in set(values) - {initial_value}:
                setattr(control, trait, value)
                views.append(get_view(explorer))
                assert "ml-error" not in explorer.status.value
            setattr(control, trait, initial_value)
        else:
            continue
        assert "ml-error" not in explorer.status.value
        if len(views) < 2 or len(set(views)) < len(views):
            ineffective_controls.append(control)
    return ineffective_controls


EXPLORERS = {
    "AblationExplorer": lambda data: widgets.AblationExplorer(ml.mlp([784, 24, 24, 10]), data),
    "AugmentPreview": lambda data: widgets.AugmentPreview(data),
    "ClickGrid": lambda data: widgets.ClickGrid(ml.mlp([15, 10]), ml.load_tiny()[1].images[0]),
    "ConfusionExplorer": lambda data: widgets.ConfusionExplorer(ml.pretrained("one-pass"), data),
    "DistortDigit": lambda data: widgets.DistortDigit(ml.pretrained()),
    "EmbeddingExplorer": lambda data: widgets.EmbeddingExplorer(ml.pretrained("one-pass"), data),
    "GraphStepper": lambda data: advance_stepper(widgets.GraphStepper()),
    "ImageBrowser": lambda data: widgets.ImageBrowser(data),
    "LayerFlow": lambda data: widgets.LayerFlow(ml.pretrained(), data),
    "NeuronSliders": lambda data: widgets.NeuronSliders(ml.load_tiny()[1]),
    "Playground": lambda data: widgets.Playground(),
    "WeightNudge": lambda data: widgets.WeightNudge(ml.mlp([784, 8, 10]), data),
    "WindowStepper": lambda data: advance_stepper(widgets.WindowStepper()),
}


def test_every_explorer_is_covered():
    names = {name for name in widgets.__all__ if issubclass(getattr(widgets, name), Explorer)}
    assert names - {"RunComparison"} == set(EXPLORERS)  # its settings apply to the next run


@pytest.mark.parametrize("name", EXPLORERS)
def test_every_control_changes_the_view(mnist, name):
    assert find_ineffective_controls(EXPLORERS[name](mnist[1][:100])) == []


@pytest.fixture
def colour_data():
    return ml.Dataset(np.random.default_rng(0).integers(256, size=(12, 8, 6, 3)), np.arange(12) % 2)


@pytest.mark.parametrize(
    "name", ["AblationExplorer", "ConfusionExplorer", "EmbeddingExplorer", "LayerFlow", "WeightNudge"]
)
def test_network_explorers_show_colour_images_and_nested_layers(colour_data, name):
    block = ml.Residual([ml.Dense(4, 4), ml.Tanh()])
    head = [ml.Flatten(), ml.Dense(6 * 4 * 4, 5), ml.ReLU(), ml.Dense(5, 2)]
    net = ml.Network([ml.Conv2D(3, 4, 3), ml.ReLU(), block, *head], (8, 6, 3))
    html = "".join(get_view(getattr(widgets, name)(net, colour_data)))
    assert name == "WeightNudge" or read_first_image(html).mode == "RGB"


def test_data_explorers_show_colour_images(colour_data):
    browser = widgets.ImageBrowser(colour_data)
    browser.channel.value = "blue"
    red, green, blue = colour_data.images[0, 0, 0]
    assert re.search(f"background:#{red:02x}{green:02x}{blue:02x};[^>]*>{blue}<", browser.view.value)
    originals = read_first_image(widgets.AugmentPreview(colour_data).view.value)
    np.testing.assert_array_equal(np.asarray(originals)[:8], colour_data.images[0])
    assert widgets.RunComparison(colour_data, colour_data).runs[0].state == "finished"


def test_greyscale_widgets_refuse_colour_images(colour_data):
    with pytest.raises(ValueError, match=r"greyscale images of shape \(5, 3\), got \(8, 6, 3\)"):
        widgets.NeuronSliders(colour_data)
    with pytest.raises(ValueError, match="train must hold 28x28 greyscale images"):
        widgets.TrainingPad(train=colour_data)


@pytest.mark.parametrize("name", ["LayerFlow", "EmbeddingExplorer"])
def test_explorers_show_the_prediction_for_images_that_the_input_check_refuses(mnist, name):
    net, inverted = ml.pretrained("one-pass"), ml.Dataset(255 - mnist[1].images[:5], mnist[1].labels[:5])
    probability = net.predict_proba(inverted, check_input=False)[0].max()
    assert f">{probability:.0%}<" in getattr(widgets, name)(net, inverted).view.value


def test_a_disconnected_control_is_detected(mnist):
    explorer = widgets.AugmentPreview(mnist[1])
    explorer.sliders["shear"].unobserve_all()
    assert find_ineffective_controls(explorer) == [explorer.sliders["shear"]]


def test_a_confusion_cell_shows_its_count_and_its_images(mnist):
    net, data = ml.pretrained("one-pass"), mnist[1][:500]
    explorer = widgets.ConfusionExplorer(net, data)
    matrix = ml.confusion_matrix(data.labels, net.predict(data))
    cells = re.findall(r'data-index="(\d+)"[^>]*>(\d+)<', explorer.grid.value)
    assert len(cells) == np.count_nonzero(matrix)
    for index, count in cells:
        row, column = divmod(int(index), 10)
        explorer.grid._handle_custom_msg({"index": int(index)}, [])
        assert int(count) == matrix[row, column]
        assert f"{row} classified as {column}: {count} image" in explorer.view.value


def test_explorers_display_escaped_class_names(mnist):
    data = ml.Dataset(mnist[1].images[:20], np.arange(20) % 2, class_names=["<i>cat", "dog"])
    net = ml.mlp([784, 4, 2])
    for explorer_type in (
        widgets.LayerFlow,
        widgets.ConfusionExplorer,
        widgets.EmbeddingExplorer,
        widgets.AblationExplorer,
    ):
        html = "".join(get_view(explorer_type(net, data)))
        assert "&lt;i&gt;cat" in html
        assert "<i>" not in html


def test_weight_nudge_gradient_matches_the_loss_change_with_batch_norm_and_dropout(mnist):
    net = ml.Network([ml.Dense(784, 8), ml.BatchNorm(8), ml.Dropout(0.5), ml.Dense(8, 10)], [784])
    explorer = widgets.WeightNudge(net, mnist[1][:8])
    weights, index = explorer.weight.value
    assert explorer.compute_loss_change(0) == 0
    assert explorer.compute_loss_change(1e-6) / 1e-6 == pytest.approx(weights.gradient[index], rel=1e-4)
