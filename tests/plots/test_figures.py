import matplotlib.pyplot as plt
import numpy as np
import pytest

import mnistlib as ml
from mnistlib import plots
from mnistlib.training.history import Epoch, History

XOR_FEATURES, XOR_LABELS = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [0, 1, 1, 0]


def test_plots_accept_other_sizes_classes_and_names():
    names = [f"$\\class {n}$" for n in range(26)]  # invalid mathtext, so it must be drawn as plain text
    data = ml.Dataset(np.random.default_rng(0).integers(256, size=(26, 9, 14)), range(26), class_names=names)
    net, history = ml.RECIPES["decay"].run(data, epochs=3, validation=data)

    plots.images(data)
    assert [ax.get_title() for ax in plt.gcf().axes[:26]] == names
    plots.confusion(ml.confusion_matrix(data.labels, net.predict(data)), names)
    assert [label.get_text() for label in plt.gcf().axes[0].get_yticklabels()] == names
    plots.curves(history)
    assert list(plt.gcf().axes[0].lines[0].get_ydata()) == [epoch.loss for epoch in history.epochs]


def test_images_accepts_floats_and_a_channel_axis():
    batch = np.random.default_rng(0).random((2, 12, 12, 1))
    plots.images(batch)
    np.testing.assert_array_equal(plt.gcf().axes[1].images[0].get_array(), batch[1, :, :, 0])
    with pytest.raises(ValueError, match=r"got \(12,\)"):
        plots.images(batch[0, :, :, 0])


def test_images_keeps_byte_colours_and_scales_float_colours():
    image = np.array([[[100, 0, 0], [0, 50, 0]]], np.uint8)
    plots.images([image, image / 200, image / 50 - 1])
    byte, scaled, signed = (ax.images[0].get_array() for ax in plt.gcf().axes)
    np.testing.assert_array_equal(byte, image)
    np.testing.assert_allclose(scaled, image / 100)
    np.testing.assert_allclose(signed, image / 100)


def test_training_is_dashed_and_validation_is_solid():
    plots.curves(History(epochs=[Epoch(1, 0.5, 0.8, 0.1, 0.6, 0.7)]))
    for ax in plt.gcf().axes:
        assert [line.get_linestyle() for line in ax.lines] == ["--", "-"]


def test_regression_history_has_only_a_loss_panel():
    plots.curves(History(epochs=[Epoch(1, 0.5, None, 0.1, 0.6)]))
    assert [ax.get_ylabel() for ax in plt.gcf().axes] == ["loss"]


def test_joined_history_is_numbered_consecutively_and_may_be_partly_validated():
    plots.curves(History(epochs=[Epoch(1, 0.5, 0.8, 0.1), Epoch(1, 0.4, 0.9, 0.1, 0.6, 0.7)]))
    training, validation = plt.gcf().axes[0].lines
    np.testing.assert_array_equal(training.get_xydata(), [[1, 0.5], [2, 0.4]])
    np.testing.assert_array_equal(validation.get_ydata(), [np.nan, 0.6])


def test_decision_boundary_draws_each_function():
    functions = {"left": lambda x: x[:, 0] > 0, "xor": lambda x: x.prod(axis=1) < 0}
    plots.decision_boundary(functions, XOR_FEATURES, XOR_LABELS)
    assert [ax.get_title() for ax in plt.gcf().axes] == ["left\naccuracy 50%", "xor\naccuracy 100%"]
    class_0_region = plt.gcf().axes[0].collections[0].get_paths()[0]
    assert class_0_region.contains_points([(-0.5, 0.5), (0.5, -0.5)]).tolist() == [True, False]


@pytest.mark.parametrize(
    ("predict", "message"), [(lambda x: x, "to labels"), (lambda x: x[:, 0], "integer labels")]
)
def test_decision_boundary_rejects_outputs_that_are_not_labels(predict, message):
    with pytest.raises(ValueError, match=message):
        plots.decision_boundary(predict, XOR_FEATURES, XOR_LABELS)
