"""The playground, the run comparison, the embedding and ablation explorers, and their charts."""

import re
import threading

import matplotlib.pyplot as plt
import numpy as np
import pytest

import mnistlib as ml
from mnistlib import widgets
from mnistlib.palette import PALETTE
from mnistlib.plots.line_chart import Curve, average_losses
from mnistlib.widgets import charts, markup, playground, run_comparison
from mnistlib.widgets.base import read_stylesheet


@pytest.fixture
def train_playground(monkeypatch):
    monkeypatch.setattr(playground, "FRAME_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(playground.Playground, "render", lambda self: "")

    def train(**settings):
        widget = widgets.Playground()
        for name, value in settings.items():
            getattr(widget, name).value = value
        widget.train_button.click()
        widget.wait()
        return widget

    return train


@pytest.mark.parametrize("dataset", playground.DATASETS)
def test_playground_defaults_solve_each_data_set(train_playground, dataset):
    widget = train_playground(dataset=dataset)
    assert widget.net.accuracy(widget.data) == 1
    assert "Solved" in widget.status.value


@pytest.mark.parametrize("settings", [{"depth": 0}, {"activation": "none"}])
def test_linear_playground_cannot_solve_xor(train_playground, monkeypatch, settings):
    monkeypatch.setattr(playground, "MAX_EPOCHS", 60)
    widget = train_playground(**settings)
    assert len(widget.losses) == 61
    assert min(widget.losses) > 0.68
    assert "Stopped after 60 epochs" in widget.status.value


def test_playground_reports_divergence_and_recovers(train_playground):
    widget = train_playground(learning_rate=10, activation="none")
    assert "Diverged" in widget.status.value
    assert widget.train_button.disabled
    widget.learning_rate.value = 0.1
    assert not widget.train_button.disabled
    assert len(widget.losses) == 1


@pytest.mark.parametrize(("depth", "status"), [(2, "Stalled"), (0, "Unstable")])
def test_playground_names_other_failures_of_a_high_learning_rate(
    train_playground, monkeypatch, depth, status
):
    monkeypatch.setattr(playground, "MAX_EPOCHS", 60)
    widget = train_playground(dataset="circles", learning_rate=10, depth=depth)
    assert status in widget.status.value


def test_playground_trains_only_on_request_and_leaves_no_thread():
    initial_threads = set(threading.enumerate())
    first = widgets.Playground()
    first.depth.value = 0
    assert set(threading.enumerate()) <= initial_threads
    first.train_button.click()
    (thread,) = set(threading.enumerate()) - initial_threads
    widgets.Playground()
    assert "Paused" in first.status.value
    thread.join(10)
    assert set(threading.enumerate()) <= initial_threads

    losses = list(first.losses)
    first.train_button.click()
    first.stop_button.click()
    assert len(first.losses) > len(losses)
    assert first.losses[: len(losses)] == losses


@pytest.fixture
def comparison(mnist):
    return widgets.RunComparison(mnist[0][:300], mnist[1][:100])


def test_new_run_does_not_cancel_the_current_one(comparison):
    settings = {"learning_rate": 0.01, "momentum": 0.9, "batch_size": 8, "shuffle": False}
    for name, value in settings.items():
        getattr(comparison, name).value = value
        comparison.train_button.click()
    comparison.wait()
    assert [len(run.history.losses) for run in comparison.runs] == [20, 20, 20, 76, 76]
    assert len({tuple(run.history.losses) for run in comparison.runs}) == 5  # every setting has an effect
    assert comparison.view.value.count("validation accuracy") == 5
    comparison.clear()
    assert "validation accuracy" not in comparison.view.value


def test_diverged_run_shows_its_step_and_loss(comparison):
    comparison.learning_rate.value = 10
    comparison.train_button.click()
    comparison.wait()
    assert re.search(r"learning rate 10, [^<]*: diverged at step \d, with a loss of", comparison.view.value)
    first_steps, whole_run = comparison.runs[-1].build_curves()
    assert first_steps.has_diverged
    assert first_steps.ys[-1] > 100
    assert max(whole_run.ys) < 5


def test_stop_ends_every_run_and_a_later_run_finishes(comparison, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(run_comparison, "EPOCHS", 1_000_000)
        comparison.train_button.click()
        comparison.train_button.click()
        comparison.stop_button.click()
    assert comparison.view.value.count("stopped at step") == 2 and comparison.stop_button.disabled
    comparison.train_button.click()
    comparison.wait()
    assert [run.state for run in comparison.runs] == ["finished", "stopped", "stopped", "finished"]


def test_runs_keep_their_colours(comparison):
    colours = {}
    for _ in range(run_comparison.MAX_RUN_COUNT + 1):
        comparison.train_button.click()
        comparison.wait()
        for run in comparison.runs:
            assert colours.setdefault(run, run.colour) == run.colour
            assert (
                markup.render_legend_entry(f"{run.name}: {run.result}", run.colour) in comparison.view.value
            )
    assert len({run.colour for run in comparison.runs}) == run_comparison.MAX_RUN_COUNT


def test_embedding_point_shows_its_image_in_the_original_data_set(mnist, monkeypatch):
    monkeypatch.setattr("mnistlib.widgets.embedding_explorer.MAX_POINT_COUNT", 40)
    explorer = widgets.EmbeddingExplorer(ml.pretrained("one-pass"), mnist[1])
    explorer.plot._handle_custom_msg({"index": 17}, [])
    index = explorer.indices[17]
    assert f"Image {index}, label {mnist[1].labels[index]}" in explorer.view.value
    assert explorer.plot.selected == [17]
    assert explorer.plot.value.count("<circle") == 40


def test_ablation_equals_zeroing_outgoing_weights_and_leaves_the_network_unchanged(mnist):
    net, data = ml.pretrained("one-pass"), mnist[1][:300]
    reference, parameters = net.copy(), net.parameters.copy()
    explorer = widgets.AblationExplorer(net, data)
    for depth in (2, 4):
        explorer.layer.value = depth
        explorer.ablate_most_selective()
        explorer.ablate_random()
        assert len(explorer.neurons.selected) == 16
        reference.layers[depth].weights.value[explorer.neurons.selected] = 0
    np.testing.assert_array_equal(explorer.predict(), reference.predict(data))
    assert reference.accuracy(data) < net.accuracy(data)
    assert f">{reference.accuracy(data):.1%}<" in explorer.view.value
    np.testing.assert_array_equal(net.parameters, parameters)
    explorer.restore_neurons()
    np.testing.assert_array_equal(explorer.predict(), net.predict(data))


def test_invalid_arguments_are_named(mnist):
    with pytest.raises(ValueError, match="no hidden Dense layer"):
        widgets.AblationExplorer(ml.mlp([784, 10]), mnist[1])
    with pytest.raises(ValueError, match="Dataset of images and labels, got ndarray"):
        widgets.EmbeddingExplorer(ml.mlp([784, 10]), mnist[1].images)
    with pytest.raises(ValueError, match="dataset must be one of"):
        widgets.Playground("moons")


@pytest.mark.parametrize(("step_count", "first_size", "last_size"), [(7, 1, 1), (301, 3, 4), (1250, 9, 17)])
def test_the_last_loss_group_is_no_smaller_than_the_others(step_count, first_size, last_size):
    steps, losses = average_losses(np.arange(1, step_count + 1))
    np.testing.assert_allclose(steps, losses)
    assert (losses[0], losses[-1]) == ((1 + first_size) / 2, step_count - (last_size - 1) / 2)


@pytest.mark.parametrize("log_y", [False, True])
@pytest.mark.parametrize("losses", [[], [0.0], [0.7, 0.7], [2, np.inf, np.nan], [1e-9, 1e30]])
def test_chart_omits_points_that_are_not_finite(losses, log_y):
    curve = Curve(*average_losses(losses), has_diverged=True)
    svg = charts.render_chart([curve], "step", "loss", log_y=log_y, min_extent=[(0, 1), (5, 2)])
    assert not re.search(r"\b(nan|inf)\b", svg) and "<!-- loss -->" in svg


@pytest.mark.parametrize("last_loss", [2, 0.8, 0.3, 0.2, 1e-3, 1e30])
def test_a_logarithmic_axis_has_at_least_two_ticks(last_loss):
    svg = charts.render_chart([Curve([1, 30], [2.3, last_loss])], "step", "loss", log_y=True)
    assert svg.count('id="ytick_') >= 2


def test_widgets_create_no_pyplot_figure_and_no_page_style(comparison):
    for widget in (comparison, widgets.GraphStepper(), widgets.Playground()):
        assert "<svg" in widget.view.value and "<style" not in widget.view.value
    assert plt.get_fignums() == []


def test_the_stylesheet_uses_the_palette():
    colours = dict(re.findall(r"--ml-(\w+): (#\w+)", read_stylesheet()))
    assert colours == {"accent": PALETTE["blue"], "warn": PALETTE["orange"], "grey": PALETTE["grey"]}
