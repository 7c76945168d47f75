"""Widgets that show a computation one step at a time."""

from html import escape

import ipywidgets as widgets
from matplotlib.figure import Figure

from ..plots.diagrams.graph import ComputationalGraph
from ..plots.diagrams.window import SlidingWindow
from . import markup
from .base import Explorer, create_dropdown, create_row
from .charts import render_figure


class Stepper(Explorer):
    """An explorer with a `step` slider and buttons that move it."""

    def __init__(self, first_step: int, last_step: int) -> None:
        super().__init__()
        self.step = widgets.IntSlider(
            first_step, first_step, last_step, description="Step", style={"description_width": "auto"}
        )
        self.previous_button = self.create_button("Previous", lambda: self.move_step(-1), width="90px")
        self.next_button = self.create_button("Next", lambda: self.move_step(1), width="90px")
        self.next_button.button_style = "primary"

    def bind_settings(self, *settings: widgets.Widget) -> None:
        """Lay out the step controls and `settings` above the view, and update it when they change."""
        row = create_row(self.previous_button, self.next_button, self.step, *settings, gap=8)
        self.bind_controls(self.step, *settings, above=row)

    def move_step(self, offset: int) -> None:
        """Move by `offset` steps. The slider clamps the result to its range."""
        self.step.value += offset


class GraphStepper(Stepper):
    """Step forward and then backward through the graph of loss = (x * w + b - target) ** 2."""

    def __init__(self, x: float = 2.0, w: float = 3.0, b: float = 1.0, target: float = 10.0) -> None:
        self.graph = ComputationalGraph(x, w, b, target)
        super().__init__(0, len(self.graph.steps))
        self.bind_settings()

    def render(self) -> str:
        heading, equation, explanation = (
            "Start",
            "only the inputs are known",
            "Predict each ?, then press Next.",
        )
        if self.step.value:
            step = self.graph.steps[self.step.value - 1]
            heading = "Backward" if step.is_backward else "Forward"
            equation, explanation = step.equation, step.explanation
        return (
            render_figure(self.graph.draw_scene(self.step.value, Figure()), "A computational graph")
            + f'<div style="font-size:16px;margin:6px 0 2px"><b>{heading}:</b> {escape(equation)}</div>'
            + markup.render_note(explanation)
        )


class WindowStepper(Stepper):
    """Step a kernel over a `size` by `size` image, and fill in the feature map."""

    def __init__(self, size: int = 5, kernel_size: int = 3) -> None:
        self.window = SlidingWindow(size, kernel_size)
        super().__init__(1, self.window.feature_map.size)
        self.stride = create_dropdown("Stride", [1, 2, 3])
        self.padding = create_dropdown("Padding", [0, 1, 2])
        for control in (self.stride, self.padding):
            self.observe_value(control, lambda _: self._reset_window())
        self.bind_settings(self.stride, self.padding)

    def _reset_window(self) -> None:
        self.step.value = 1
        size, kernel_size = self.window.size, self.window.kernel_size
        self.window = SlidingWindow(size, kernel_size, self.stride.value, self.padding.value)
        self.step.max = self.window.feature_map.size

    def render(self) -> str:
        figure = self.window.draw_scene(self.step.value - 1, Figure())
        return render_figure(figure, "A kernel sliding over an image")
