"""Matplotlib draws SVG text as outlines, and writes the text itself in a comment."""

from mnistlib import widgets
from mnistlib.plots.diagrams.scene import MINUS, TIMES, format_number


def test_graph_stepper_reveals_values_and_then_gradients():
    stepper = widgets.GraphStepper()
    assert stepper.view.value.count("<!-- ? -->") == 4
    for _ in range(4):
        stepper.next_button.click()
    assert "<!-- ? -->" not in stepper.view.value
    assert "<!-- d_" not in stepper.view.value
    for _ in range(20):  # more than the remaining steps
        stepper.next_button.click()
    assert f"d_w = d_product {TIMES} ∂product/∂w = ({MINUS}6) {TIMES} 2 = {MINUS}12" in stepper.view.value
    stepper.previous_button.click()
    assert "d_w" not in stepper.view.value


def test_window_stepper_restarts_when_stride_or_padding_changes():
    stepper = widgets.WindowStepper()
    for stride, padding, step_count in [(2, 2, 16), (3, 0, 1), (2, 1, 9)]:
        stepper.stride.value, stepper.padding.value = stride, padding
        assert (stepper.step.value, stepper.step.max) == (1, step_count)
        for expected in stepper.window.feature_map.flat:
            assert f" = {format_number(expected)} -->" in stepper.view.value
            stepper.next_button.click()
    assert stepper.status.value == ""
