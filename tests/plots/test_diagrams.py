from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.signal import correlate2d

from mnistlib.plots import diagrams
from mnistlib.plots.diagrams.graph import ComputationalGraph
from mnistlib.plots.diagrams.scene import MINUS, Scene
from mnistlib.plots.diagrams.window import SlidingWindow


def get_texts():
    return [text.get_text().replace(MINUS, "-") for text in plt.gca().texts]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((name, ()) for name in diagrams.__all__ if name != "draw_loss_surface"),
        ("draw_neuron", ([1, 2, 3, 4, 5], [0.5, -1, 0, 2, 1], -20)),
        ("draw_network", ([784, 512, 256, 128, 64, 32, 10],)),
        ("draw_matrix_product", (2, 8, 1)),
        ("draw_computational_graph", (0.37, -1.25, 0.1, 3)),
        ("draw_sliding_window", (7, 5, 2, 1)),
        ("draw_im2col", (5, 3)),
        ("draw_pooling", (np.arange(18).reshape(3, 6), 3)),
        ("draw_receptive_fields", (4, 5)),
    ],
)
def test_labels_are_inside_the_figure_and_do_not_overlap(name, arguments):
    assert getattr(diagrams, name)(*arguments) is None
    boxes = [(text.get_text(), text.get_window_extent()) for text in plt.gca().texts if text.get_text()]
    assert [text for text, box in boxes if plt.gcf().bbox.count_contains(box.corners()) < 4] == []
    assert [(a, b) for (a, box_a), (b, box_b) in combinations(boxes, 2) if box_a.overlaps(box_b)] == []


def test_a_rectangle_is_outlined_on_all_four_sides():
    scene = Scene(10, 10)
    scene.add_rectangle((1, 1), (4, 2))
    np.testing.assert_array_equal(scene.ax.patches[0].get_xy(), [(1, 1), (5, 1), (5, 3), (1, 3), (1, 1)])


def test_neuron_shows_its_weighted_sum_and_activation():
    diagrams.draw_neuron((1, 2), (3, -4), 0.5)
    assert {"z = -4.5", "0"} <= set(get_texts())


def test_graph_gradients_match_finite_differences():
    inputs = {"x": 0.7, "w": -1.3, "b": 0.4, "target": 2.0}
    graph = ComputationalGraph(**inputs)
    assert graph.values["loss"] == pytest.approx((0.7 * -1.3 + 0.4 - 2) ** 2)
    for name, value in inputs.items():
        loss_plus = ComputationalGraph(**inputs | {name: value + 1e-7}).values["loss"]
        assert graph.gradients[name] == pytest.approx((loss_plus - graph.values["loss"]) / 1e-7, rel=1e-5)


@pytest.mark.parametrize(("kernel_size", "stride", "padding"), [(3, 1, 0), (2, 2, 1), (5, 3, 2)])
def test_feature_map_matches_scipy(kernel_size, stride, padding):
    window = SlidingWindow(6, kernel_size, stride, padding)
    expected = correlate2d(window.padded_image, window.kernel, "valid")[::stride, ::stride]
    np.testing.assert_array_equal(window.feature_map, expected)
    assert len(expected) == (6 + 2 * padding - kernel_size) // stride + 1


def test_pooling_routes_each_gradient_to_the_maximum():
    diagrams.draw_pooling([[1, 2, 9, 4], [5, 3, 7, 8]])
    numbers = [text for text in get_texts() if text[:1].isdigit()]
    assert numbers[8:10] == ["5", "9"]
    assert numbers[10:18] == ["0", "0", "0.2", "0", "0.1", "0", "0", "0"]


@pytest.mark.parametrize("last_point", [1e200, np.inf, np.nan])
def test_diverging_path_does_not_set_the_limits(last_point):
    paths = {"small": [[2, 1], [1, 0.5], [0, 0]], "large": [[2, 1], [-2e3, -1e3], [last_point, last_point]]}
    diagrams.draw_loss_surface(lambda point: (point**2).sum(), paths)
    assert np.abs(plt.gca().axis()).max() < 3
    lines = {line.get_label(): line for line in plt.gca().lines}
    assert list(lines) == ["small", "large (diverges)", "start", "minimum"]
    np.testing.assert_allclose(lines["minimum"].get_xydata(), 0, atol=0.01)


def test_invalid_arguments_are_named():
    with pytest.raises(ValueError, match="kernel_size must be an integer from 1 to 3, got 4"):
        diagrams.draw_sliding_window(3, 4)
    with pytest.raises(ValueError, match="same length"):
        diagrams.draw_neuron((1, 2), (1,))
